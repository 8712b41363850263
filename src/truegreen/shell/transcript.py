"""A code block as a terminal shows it: statements, among prompts, output and prose."""

import re
from collections.abc import Container

from msgspec import Struct

from truegreen.core.step_errors import Broken, StepError, Unsupported
from truegreen.shell.parser import Parser
from truegreen.shell.syntax import Command, Comment, Pipeline

# After this many statements with no end, searching for the end of another is wasted time.
_MAX_UNFINISHED = 100

_PROMPT = (
    r"[ \t]*(?:(?:\([\w.-]{1,40}\) )?"
    r"(?:➜ +[\w~.-]{1,64}(?: git:\(\S+\))?(?: ✗)?(?= +curl )|[$%❯➜λ]|[/~][\w/.-]*"
    r" #|(?:shell|bash|sh)>|bash(?:-[\d.]+)?[$#]|~[\w/.-]* ?\$"
    r"|[\w.-]{1,64}@[\w.-]{1,64}(?:[: ][^\s$#%]{0,200})? ?[$#%]"
    r"|\[[\w.-]{1,64}@[^\]\n]{1,200}\][$#])[ \t]+(?!Total +% Received)(?:\$ +)?"
    r"|[$!](?=curl )|>[ \t]*(?=curl ))"
)
_CALL = r"(?:\S*/|\\)?curl(?:\.exe)?(?:[ \t\xa0]+(?!\d+\.\d+\.\d+ )|\\|$)"
# Unprompted lines that are commands even where output is expected.
_SURELY_A_COMMAND = rf"{_CALL}|export [A-Za-z_]|\w+=\"?\$\( *curl"
_LIKE_A_COMMAND = (
    r"[A-Za-z_]\w*\+?=|for +(?:\w+ +in|\(\()|[\w-]+ ?\(\)|[({\[].*\bcurl "
    r"|(?:while|until|if|case|ssh|bash|sh|watch|alias|sed|perl"
    r"|function|echo|printf|cat|sleep|unset|read|declare|local|readonly|source|cd|ls|rm|mkdir|jq"
    r"|cp|mv|tee|sudo|docker|kubectl|git|make|python3?|pip3?|npm|npx|node|go|uv|http|wget) "
    r"|[a-z./][\w./-]*+(?: [^<>\n]*)? >>? ?[A-Za-z./][\w./-]* *$"
    r"|[A-Za-z./].*(?:\bcurl\b|<<|[ \t]\\$)"
)
_MAY_RUN_CURL = rf"[!`&|;$_]|{_LIKE_A_COMMAND}"
# "curl is a tool", with nothing in it that could be an option or an address.
_PROSE = (
    r"curl(?!.*(?:localhost|\w[/:.]\w|\$|://| --?\w))"
    r"(?: ++(?:\(?[^\W\d_]++[),.:;]{0,2}|[/&+-])(?!\S)){2}"
)
# A variable that holds the command: `$CURL $BASE/notes`.
_THROUGH_A_VARIABLE = r"""[ \t]*"?\$\{?\w{0,40}(?i:curl)\w{0,40}\}?"?[ \t]+[-"'$\\hl1]"""
_LOST_BACKSLASH = r"\s*(?:--([a-z][\w.-]*)|-[A-Za-z]{1,6})(?=[\s='\"]|\Z)|[ \t]*\|[ \t]*jq\b"


class Statement(Struct, gc=False):
    """Lines count from 0, the block's first. With no `lines`, this is what precedes the first."""

    line: int
    lines: list[str] = []
    # What the offsets of pipelines and comments point into, and where the statement starts there.
    text: str = ""
    start: int = 0
    is_prompted: bool = False
    pipelines: list[Pipeline] = []
    comments: list[Comment] = []
    # Why it could not be parsed at all.
    problem: StepError | None = None
    # The output, comments and blank lines between it and the next statement.
    after: list[str] = []
    _located: tuple[int, int] | None = None

    def line_at(self, offset: int) -> int:
        if offset == self.start:
            return self.line
        # Counting on from the last answer keeps a statement of many commands linear.
        known, line = self._located or (self.start, self.line)
        line += self.text.count("\n", known, offset) - self.text.count("\n", offset, known)
        self._located = offset, line
        return line


