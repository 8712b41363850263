"""Parsing one statement of bash: its pipelines, redirects, here-documents and comments."""

import re

from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import Broken, Unsupported
from truegreen.shell.placeholders import UNQUOTED_PLACEHOLDER
from truegreen.shell.syntax import Command, Comment, Pipeline, Redirect, Variable, Word
from truegreen.shell.words import WordReader

_BLANKS = lazy_pattern(r"[ \t]*(?:\\\n[ \t]*)*")
_BLANK_LINES = lazy_pattern(r"\s*\Z")
_PLAIN = r"[!%+-:=?-Z_a-z]"
_PLAIN_ARGUMENT = lazy_pattern(
    r"[ \t]+(?:\\\n[ \t]*)?"
    rf"""(?:({_PLAIN}+)|'([^']*)'|"([^"\\$`]*)"|\$([A-Z_]+)(/{_PLAIN}*))(?=[ \t\n])"""
)
_ASSIGNMENT = lazy_pattern(r"([A-Za-z_][A-Za-z0-9_]*)(\+?)=")
_REDIRECT = r"(\d?)(<<<|<<-|<<|<&|<>|<|>>|>&|>\||>)|&>>?"
_DECLARING = ("export", "local", "declare", "readonly")
_LOOPS = ("for", "while", "until", "select")
# What messages call the construct that each keyword opens or goes on with.
_CONSTRUCTS = {
    **dict.fromkeys((*_LOOPS, "do"), "a loop"),
    **dict.fromkeys(("if", "case", "then", "elif", "else"), "a conditional"),
    "{": "a function or a group",
    "(": "a subshell",
}
# Each keyword that does not open a construct, and those that may come last before it.
_FOLLOWS = {
    "do": _LOOPS,
    "done": ("do",),
    "then": ("if", "elif"),
    "elif": ("then",),
    "else": ("then",),
    "fi": ("then", "else"),
    "esac": ("case",),
    "}": ("{",),
}
_KEYWORDS = frozenset((*_CONSTRUCTS, *_FOLLOWS, "!"))


