"""A shell statement, parsed but not yet expanded."""

from __future__ import annotations

from msgspec import Struct

from truegreen.core.step_errors import StepError


class Variable(Struct, gc=False):
    name: str
    is_quoted: bool
    # The `:-` of `${name:-fallback}`, or `:+` or `:?`, each also without the colon.
    operator: str = ""
    fallback: list[Part] = []


class Substitution(Struct, gc=False):
    """`$(...)`, and what runs commands in the same way: backticks and `<(...)`."""

    written: str
    pipelines: list[Pipeline]


class Quoted(Struct, gc=False):
    """Text in quotes, which makes an argument even when it is empty."""

    text: str


class Unquoted(Struct, gc=False):
    """Text in the fallback of an unquoted variable, which is split as a value is."""

    text: str


# A part that cannot be expanded is stored as the error that expanding it raises.
Part = str | Quoted | Unquoted | Variable | Substitution | StepError
# A word with nothing to expand is a plain string.
Word = str | list[Part]


class Redirect(Struct, gc=False):
    # `<`, `>`, `>>`, `>&`, or `<<` for a here-document or a here-string.
    operator: str
    word: Word
    descriptor: int


class Command(Struct, gc=False):
    words: list[Word] = []
    # Those before the command's name, and those that `export` takes.
    assignments: list[tuple[str, Word]] = []
    redirects: list[Redirect] = []
    # Text such as `b` in `'a'b'c'`, whose quotes the shell removes though they look like content.
    lost_quotes: list[str] = []
    # `&&` or `||` follows it, so the script expects that it may fail.
    is_tested: bool = False

    @property
    def outputs(self) -> list[Word]:
        """The files that its redirects write."""
        return [each.word for each in self.redirects if each.operator in (">", ">>")]


class Pipeline(Struct, gc=False):
    # Where it starts in the text.
    start: int
    # `&&` or `||`, if one leads to it.
    condition: str = ""
    commands: list[Command] = []
    # The construct around it, such as "a loop", if that may not run it exactly once.
    within: str = ""
    # Why it would fail, or do something other than it seems to.
    problem: StepError | None = None


class Comment(Struct, gc=False):
    start: int
    # With its `#`.
    text: str
