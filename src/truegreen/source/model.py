"""What is kept of a source file, in any language.

A *reference* is how code names a function, type or constant: `a.b.c` from the top of the file,
`Type:member` on an instance of a type, `:member` on a value of unknown type, and `Type^member`
through `super()`.
"""

from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct

from truegreen.source.texts import Text

# The origin of a name that a condition calls.
CALLED = "function"
# Joins the conditions of a nested exit.
THEN = ", then "
# Starts the condition of a default arm, which is given once for each of its siblings.
ELSE_OF = "in the else of "
# Marks an arm that is tried after the one that was taken.
LATER_ARM = "ahead of"

# "raise" calls what it raises, "raise-name" names it, and "raise-result" raises a local that holds
# the result of a call. A "call" builds an error if it calls an error type; "built" is known to.
Form = Literal["raise", "raise-name", "raise-result", "reraise", "call", "built", "helper"]


class Unparsable(Exception):
    def __init__(self, reason: str, line: int | None) -> None:
        super().__init__(reason)
        self.line = line


class TooComplex(Exception):
    """The file is past a limit, which the message names."""


class Symbol(Struct, frozen=True, order=True, gc=False):
    """Something that a file defines. `path` is empty for what lies outside the project."""

    path: str
    name: str


class Condition(Struct, frozen=True, array_like=True, gc=False):
    text: str
    # A line for each local or called name in `text`: the name, a space, and its origin.
    names: str


class Place(Struct, frozen=True, array_like=True, gc=False):
    """A stretch of code, and the conditions that lead to it as indexes into the module's."""

    function: str
    guard: tuple[int, ...]


class Build(Struct, frozen=True, array_like=True, gc=False):
    """A `raise`, or a call that may build an error."""

    form: Form
    callee: str
    # Those that may be the message.
    arguments: tuple[Text, ...]
    place: int
    line: int
    column: int
    end_line: int


class SourceModule(Struct, array_like=True, gc=False):
    # Each function, with the text that it returns.
    functions: dict[str, Text | None] = {}
    # Each type, with its bases.
    types: dict[str, tuple[str, ...]] = {}
    constants: dict[str, Text] = {}
    # Each imported name, with its module and its name there, which is empty for the module itself.
    imports: dict[str, tuple[str, str]] = {}
    # Further imports of a name, as in both arms of a `try`.
    reimports: dict[str, list[tuple[str, str]]] = {}
    wildcard_imports: list[str] = []
    conditions: list[Condition] = []
    places: list[Place] = []
    # Each reference, with the indexes of the places that call it or take its value.
    calls: dict[str, list[int]] = {}
    mentions: dict[str, list[int]] = {}
    builds: list[Build] = []
    # Each reference, with the number of its calls that pass what looks like a message.
    worded_calls: dict[str, int] = {}

    def every_import(self) -> list[tuple[str, tuple[str, str]]]:
        further = [(name, each) for name, others in self.reimports.items() for each in others]
        return [*self.imports.items(), *further]


def last_name(reference: str) -> str:
    return reference.rpartition(".")[2].rpartition(":")[2].rpartition("^")[2]


def is_own_class(reference: str) -> bool:
    """Whether this is the reference that `cls` stands for in a class method."""
    return reference.endswith(":__init__")


def with_aliases(names: Iterable[str], aliases: Mapping[str, list[str]]) -> set[str]:
    """The names, their aliases, the aliases of those, and so on."""
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += aliases.get(name, ())
    return found