def read_transcript(text: str, long_options: Container[str] = ()) -> list[Statement]:
    """A line that starts with one of `long_options` is taken for part of the command above it."""
    return _Reader(text, long_options).statements()


class _Reader:
    def __init__(self, text: str, long_options: Container[str]) -> None:
        self._long_options = long_options
        self._text = text
        self._lines = text.removesuffix("\n").split("\n")
        self._unfinished = 0
        self._unprompted: tuple[str, list[int]] | None = None

    def statements(self) -> list[Statement]:
        statements = [Statement(0)]
        index = offset = 0
        while index < len(self._lines):
            line = self._lines[index]
            statement = self._statement(index, offset, statements[-1].is_prompted)
            if statement:
                statements.append(statement)
            else:
                statements[-1].after.append(line)
            for taken in statement.lines if statement else (line,):
                index += 1
                offset += len(taken) + 1
        return statements

    def _statement(self, index: int, offset: int, expects_output: bool) -> Statement | None:
        line = self._lines[index]
        if line.startswith(("curl -", "curl http://", "curl $", 'curl "')):
            return self._parsed(index, offset, 0, False)
        stripped = line.lstrip()
        if not stripped or (stripped[0] in '#"}' and stripped[:2] != '"$'):
            return None
        prompt = re.match(_PROMPT, line)
        skipped = prompt.end() if prompt else 0
        if _runs_a_variable(line[skipped:]):
            statement = self._parsed(index, offset, skipped, bool(prompt))
            statement.pipelines = []
            statement.problem = Unsupported("curl runs through a variable, which is not replayed")
            return statement
        if prompt:
            return self._prompted(index, offset, skipped)
        if re.match(_SURELY_A_COMMAND, stripped):
            return None if re.match(_PROSE, stripped) else self._parsed(index, offset, 0, False)
        is_command = re.match(_LIKE_A_COMMAND, stripped) and not expects_output
        if is_command or (re.match(_MAY_RUN_CURL, stripped) and runs_curl(line)):
            return self._doubtful(index, offset)
        return None

    def _prompted(self, index: int, offset: int, skipped: int) -> Statement:
        """An open quote must not swallow the curl command at the next prompt."""
        statement = self._parsed(index, offset, skipped, True)
        for count, line in enumerate(statement.lines[1:], 1):
            if "<<" in statement.lines[count - 1]:
                break
            if re.match(r"[ \t]*\$ +curl ", line):
                self._unfinished += 1 + len(statement.lines) // 200
                statement.pipelines, statement.comments = [], []
                statement.lines = statement.lines[:count]
                statement.problem = Broken("the command has not ended at the next prompt")
                break
        return statement

    def _doubtful(self, index: int, offset: int) -> Statement | None:
        """A line that looks like a command, but may be prose."""
        line = self._lines[index]
        statement = self._parsed(index, offset, 0, False)
        # An apostrophe in prose opens no quote, and "if" in prose no conditional.
        is_prose = len(statement.lines) > 1 and re.match(r"[^'\"]*[a-z]'[a-z]+ [^']*$", line)
        if is_prose or (statement.problem and not runs_curl("\n".join(statement.lines))):
            return Statement(index, [line]) if runs_curl(line) else _spoiled(statement, line)
        return statement

    def _parsed(self, index: int, offset: int, skipped: int, is_prompted: bool) -> Statement:
        text = self._text
        if self._continues_after_prompts(index, is_prompted):
            text, starts = self._without_prompts()
            offset = starts[index]
            skipped -= len(self._lines[index]) - (starts[index + 1] - offset - 1)
        start = offset + max(skipped, 0)
        statement = Statement(index, [], text, start, is_prompted)
        parser = Parser(text, start)
        try:
            if self._unfinished > _MAX_UNFINISHED:
                raise Unsupported(f"over {_MAX_UNFINISHED} commands in this block have no end")
            statement.pipelines = parser.statement()
            _take_lost_lines(statement, parser, self._long_options)
            count = text.count("\n", start, parser.position - 1) + 1
            statement.comments = parser.comments
        except StepError as problem:
            # A long search counts for several.
            self._unfinished += 1 + (parser.position - start) // 10_000
            # Its traceback would hold the statement, in a cycle that the collector cannot see.
            statement.pipelines, statement.problem = [], problem.with_traceback(None)
            count = self._until_next_command(index)
        statement.lines = self._lines[index : index + count]
        return statement

    def _continues_after_prompts(self, index: int, is_prompted: bool) -> bool:
        """Without a first prompt, `> name` on the next line is a redirect."""
        following = self._lines[index + 1].lstrip() if index + 1 < len(self._lines) else ""
        return following[:1] == ">" and (
            is_prompted or not re.match(r">+ ?[\w./$~]+ *$", following)
        )

    def _without_prompts(self) -> tuple[str, list[int]]:
        if self._unprompted is None:
            lines = [re.sub(r"^[ \t]*>(?: |$)", "", line) + "\n" for line in self._lines]
            starts = [0]
            for line in lines:
                starts.append(starts[-1] + len(line))
            self._unprompted = "".join(lines), starts
        return self._unprompted

    def _until_next_command(self, index: int) -> int:
        for end in range(index + 1, len(self._lines)):
            line = self._lines[end]
            if re.match(_PROMPT, line) or re.match(_SURELY_A_COMMAND, line.lstrip()):
                return end - index
        return len(self._lines) - index


