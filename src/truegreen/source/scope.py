"""The locals that are visible at a point in a function."""

from collections.abc import Iterable

from msgspec import Struct

from truegreen.source.model import CALLED
from truegreen.source.texts import UNKNOWN, Text, either


class LocalVariable(Struct, frozen=True, gc=False):
    # Where its value came from, in words that a rename leaves as they are.
    origin: str
    value: Text = UNKNOWN
    # A reference to its type, where the code shows it.
    type: str = ""


Scope = dict[str, LocalVariable]


def origins(scope: Scope, read: Iterable[str], called: Iterable[str]) -> str:
    """The names of a condition. Locals of one origin are numbered in the order of their binding."""
    found = ""
    for name in read:
        if local := scope.get(name):
            origin, rank = local.origin, 1
            for other, each in scope.items():
                if other == name:
                    break
                rank += each.origin == origin
            found += f"{name} {origin}\n" if rank == 1 else f"{name} {origin} #{rank}\n"
            if origin.endswith("()"):
                found += f"{origin[:-2]} {CALLED}\n"
    for name in called:
        if name not in scope:
            found += f"{name} {CALLED}\n"
    return found


def sourced(text: str, local: LocalVariable | None) -> str:
    """A test such as `err != nil` says nothing without the call whose result it tests."""
    return f"{text} (from {local.origin})" if local and local.origin.endswith("()") else text


def merge(outer: Scope, branches: list[Scope], *, is_exhaustive: bool) -> None:
    """Bring what the branches bound into `outer`, whatever the order in which they are written."""
    changed = {
        name: None
        for branch in branches
        for name, local in branch.items()
        if outer.get(name) is not local
    }
    for name in changed:
        before = outer.get(name)
        scopes = branches if is_exhaustive else [outer, *branches]
        held = [scope[name] for scope in scopes if name in scope]
        kind = held[0].type if all(each.type == held[0].type for each in held) else ""
        value = either([each.value for each in held])
        outer[name] = LocalVariable(before.origin if before else "a branch", value, kind)
