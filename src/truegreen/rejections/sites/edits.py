"""What an edit may have changed in other files. It errs towards saying that it did.

A reference is resolved by looking up the words that it is spelled with, and then the words of
the imports and aliases that this finds. So an edit can matter only through the words it changed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import msgspec
from msgspec import Struct

from truegreen.source.model import CALLED, Module, last_name, with_aliases

_SEPARATORS = str.maketrans(".:^", "   ")
# Looking for more names than this takes as long as linking everything.
_MOST_NAMES = 100


class Stale(Struct):
    # Those that were edited, or hold a word that may now mean something else.
    files: set[str]
    # The last names of the references that may now mean something else, or stand elsewhere.
    names: set[str] = set()


def stale_after(
    before: Mapping[str, Module], modules: Mapping[str, Module], implied: Collection[str]
) -> Stale | None:
    """`before` has the edited files as they were. `None` is for an edit that may matter anywhere:
    one to a class's bases, a star import, or a function that is `implied` by other names.
    """
    redefined: set[str] = set()
    stale = Stale(set(before))
    for path, old in before.items():
        new = modules[path]
        if old.types != new.types or old.wildcard_imports != new.wildcard_imports:
            return None
        for name, meaning in set(_definitions(old)) ^ set(_definitions(new)):
            redefined.add(last_name(name))
            # What an alias stands for gains or loses the callers that use the alias.
            stale.names.add(last_name(meaning))
        were, are = _uses(old), _uses(new)
        stale.names.update(name for name in were.keys() | are.keys() if were[name] != are[name])
    if not redefined:
        return stale
    affected = with_aliases(redefined, _aliases_in(modules.values()))
    bases = (base for module in modules.values() for each in module.types.values() for base in each)
    if len(affected) > _MOST_NAMES or not affected.isdisjoint([*implied, *_words(bases)]):
        return None
    spellings = [name.encode() for name in affected]
    for path, module in modules.items():
        if any(map(msgspec.msgpack.encode(module).__contains__, spellings)):
            stale.files.add(path)
            stale.names.update(map(last_name, _affected_references(module, affected)))
    return stale


def _definitions(module: Module) -> Iterator[tuple[str, str]]:
    """Each name, with all that linking reads of it. That ends in the name it is an alias of."""
    yield from ((name, "function:") for name in module.functions)
    for name, text in module.constants.items():
        yield name, f"alias:{text.value}" if text.kind == "name" else "constant:"
    for name, (source, member) in module.imports.items():
        yield name, f"import {source}:{member}"
    for name, others in module.reimports.items():
        yield from ((name, f"again {rank} {x[0]}:{x[1]}") for rank, x in enumerate(others))


def _uses(module: Module) -> defaultdict[str, list[object]]:
    found: defaultdict[str, list[object]] = defaultdict(list)
    places = [(x.function, [module.conditions[n] for n in x.guard]) for x in module.places]
    for as_value, table in enumerate((module.calls, module.mentions)):
        for reference, indexes in table.items():
            found[last_name(reference)].append((reference, as_value, [places[n] for n in indexes]))
    return found


def _aliases_in(modules: Iterable[Module]) -> dict[str, list[str]]:
    aliases = defaultdict(list)
    for module in modules:
        for alias, (_, member) in module.every_import():
            if alias != member:
                aliases[member].append(last_name(alias))
        for alias, text in module.constants.items():
            for word in _words([text.value]) if text.kind == "name" else ():
                aliases[word].append(last_name(alias))
    return aliases


def _affected_references(module: Module, affected: set[str]) -> Iterable[str]:
    references = [*module.calls, *module.mentions]
    # A guard records which of its names are functions of the project.
    in_guards = "".join([each.names for each in module.conditions])
    if any(f"{name} {CALLED}\n" in in_guards for name in affected):
        return references
    return (each for each in references if not affected.isdisjoint(_words([each])))


def _words(texts: Iterable[str]) -> list[str]:
    return " ".join(texts).translate(_SEPARATORS).split()
