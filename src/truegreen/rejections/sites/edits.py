"""Which functions may have other callers after an edit. It errs towards saying that one may.

A reference is resolved by looking up the words that it is spelled with, and then the words of
the imports and aliases that this finds. So an edit can matter only through the words it changed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from truegreen.source.model import Module, last_name

_SEPARATORS = str.maketrans(".:^,", "    ")


def stale_names(
    before: Mapping[str, Module], modules: Mapping[str, Module], implied: Collection[str]
) -> set[str] | None:
    """The last names of all references that may now mean something else, or stand elsewhere.

    `before` has the edited files as they were. `None` is for an edit that may matter anywhere:
    one to a class's bases, a star import, or a function that is `implied` by other names.
    """
    redefined: set[str] = set()
    stale: set[str] = set()
    for path, old in before.items():
        new = modules[path]
        if old.types != new.types or old.wildcard_imports != new.wildcard_imports:
            return None
        for name, meaning in set(_definitions(old)) ^ set(_definitions(new)):
            redefined.add(last_name(name))
            # What an alias stands for gains or loses the callers that use the alias.
            stale.add(last_name(meaning))
        were, are = _uses(old), _uses(new)
        stale.update(name for name in were.keys() | are.keys() if were[name] != are[name])
    if not redefined:
        return stale
    affected = _with_aliases(redefined, modules.values())
    bases = (base for module in modules.values() for each in module.types.values() for base in each)
    if not affected.isdisjoint([*implied, *_words(bases)]):
        return None
    for module in modules.values():
        stale.update(map(last_name, _affected_references(module, affected)))
    return stale | affected


def _definitions(module: Module) -> Iterator[tuple[str, str]]:
    """Each name, with all that linking reads of it. That ends in the name it is an alias of."""
    yield from ((name, "function:") for name in module.functions)
    for name, text in module.constants.items():
        yield name, f"alias:{text.value}" if text.kind == "name" else "constant:"
    for name, (source, member) in module.imports.items():
        yield name, f"import {source}:{member}"


def _uses(module: Module) -> defaultdict[str, list[object]]:
    found: defaultdict[str, list[object]] = defaultdict(list)
    places = [(x.function, [module.conditions[n] for n in x.guard]) for x in module.places]
    for as_value, table in enumerate((module.calls, module.mentions)):
        for reference, indexes in table.items():
            found[last_name(reference)].append((reference, as_value, [places[n] for n in indexes]))
    return found


def _with_aliases(names: set[str], modules: Iterable[Module]) -> set[str]:
    aliases = defaultdict(list)
    for module in modules:
        for alias, (_, member) in module.imports.items():
            if alias != member:
                aliases[member].append(alias)
        for alias, text in module.constants.items():
            for word in _words([text.value]) if text.kind == "name" else ():
                aliases[word].append(alias)
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += map(last_name, aliases.get(name, ()))
    return found


def _affected_references(module: Module, affected: set[str]) -> Iterable[str]:
    references = [*module.calls, *module.mentions]
    # A guard records which of its names are functions of the project.
    if not affected.isdisjoint(_words([each.names for each in module.conditions])):
        return references
    if affected.isdisjoint(_words(references)):
        return ()
    return (each for each in references if not affected.isdisjoint(_words([each])))


def _words(texts: Iterable[str]) -> list[str]:
    return " ".join(texts).translate(_SEPARATORS).split()
