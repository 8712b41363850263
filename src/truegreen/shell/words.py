"""Parsing one word of bash: its quotes, escapes and expansions."""

import re

from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import Broken, StepError, Unsupported, quoted
from truegreen.shell.escapes import ansi_c
from truegreen.shell.placeholders import TEMPLATE, UNQUOTED_PLACEHOLDER, placeholders_in
from truegreen.shell.syntax import Part, Pipeline, Quoted, Substitution, Unquoted, Variable, Word

MAX_NESTING = 16
# Each check for lost quotes reads its word from the start.
_LONGEST_CHECKED = 10_000

_PIECE = lazy_pattern(
    r"""([^ \t\n\xa0'"\\$`<>|&;()]+)|'([^']*)'|"([^"\\$`]*)"|\$([A-Za-z_][A-Za-z0-9_]*+)(?!\\\n)"""
)
_IN_QUOTES = lazy_pattern(r'[^\\$`"]*')
_WORD_ENDS = ("", " ", "\n", "\t", "|", "&", ";", ">", "(", ")")
_TYPOGRAPHIC = "“”‘’„"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
# bash drops a continuation before it looks for the end of a name.
_VARIABLE = lazy_pattern(
    r"\$(?:\\\n)*(?:([A-Za-z_]\w*+(?:(?:\\\n)+\w+)*)|\{([A-Za-z_]\w*)\})", re.A
)
_HOME = rf"(?:{_NAME}=~(?:/|$)|~[+-]?$)"


