"""Expanding parsed words into the arguments that a command gets."""

import re
from collections.abc import Callable, Iterable

from truegreen.core.step_errors import StepError, Unsupported, quoted
from truegreen.shell.placeholders import Placeholders, Undefined
from truegreen.shell.syntax import Part, Substitution, Unquoted, Variable, Word

MAX_EXPANDED = 64 * 2**20

# A variable's value, or `None` if nothing ever set it. It may raise `StepError`.
Lookup = Callable[[str], str | None]


class Expander:
    """With a `stand_in`, that takes the place of whatever has no value. Without, it is an error."""

    def __init__(
        self, lookup: Lookup, placeholders: Placeholders, stand_in: str | None = None
    ) -> None:
        self._stand_in = stand_in
        self._lookup = lookup
        self._placeholders = placeholders
        self._room = MAX_EXPANDED

    def arguments(self, words: Iterable[Word]) -> list[str]:
        """Expand a command's words. The value of an unquoted variable is split at blanks."""
        arguments = []
        for word in words:
            if not isinstance(word, str):
                arguments += self._fields(word)
            elif "<" in word or self._placeholders.has_values:
                arguments.append(self._literal(word))
            else:
                arguments.append(word)
        return arguments

    def text(self, word: Word) -> str:
        """Expand a word into one string, as for an assignment or a here-document."""
        if isinstance(word, str):
            return self._literal(word)
        return "".join(self._parts(word))

    def _literal(self, text: str) -> str:
        missing = self._placeholders.without_value(text) if "<" in text else []
        return self._placeholders.fill(self._with_stand_ins(text, missing))

    def _fields(self, word: list[Part]) -> list[str]:
        word = self._with_fallbacks(word)
        texts = self._parts(word)
        joined = "".join(texts)
        if joined and " " not in joined and joined.isprintable():
            return [joined]
        fields: list[list[str]] = [[]]
        for part, text in zip(word, texts, strict=True):
            if isinstance(part, str) or (isinstance(part, Variable) and part.is_quoted):
                fields[-1].append(text)
            elif " " not in text and text.isprintable():
                fields[-1] += [text] if text else []
            else:
                first, *others = re.split("[ \t\n]+", text)
                fields[-1] += [first] if first else []
                fields += [[other] if other else [] for other in others]
        return ["".join(field) for field in fields if field]

    def _with_fallbacks(self, word: list[Part]) -> list[Part]:
        """Replace `${A:-x}` with the parts of `x` where it applies, as their own quotes count."""
        parts: list[Part] = []
        for part in word:
            if (
                isinstance(part, Variable)
                and part.operator[-1:] in ("-", "+")
                and self._falls_back(part)
            ):
                parts += self._with_fallbacks(part.fallback)
            else:
                parts.append(part)
        return parts

    def _falls_back(self, variable: Variable) -> bool:
        value = self._lookup(variable.name)
        is_unset = value is None or (not value and variable.operator.startswith(":"))
        return is_unset != variable.operator.endswith("+")

    def _parts(self, word: list[Part]) -> list[str]:
        texts = list(map(self._part, word))
        written = "".join(each for each in word if isinstance(each, str))
        missing = self._placeholders.without_value(written) if "<" in written else []
        return [self._with_stand_ins(text, missing) for text in texts]

    def _with_stand_ins(self, text: str, missing: list[str]) -> str:
        """Replace the `missing` placeholders with the stand-in, or raise `Undefined`."""
        for placeholder in missing:
            if self._stand_in is None:
                raise Undefined(placeholder)
            text = text.replace(placeholder, self._stand_in)
        return text

    def _part(self, part: Part) -> str:
        try:
            return self._expanded(part)
        except StepError:
            if self._stand_in is None:
                raise
            return self._stand_in

    def _expanded(self, part: Part) -> str:
        if isinstance(part, str):
            return self._placeholders.fill(part)
        if isinstance(part, Variable):
            value = self._value(part)
            self._room -= len(value)
            if self._room < 0:
                raise Unsupported(f"variables expand past the limit of {MAX_EXPANDED >> 20} MiB")
            return value
        if isinstance(part, Unquoted):
            return self._literal(part.text)
        if isinstance(part, Substitution):
            fix = "put the value in a variable, and give that a value under [docs.vars]"
            raise Unsupported(f"{quoted(part.written)} would run a command", fix)
        assert isinstance(part, StepError)
        # A new one, so that the parsed word does not keep a traceback alive.
        raise type(part)(str(part), part.fix)

    def _value(self, variable: Variable) -> str:
        operator = variable.operator[-1:]
        if operator and self._falls_back(variable):
            if operator == "?":
                raise Undefined(variable.name)
            return self.text(variable.fallback)
        value = "" if operator == "+" else self._lookup(variable.name)
        if value is None:
            raise Undefined(variable.name)
        return value