class Parser(WordReader):
    def __init__(self, text: str, position: int) -> None:
        super().__init__(text, position)
        self.comments: list[Comment] = []
        # The latest keyword of each construct that is still open, the innermost last.
        self._open: list[str] = []
        self._keyword_end = position
        self._declared: set[str] = set()
        self._documents: list[tuple[Redirect, str, bool, bool]] = []

    def statement(self) -> list[Pipeline]:
        """Parse one statement, and stop at the start of the line after it."""
        return self._pipelines(closer="\n")

    def nested_pipelines(self) -> list[Pipeline]:
        flaw, self.flaw = self.flaw, None
        still_open, self._open = self._open, []
        pipelines = self._pipelines(closer=")")
        self.flaw, self._open = flaw, still_open
        return pipelines

    def _pipelines(self, closer: str) -> list[Pipeline]:
        pipelines: list[Pipeline] = []
        condition = ""
        while True:
            char = self._next()
            if char == closer == ")" and not self._open:
                self.position += 1
                return pipelines
            if char in ("\n", ""):
                self._end_line()
                if closer == "\n" and not (self._open or condition):
                    return pipelines
                if not char:
                    raise Broken(f"the command is cut off {self._unfinished(condition)}")
            elif char in "&|;" and not self._open:
                self._stray_operator()
            else:
                pipelines.append(self._pipeline(condition, closer))
                condition = self._separator(pipelines[-1])

    def _stray_operator(self) -> None:
        message = f"the shell refuses a command that starts with `{self._peek()}`"
        self.note(Broken(message, "end the line above it with ` \\`"))
        self.position += 1

    def _unfinished(self, condition: str) -> str:
        if condition:
            return f"after `{condition}`"
        return f"inside {_CONSTRUCTS[self._open[-1]]}" if self._open else "inside `$(`"

    def _next(self) -> str:
        """The next character that is neither blank nor in a comment."""
        text, start = self.text, self.position
        if (char := text[start : start + 1]) in " \t\\":
            start = self.position = _BLANKS.match(text, start).end()  # type: ignore[union-attr]
            char = text[start : start + 1]
        if char not in "#\xa0" or not char:
            return char
        if char == "\xa0":
            message = "a no-break space does not separate words for the shell"
            self.note(Broken(message, "replace U+00A0 with a plain space"))
            # Read on as the author meant.
            self.position = re.compile(r"(?:[ \t\xa0]|\\\n)+").match(text, start).end()  # type: ignore[union-attr]
            return self._next()
        end = text.find("\n", start)
        self.position = len(text) if end < 0 else end
        self.comments.append(Comment(start, text[start : self.position]))
        return self._peek()

    def _pipeline(self, condition: str, closer: str) -> Pipeline:
        pipeline = Pipeline(self.position, condition)
        while True:
            pipeline.commands.append(self._command(pipeline, closer))
            if self._peek() != "|" or self._peek(1) == "|":
                break
            self.position += 1
            if self._peek() == "&":
                self.position += 1
                pipeline.commands[-1].redirects.append(Redirect(">&", "1", 2))
            while self._next() == "\n":
                self._end_line()
            if not self._peek():
                raise Broken("the command is cut off after `|`")
        pipeline.problem, self.flaw = self.flaw, None
        return pipeline

    def _separator(self, pipeline: Pipeline) -> str:
        operator = self.text[self.position : self.position + 2]
        if operator in ("&&", "||"):
            self.position += 2
            pipeline.commands[-1].is_tested = True
            return operator
        if (
            operator[:1] == "&"
            and not self.text[self.position - 1].isspace()
            and operator[1:].strip()
        ):
            message = "the shell ends the command at this unquoted `&`"
            pipeline.problem = pipeline.problem or Broken(message, "put the URL in quotes")
        elif operator[:1] == "&":
            pipeline.within = "a background job (`&`)"
        self.position += operator[:1] in ("&", ";")
        return ""

    def _command(self, pipeline: Pipeline, closer: str) -> Command:
        command = Command()
        words = command.words
        outer, self.lost_quotes = self.lost_quotes, command.lost_quotes
        while (char := self._next()) not in ("\n", "", "|", ";"):
            if char in "<>&0123456789" and self._redirect(command):
                continue
            if char == "&" or (char == closer and not self._open):
                break
            if char in "()":
                self._parenthesis(command, char)
            elif not (words and words[0] not in _DECLARING) and self._assignment(command):
                pass
            elif (word := self.word()) == "{" and words[:1] == ["function"]:
                words.clear()
                self._keyword("{")
            elif not words and type(word) is str and word in _KEYWORDS:
                self._keyword(word)
                # Names and patterns follow these, and must not be taken for a command.
                words += [word] if word in ("for", "select", "case") else []
            elif word != []:
                words.append(word)
            if self._open and not pipeline.within:
                pipeline.within = _CONSTRUCTS[self._open[-1]]
            if words and words[0] not in _DECLARING:
                self._plain_arguments(words)
        self.lost_quotes = outer
        return command

    def _plain_arguments(self, words: list[Word]) -> None:
        """A fast path for the commonest words: plain text, quoted text and `$BASE/path`."""
        text, position = self.text, self.position
        while found := _PLAIN_ARGUMENT.match(text, position):
            last = found[found.lastindex or 0]
            words.append([Variable(found[4], False), last] if found[4] else last)
            position = found.end()
        self.position = position

    def _keyword(self, word: str) -> None:
        if word in _FOLLOWS:
            last = self._open.pop() if self._open else ""
            if last not in _FOLLOWS[word]:
                raise Broken(f"the shell refuses `{word}` with no `{_FOLLOWS[word][0]}` before it")
            if _BLANK_LINES.match(self.text, self._keyword_end, self.position - len(word)):
                raise Broken(f"the shell refuses `{last}` with no command before `{word}`")
        if word in _CONSTRUCTS:
            self._open.append(word)
            self._keyword_end = self.position

    def _parenthesis(self, command: Command, char: str) -> None:
        if char == "(" and not (command.words or command.assignments):
            self._open.append("(")
        elif char == ")" and self._open[-1:] == ["("]:
            self._open.pop()
        elif char == ")" and self._open and (len(command.words) < 2 or command.words[0] == "case"):
            # It ends a pattern of `case`. More words are a command, which must not be lost.
            command.words.clear()
        elif self._peek(1) == ")" and len(command.words) == 1 + (command.words[:1] == ["function"]):
            command.words.clear()
            self.position += 1
        else:
            self.note(Broken(f"the shell refuses an unquoted `{char}`", "put the word in quotes"))
        self.position += 1

    def _assignment(self, command: Command) -> bool:
        found = _ASSIGNMENT.match(self.text, self.position)
        if found is None:
            return False
        if not command.assignments:
            self._declared = set()
        self.position = found.end()
        value = self.word(is_value=not command.words)
        if found[2]:
            value = [Variable(found[1], True, "-"), *([value] if isinstance(value, str) else value)]
        if command.words and _uses(value, self._declared):
            # bash expands all of an `export` before it assigns any of it.
            value = [Unsupported("a variable that the same `export` sets is not replayed")]
        command.assignments.append((found[1], value))
        self._declared.add(found[1])
        return True

    def _redirect(self, command: Command) -> bool:
        text = self.text
        found = re.compile(_REDIRECT).match(text, self.position)
        if found is None or text.startswith("<(", self.position):
            return False
        if re.compile(UNQUOTED_PLACEHOLDER).match(text, self.position + len(found[1] or "")):
            return False
        operator = found[2] or found[0][1:]
        descriptor = int(found[1] or operator[0] != "<")
        self.position = found.end()
        self._next()
        start = self.position
        word = self.word(is_value=operator.startswith("<<"))
        if self.position == start:
            self.note(Broken(f"the shell finds no word after `{operator}`", "put it in quotes"))
        redirect = Redirect({">|": ">"}.get(operator, operator[:2]), word, descriptor)
        if operator == "<<<":
            redirect.word = f"{word}\n" if isinstance(word, str) else [*word, "\n"]
        elif operator.startswith("<<"):
            written = text[start : self.position]
            delimiter = re.sub(r"""['"\\]""", "", written)
            self._documents.append((redirect, delimiter, delimiter == written, operator == "<<-"))
        command.redirects.append(redirect)
        if found[0][0] == "&":
            command.redirects.append(Redirect(">&", "1", 2))
        return True

    def _end_line(self) -> None:
        """Move past the line's end, and past the here-documents that begin there."""
        self.position = min(self.position + 1, len(self.text))
        documents, self._documents = self._documents, []
        for redirect, delimiter, expands, drops_tabs in documents:
            body = self._document(delimiter, expands, drops_tabs)
            redirect.word = self.expanding(body) if expands else body

    def _document(self, delimiter: str, expands: bool, drops_tabs: bool) -> str:
        tabs = "\t*" if drops_tabs else ""
        # Unless the delimiter is quoted, a line that ends in a backslash goes on in the next.
        start = r"(?m)^(?<![^\\]\\\n)" if expands else "(?m)^"
        closing = re.compile(rf"{start}{tabs}{re.escape(delimiter)}(?:\n|\Z|(?=\)))")
        found = closing.search(self.text, self.position)
        if found is None:
            fix = f"end it with a line that holds {delimiter} alone, with no space before or after"
            nearly = re.compile(rf"^[ \t]*{re.escape(delimiter)}[ \t]*$", re.MULTILINE)
            cause = (
                f", as its `{delimiter}` has spaces around it"
                if nearly.search(self.text, self.position)
                else ""
            )
            raise Broken(f"the here-document is never closed{cause}", fix)
        body = self.text[self.position : found.start()]
        self.position = found.end()
        return re.sub(rf"{start}\t+", "", body) if drops_tabs else body


def _uses(word: Word, names: set[str]) -> bool:
    return not isinstance(word, str) and any(
        isinstance(part, Variable) and (part.name in names or _uses(part.fallback, names))
        for part in word
    )