class WordReader:
    """Raises `StepError` if a quote is never closed. Any other error is kept in `flaw`."""

    def __init__(self, text: str, position: int) -> None:
        self.text = text
        self.position = position
        self.flaw: StepError | None = None
        self._nesting = 0
        # Text such as `b` in `'a'b'c'`, which the author meant to have quotes around it.
        self.lost_quotes: list[str] = []

    def nested_pipelines(self) -> list[Pipeline]:
        """Parse the commands of a substitution, and move past its `)`."""
        raise NotImplementedError

    def word(self, is_value: bool = False) -> Word:
        """Parse one word. `is_value` is for an assignment, where bash expands no `{}` or `*`."""
        text, start = self.text, self.position
        parts: list[Part] = []
        is_suspect = False
        while True:
            if piece := _PIECE.match(text, self.position):
                self.position = piece.end()
                kind = piece.lastindex or 0
                content = piece[kind]
                if kind == 1:
                    is_suspect = is_suspect or "{" in content or "~" in content or "*" in content
                    if not content.isascii():
                        self._check_typography(content)
                    self._note_lost_quotes(start, piece)
                    content += self._rest_of_template() if content.endswith("{{") else ""
                parts.append(Variable(content, False) if kind == 4 else content or Quoted(""))
            elif not self._special(parts):
                break
            if text[self.position : self.position + 1] in _WORD_ENDS:
                break
        if is_suspect and not is_value:
            self._check_expansions(text[start : self.position])
        return parts[0] if len(parts) == 1 and type(parts[0]) is str else _merged(parts)

    def quoted_parts(self, closer: str) -> list[Part]:
        """The inside of double quotes, or with no `closer` the body of a here-document."""
        text = self.text
        parts: list[Part] = [Quoted("")]
        plain = _IN_QUOTES if closer else re.compile(r"[^\\$`]*")
        while found := plain.match(text, self.position):
            parts.append(found[0])
            end = self.position = found.end()
            char, following = text[end : end + 1], text[end + 1 : end + 2]
            if char == closer:
                self.position += 1
                break
            if not char:
                raise _unclosed("a double quote")
            if char == "\\":
                is_escape = following in ("\\", "$", "`", "\n", closer)
                parts.append(following.strip("\n") if is_escape else "\\")
                self.position += 1 + is_escape
            else:
                parts.append(self._dollar(True) if char == "$" else self._backticks())
        return parts

    def note(self, problem: StepError) -> None:
        self.flaw = self.flaw or problem

    def _peek(self, ahead: int = 0) -> str:
        return self.text[self.position + ahead : self.position + ahead + 1]

    def _special(self, parts: list[Part]) -> bool:
        """Parse a part that `_PIECE` does not match. Returns false at the end of the word."""
        char = self._peek()
        if char == "'":
            raise _unclosed("a single quote")
        if char == '"' or self.text.startswith('$"', self.position):
            self.position += 1 + (char == "$")
            parts += self.quoted_parts('"')
        elif char == "\\":
            parts.append(self._escaped())
        elif char == "$":
            parts.append(self._dollar(False))
        elif char == "`":
            parts.append(self._backticks())
        elif self.text.startswith("<(", self.position):
            parts.append(self._substitution())
        elif placeholder := re.compile(UNQUOTED_PLACEHOLDER).match(self.text, self.position):
            self.position = placeholder.end()
            before = parts[-1] if parts and isinstance(parts[-1], str) else ""
            if not any(placeholders_in(before + placeholder[0])):
                message = f"the shell takes the unquoted `{placeholder[0]}` for two redirects"
                self.note(Broken(message, "put the word in quotes"))
            parts.append(placeholder[0])
        else:
            return False
        return True

    def _escaped(self) -> str:
        if re.compile(r"\\[ \t]+(?:#.*)?(?:\n|\Z)").match(self.text, self.position):
            message = "something follows the backslash at the end of a line, so the command ends"
            self.note(Broken(message, "remove the spaces or the comment after the backslash"))
            # Read on as the author meant, so that the rest is not taken for output.
            self.position = self.text.find("\n", self.position) + 1 or len(self.text)
            return ""
        escaped = self._peek(1)
        self.position += 1 + len(escaped)
        return escaped.strip("\n")

    def _dollar(self, is_quoted: bool) -> Part:
        text, start = self.text, self.position
        if name := _VARIABLE.match(text, start):
            self.position = name.end()
            return Variable(name[2] or name[1].replace("\\\n", ""), is_quoted)
        following = self._peek(1)
        if following == "(":
            return self._substitution()
        if following == "{":
            return self._braced(is_quoted)
        if following == "'" and not is_quoted:
            return self._ansi_c()
        if following and following in "0123456789@*#?$!-[":
            self.position += 2
            message = f"the shell would replace `${following}`"
            return Unsupported(message, "put it in single quotes, or write `\\$`")
        self.position += 1
        return "$"

    def _ansi_c(self) -> Part:
        found = re.compile(r"\$'((?>[^'\\]|\\.)*+)'", re.DOTALL).match(self.text, self.position)
        if found is None:
            raise _unclosed("a `$'` quote")
        self.position = found.end()
        try:
            return Quoted(ansi_c(found[1]))
        except Unsupported as problem:
            return problem.with_traceback(None)

    def _braced(self, is_quoted: bool) -> Part:
        start, outer = self.position, self._nesting
        head = re.compile(rf"\$\{{({_NAME})(:?[-+?])").match(self.text, start)
        self.position = head.end() if head else start + 2
        self._nesting = self._deeper()
        fallback = self._fallback(is_quoted)
        self._nesting = outer
        if head is None:
            written = self.text[start : self.position]
            return Unsupported(f"the expansion {quoted(written)} is not replayed")
        return Variable(head[1], is_quoted, head[2], fallback)

    def _fallback(self, is_quoted: bool) -> list[Part]:
        """Parse the `x` of `${A:-x}`, and move past the `}`."""
        parts: list[Part] = []
        while (char := self._peek()) != "}":
            if not char:
                raise _unclosed("a `${`")
            if plain := re.compile(r"""[^}\\$`'"]+""").match(self.text, self.position):
                self.position = plain.end()
                parts.append(plain[0] if is_quoted else Unquoted(plain[0]))
            elif is_quoted and char in "\\'":
                # Inside double quotes, these follow rules of their own.
                self.position += 1 + (char == "\\")
                parts.append(Unsupported(f'a `{char}` inside `"${{...}}"` is not replayed'))
            elif char == "$":
                parts.append(self._dollar(is_quoted))
            elif char == "'":
                parts.append(self._single_quoted())
            else:
                self._special(parts)
                # Here bash drops the inner quotes first, so `"$A"b` would become `$Ab`.
                if is_quoted and char == '"' and self._peek() != "}":
                    parts.append(Unsupported('partial quotes inside `"${...}"` are not replayed'))
        self.position += 1
        return _joined(parts)

    def _single_quoted(self) -> Part:
        start = self.position + 1
        self.position = self.text.find("'", start) + 1
        if not self.position:
            raise _unclosed("a single quote")
        return Quoted(self.text[start : self.position - 1])

    def expanding(self, body: str) -> Word:
        """Parse a here-document, in which only `$`, backticks and backslashes are special."""
        reader = type(self)(body, 0)
        reader._nesting = self._deeper()
        return _merged(reader.quoted_parts(""))

    def _substitution(self) -> Part:
        start, outer = self.position, self._nesting
        self.position += 2
        self._nesting = self._deeper()
        pipelines = self.nested_pipelines()
        self._nesting = outer
        return Substitution(self.text[start : self.position], pipelines)

    def _deeper(self) -> int:
        if self._nesting >= MAX_NESTING:
            raise Unsupported(f"substitutions are nested deeper than the limit of {MAX_NESTING}")
        return self._nesting + 1

    def _backticks(self) -> Part:
        if self._peek(1) == "\n" and self.text[self.position - 1] == " ":
            self.position += 2
            return Unsupported("a backtick continues a line in PowerShell; only bash is replayed")
        found = re.compile(r"`(?>[^`\\]|\\.)*+`", re.DOTALL).match(self.text, self.position)
        if found is None:
            raise _unclosed("a backtick")
        self.position = found.end()
        return Substitution(found[0], [])

    def _rest_of_template(self) -> str:
        """Read on through `{{ name }}`. bash would split it, but no reader is given it as it is."""
        found = re.compile(TEMPLATE).match(self.text, self.position - 2)
        self.position = found.end() if found else self.position
        return found[0][2:] if found else ""

    def _note_lost_quotes(self, word_start: int, unquoted: re.Match[str]) -> None:
        text, start, end = self.text, unquoted.start(), unquoted.end()
        is_near = word_start < start < word_start + _LONGEST_CHECKED
        if not is_near or text[start - 1] != "'" or text[end : end + 1] != "'":
            return
        before, after = text[word_start : start - 1], text[end + 1 : end + 2]
        is_in_quoted_word = re.match(r"(?:--?[\w-]+=?)?'", before) and before[-1] != "\\"
        # To leave the quotes for a whole JSON value, or for a placeholder, does no harm.
        is_json = re.match(r"[^']*'\s*[{\[]", before)
        is_value = is_json and (before[-1] == after == '"' or not _is_in_json_string(before))
        is_placeholder = re.fullmatch(r"[A-Z]+(?:_[A-Z\d]+)+", unquoted[0])
        if is_in_quoted_word and re.search(r"\w", unquoted[0]) and not (is_value or is_placeholder):
            self.lost_quotes.append(unquoted[0])

    def _check_typography(self, unquoted: str) -> None:
        if mark := next((char for char in unquoted if char in _TYPOGRAPHIC), None):
            message = f"the shell does not take the typographic quote {mark} for a quote"
            self.note(Broken(message, "use plain ' or \" quotes"))

    def _check_expansions(self, written: str) -> None:
        if written.startswith(('{"', '[{"')):
            message = "the shell removes the double quotes from JSON that has no quotes around it"
            self.note(Broken(f"{message}, and expands its braces", "put it in single quotes"))
        if written[0] == "*" or re.match(_HOME, written):
            what = "`*` with the names of files" if written[0] == "*" else "`~` with a home folder"
            self.note(Unsupported(f"the shell would replace this {what}", "put it in quotes"))
        unquoted = re.sub(r"""\\.|'[^']*'|"(?>[^"\\]|\\.)*+"|\$\{[^{}]*\}""", "'", written)
        inside = unquoted[unquoted.find("{") + 1 : max(unquoted.rfind("}"), 0)]
        if "," in inside or ".." in inside:
            kind = Broken if "'" in inside else Unsupported
            message = "the shell would expand these unquoted braces into several words"
            self.note(kind(message, "put the word in single quotes"))


def _is_in_json_string(before: str) -> bool:
    return re.sub(r"\\.", "", before).count('"') % 2 == 1


def _merged(parts: list[Part]) -> Word:
    joined = _joined(parts)
    return joined[0] if len(joined) == 1 and isinstance(joined[0], str) else joined


def _joined(parts: list[Part]) -> list[Part]:
    """`parts`, with neighbouring pieces of text joined."""
    joined: list[Part] = []
    run: list[str] = []
    for part in parts:
        if isinstance(part, str):
            if part:
                run.append(part)
        elif isinstance(part, Quoted):
            run.append(part.text)
        else:
            joined += ["".join(run), part] if run else [part]
            run = []
    return [*joined, "".join(run)] if run else joined


def _unclosed(what: str) -> Broken:
    return Broken(f"{what} is never closed", "close it; the reader's shell would wait for more")
