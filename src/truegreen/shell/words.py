"""One word of bash: its quotes, escapes and expansions."""

import re

from truegreen.curl.errors import Broken, CurlProblem, Unsupported
from truegreen.shell.placeholders import UNQUOTED_PLACEHOLDER
from truegreen.shell.syntax import Part, Pipeline, Quoted, Substitution, Variable, Word

MAX_NESTING = 16

_PIECE = re.compile(
    r"""([^ \t\n'"\\$`<>|&;()]+)|'([^']*)'|"([^"\\$`]*)"|\$([A-Za-z_][A-Za-z0-9_]*)"""
)
_WORD_ENDS = ("", " ", "\n", "\t", "|", "&", ";", ">", "(", ")")
_TYPOGRAPHIC = "“”‘’„"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"


class WordReader:
    """Raises `CurlProblem` where the text has no end; lesser faults are left in `flaw`."""

    def __init__(self, text: str, position: int) -> None:
        self.text = text
        self.position = position
        self.flaw: CurlProblem | None = None
        self._nesting = 0

    def nested_pipelines(self) -> list[Pipeline]:
        """What stands up to the `)` that closes a substitution, which is passed."""
        raise NotImplementedError

    def word(self) -> Word:
        text, start = self.text, self.position
        parts: list[Part] = []
        has_braces = False
        while True:
            if piece := _PIECE.match(text, self.position):
                self.position = piece.end()
                kind = piece.lastindex or 0
                content = piece[kind]
                if kind == 1:
                    has_braces = has_braces or "{" in content
                    if not content.isascii():
                        self._check_typography(content)
                parts.append(Variable(content, False) if kind == 4 else content or Quoted(""))
            elif not self._special(parts):
                break
            if text[self.position : self.position + 1] in _WORD_ENDS:
                break
        if has_braces:
            self._check_braces(text[start : self.position])
        return parts[0] if len(parts) == 1 and type(parts[0]) is str else _merged(parts)

    def quoted_parts(self, closer: str) -> list[Part]:
        """The inside of double quotes, or with no `closer` the body of a here-document."""
        text = self.text
        parts: list[Part] = [Quoted("")]
        plain = re.compile(rf"[^\\$`{closer}]*")
        while found := plain.match(text, self.position):
            parts.append(found[0])
            self.position = found.end()
            char, following = self._peek(), self._peek(1)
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

    def note(self, problem: CurlProblem) -> None:
        self.flaw = self.flaw or problem

    def _peek(self, ahead: int = 0) -> str:
        return self.text[self.position + ahead : self.position + ahead + 1]

    def _special(self, parts: list[Part]) -> bool:
        """Reads what `_PIECE` does not. False where the word ends."""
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
        if name := re.compile(rf"\$(?:({_NAME})|\{{({_NAME})\}})").match(text, start):
            self.position = name.end()
            return Variable(name[1] or name[2], is_quoted)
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
        from truegreen.shell.escapes import ansi_c

        found = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL).match(self.text, self.position)
        if found is None:
            raise _unclosed("a `$'` quote")
        self.position = found.end()
        return Quoted(ansi_c(found[1]))

    def _braced(self, is_quoted: bool) -> Part:
        text = self.text
        found = re.compile(r"\$\{((?:[^{}\n]|\{[^{}\n]*\})*+)\}").match(text, self.position)
        if found is None:
            raise _unclosed("a `${`")
        self.position = found.end()
        inside = re.fullmatch(rf"({_NAME})(:?[-+?])(.*)", found[1])
        # Quotes and blanks in a fallback follow rules of their own.
        plain = r'[^\\\'"`]*|"[^\\\'"`]*"' if is_quoted else r"""[^\s\\'"`]*|"[^\\"`]*"|'[^']*'"""
        if inside and (inside[2][-1] == "?" or re.fullmatch(plain, inside[3])):
            return Variable(inside[1], is_quoted, inside[2], self._fallback(inside[3]))
        return Unsupported(f"the expansion `{found[0][:60]}` is not replayed")

    def _fallback(self, written: str) -> Word:
        if written.startswith("'"):
            return [Quoted(written[1:-1])]
        return self.expanding(written.strip('"')) if written else ""

    def expanding(self, body: str) -> Word:
        """Text in which only `$`, backticks and backslashes are special."""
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
        found = re.compile(r"`(?:[^`\\]|\\.)*+`", re.DOTALL).match(self.text, self.position)
        if found is None:
            raise _unclosed("a backtick")
        self.position = found.end()
        return Substitution(found[0], [])

    def _check_typography(self, unquoted: str) -> None:
        if mark := next((char for char in unquoted if char in _TYPOGRAPHIC), None):
            message = f"the shell does not take the typographic quote {mark} for a quote"
            self.note(Broken(message, "use plain ' or \" quotes"))
        elif "\xa0" in unquoted:
            message = "a no-break space does not separate words for the shell"
            self.note(Broken(message, "replace U+00A0 with a plain space"))

    def _check_braces(self, written: str) -> None:
        unquoted = re.sub(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*+"|\$\{[^{}]*\}""", "'", written)
        inside = unquoted[unquoted.find("{") + 1 : max(unquoted.rfind("}"), 0)]
        if "," in inside or ".." in inside:
            kind = Broken if "'" in inside else Unsupported
            message = "the shell would expand these unquoted braces into several words"
            self.note(kind(message, "put the word in single quotes"))


def _merged(parts: list[Part]) -> Word:
    """With each run of text as one part."""
    merged: list[Part] = []
    run: list[str] = []
    for part in parts:
        if isinstance(part, Quoted):
            run.append(part.text)
        elif isinstance(part, str):
            run += [part] if part else []
        else:
            merged += ["".join(run), part] if run else [part]
            run = []
    if not merged and run:
        return "".join(run)
    return [*merged, "".join(run)] if run else merged


def _unclosed(what: str) -> Broken:
    return Broken(f"{what} is never closed", "close it; the reader's shell would wait for more")