def _spoiled(statement: Statement, line: str) -> Statement | None:
    """An assignment that cannot be read must not leave the variable's old value in use."""
    name = re.match(r"\s*([A-Za-z_][A-Za-z0-9_]*)=", line)
    if not name:
        return None
    problem = statement.problem or Unsupported("an apostrophe in the value opens a quote")
    command = Command(assignments=[(name[1], [problem])])
    pipelines = [Pipeline(statement.start, commands=[command])]
    return Statement(statement.line, [line], statement.text, statement.start, pipelines=pipelines)


def _take_lost_lines(statement: Statement, parser: Parser, long_options: Container[str]) -> None:
    """Options on a line of their own were meant for the command above."""
    text = statement.text
    while (
        ((first := text[parser.position : parser.position + 1]).isspace() or first in ("-", "|"))
        and statement.pipelines
        and (lost := re.compile(_LOST_BACKSLASH).match(text, parser.position))
        # A line of output may start with dashes too, such as the boundary of a multipart body.
        and (lost[1] is None or lost[1].removeprefix("no-") in long_options)
        and "curl" in text[statement.start : statement.start + 4096].partition(lost[0])[0]
    ):
        last = statement.pipelines[-1]
        message = f"the command ends before `{lost[0].strip()}`, as a line lacks its backslash"
        last.problem = last.problem or Broken(message, "end the line above it with ` \\`")
        parser.position = lost.end()
        parser.statement()


def _runs_a_variable(text: str) -> bool:
    return "$" in text and "curl" in text.lower() and bool(re.match(_THROUGH_A_VARIABLE, text))


def runs_curl(text: str) -> bool:
    """Whether text that is no plain curl command runs curl, as far as can be seen."""
    if _runs_a_variable(text.removeprefix("$ ")):
        return True
    if "curl" not in text:
        return False
    call = r"(?<![\w.=@-])curl(?:\.exe)?[\s\\]+[\"']?(?:--?\w|\$|\w+://|localhost\b|[\w.-]+[:/]\w)"
    mention = r"\b(?:install|add|remove|upgrade|which|man) [^;&|(\n]{0,200}?curl\b"
    text = re.sub(mention, "", text)
    return re.search(rf"{call}|\b(?:xargs|parallel)\b[^|;\n]{{0,200}}\bcurl\b", text) is not None
