"""Splitting a code block into shell statements and what lies between them: output and prose."""

import re

from msgspec import Struct

from truegreen.core.step_errors import Broken, StepError, Unsupported
from truegreen.shell.parser import Parser
from truegreen.shell.programs import Programs
from truegreen.shell.syntax import Command, Comment, Pipeline

# Each statement with no end is searched to the end of its block, which would be quadratic.
_MAX_UNFINISHED = 100

# Prompts that are recognised before any command.
_PROMPT = (
    r"[ \t]*(?:\([\w.-]{1,40}\) )?"
    r"(?:[$%❯➜λ]|\$>|[/~][\w/.-]* #|(?:shell|bash|sh)>|bash(?:-[\d.]+)?[$#]|~[\w/.-]* ?[$#]"
    r"|[\w.-]{1,64}@[\w.-]{1,64}(?:[: ][^\s$#%]{0,200})? ?[$#%]"
    r"|\[[\w.-]{1,64}@[^\]\n]{1,200}\][$#])[ \t]+(?!Total +% Received)(?:\$ +)?"
)
# Before a request, any few of these symbols are a prompt, and so is the one of oh-my-zsh.
_PROMPT_OF_REQUEST = (
    r"[ \t]*(?:(?:\([\w.-]{1,40}\) )?➜ +[\w~.-]{1,64}(?: git:\(\S+\))?(?: ✗)? +"
    r"|(?:[$%>!❯➜λ»→] ?|~ ){1,3}[ \t]*|(?:ba|z)?sh: +)"
)
_ROOT_PROMPT = r"[ \t]*#[ \t]+"
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff"
_CAPTURE = r"\w+=\"?\$\( *"
_LIKE_A_COMMAND = (
    r"[A-Za-z_]\w*\+?=|for +(?:\w+ +in|\(\()|[\w-]+ ?\(\)|set +[-+][a-z]"
    r"|(?:fi|esac) *$|\[\[? .* (?:exit|return)\b"
    r"|test .* (?:exit|return)\b"
    r"|(?:while|until|if|case|ssh|bash|sh|watch|alias|sed|perl"
    r"|function|echo|printf|cat|sleep|unset|read|declare|local|readonly|source|cd|ls|rm|mkdir|jq"
    r"|cp|mv|tee|sudo|docker|kubectl|git|make|python3?|pip3?|npm|npx|node|go|uv|wget) "
    r"|[a-z./][\w./-]*+(?: [^<>\n]*)? >>? ?[A-Za-z./][\w./-]* *$"
    r"|[A-Za-z./].*(?:<<|[ \t]\\$)"
)
# How a line may start if a request further along it is to be run.
_BEFORE_A_REQUEST = r"[A-Za-z./({\[!`&|;$_]"
# A line that cannot be parsed is surely a command, and not prose, if it has one of these.
_SHELL_SYNTAX = r"""<<|\$\(| --?[a-z]|; *(?:do|then)\b|^\s*(?:\w+=|echo ["']|(?:fi|esac)\s*$)"""
_LOST_BACKSLASH = r"\s*(?:--([a-z][\w.-]*)|-[A-Za-z]{1,6})(?=[\s='\"]|\Z)|[ \t]*\|[ \t]*jq\b"


class Statement(Struct, gc=False):
    """One complete command line, which may span lines. Lines count from 0, the block's first.

    The first statement of a block has no `lines`, and holds what comes before the first command.
    """

    line: int
    lines: list[str] = []
    # The text that the offsets of pipelines and comments refer to, and this statement's offset.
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


def read_transcript(text: str, programs: Programs) -> list[Statement]:
    """Every line of `text` ends up in the `lines` or the `after` of exactly one statement."""
    return _Reader(text, programs).statements()


class _Reader:
    def __init__(self, text: str, programs: Programs) -> None:
        self._programs = programs
        self._text = text
        self._lines = text.removesuffix("\n").split("\n")
        self._unfinished = 0
        self._unprompted: tuple[str, list[int]] | None = None
        self._has_plain_command = False

    def statements(self) -> list[Statement]:
        statements = [Statement(0)]
        index = offset = 0
        while index < len(self._lines):
            line = self._lines[index]
            statement = self._statement(index, offset, statements[-1].is_prompted)
            if statement:
                statements.append(statement)
                self._has_plain_command |= not statement.is_prompted
            else:
                statements[-1].after.append(line)
            for taken in statement.lines if statement else (line,):
                index += 1
                offset += len(taken) + 1
        return statements

    def _statement(self, index: int, offset: int, expects_output: bool) -> Statement | None:
        """The statement that starts on this line. `None` for output, a comment or prose."""
        line = self._lines[index]
        stripped = line.lstrip()
        if not stripped or (stripped[0] in '"}' and stripped[:2] != '"$'):
            return None
        if stripped[0] == "#":
            return self._after_root_prompt(index, offset)
        prompt = self._prompt_length(line)
        if form := self._programs.form_in_variable(line[prompt:]):
            statement = self._parsed(index, offset, prompt, bool(prompt))
            statement.pipelines = []
            statement.problem = Unsupported(
                f"{form} runs through a variable, which is not replayed"
            )
            return statement
        if prompt:
            return self._prompted(index, offset, prompt)
        if self._is_surely_command(stripped):
            return self._parsed(index, offset, 0, False)
        if stripped[0] in _INVISIBLE:
            return self._after_invisible(index, offset)
        is_command = not expects_output and re.match(_LIKE_A_COMMAND, stripped)
        if is_command or (re.match(_BEFORE_A_REQUEST, stripped) and self._runs_request(line)):
            return self._doubtful(index, offset)
        return None

    def _prompt_length(self, line: str) -> int:
        found = re.match(_PROMPT_OF_REQUEST, line)
        if not (found and self._programs.form_starting(line, found.end())):
            found = re.match(_PROMPT, line)
        return found.end() if found else 0

    def _is_surely_command(self, text: str) -> bool:
        """Whether a line with no prompt is a command even where output is expected."""
        capture = re.match(_CAPTURE, text)
        is_request = self._programs.form_starting(text, capture.end() if capture else 0)
        return bool(is_request or re.match("export [A-Za-z_]", text))

    def _runs_request(self, text: str) -> bool:
        return self._programs.form_run_by(text) is not None

    def _after_root_prompt(self, index: int, offset: int) -> Statement | None:
        """`#` is root's prompt if the request's next line, or its output, is not commented out."""
        line, following = self._lines[index], self._line_after(index)
        prompt = re.match(_ROOT_PROMPT, line)
        if not prompt or self._has_plain_command or following[:1] in ("", "#"):
            return None
        goes_on = line.endswith("\\") and not self._is_surely_command(following)
        is_answered = following.startswith(("{", "[", "HTTP/"))
        if (goes_on or is_answered) and self._programs.form_starting(line, prompt.end()):
            return self._prompted(index, offset, prompt.end())
        return None

    def _after_invisible(self, index: int, offset: int) -> Statement | None:
        line = self._lines[index]
        skipped = len(line) - len(line.lstrip(f" \t{_INVISIBLE}"))
        if not self._programs.form_starting(line, skipped):
            return None
        statement = self._parsed(index, offset, skipped, False)
        character = f"U+{ord(line.lstrip()[0]):04X}"
        message = f"the invisible {character} joins the program's name, which is then not found"
        for pipeline in statement.pipelines[:1]:
            pipeline.problem = Broken(message, f"remove {character} from the start of the line")
        return statement

    def _prompted(self, index: int, offset: int, skipped: int) -> Statement:
        """A statement after a prompt. An open quote must not swallow the next prompt's request."""
        statement = self._parsed(index, offset, skipped, True)
        for count, line in enumerate(statement.lines[1:], 1):
            if "<<" in statement.lines[count - 1]:
                break
            prompt = re.match(r"[ \t]*\$ +", line)
            if prompt and self._programs.form_starting(line, prompt.end()):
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
        if not is_prose and (
            not statement.problem or self._runs_request("\n".join(statement.lines))
        ):
            return statement
        if self._runs_request(line):
            return Statement(index, [line])
        kept = _unreadable_assignment(statement, line)
        if statement.problem and re.search(_SHELL_SYNTAX, line):
            kept = kept or Statement(index, [line])
            kept.problem = statement.problem
        return kept

    def _parsed(self, index: int, offset: int, skipped: int, is_prompted: bool) -> Statement:
        """Parse from the line at `index` and `offset`, past a prompt of `skipped` characters."""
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
            self._take_lost_lines(statement, parser)
            count = text.count("\n", start, parser.position - 1) + 1
            statement.comments = parser.comments
        except StepError as problem:
            # A long search counts for several.
            self._unfinished += 1 + (parser.position - start) // 10_000
            # Its traceback would hold the statement, in a cycle that the collector cannot see.
            statement.pipelines, statement.problem = [], problem.with_traceback(None)
            count = self._lines_until_next_command(index)
        statement.lines = self._lines[index : index + count]
        return statement

    def _take_lost_lines(self, statement: Statement, parser: Parser) -> None:
        """Add the lines of options that follow a request whose line lacks its backslash."""
        text, programs = statement.text, self._programs
        while statement.pipelines and (
            lost := re.compile(_LOST_BACKSLASH).match(text, parser.position)
        ):
            last = statement.pipelines[-1]
            command = text[statement.start : min(parser.position, statement.start + 4096)]
            form = programs.form_starting(command) or programs.form_run_by(command)
            # A line of output may start with dashes too, such as the boundary of a multipart body.
            if not form or (
                lost[1] and lost[1].removeprefix("no-") not in programs.long_options[form]
            ):
                return
            message = f"the command ends before `{lost[0].strip()}`, as a line lacks its backslash"
            last.problem = last.problem or Broken(message, "end the line above it with ` \\`")
            parser.position = lost.end()
            parser.statement()

    def _line_after(self, index: int) -> str:
        return self._lines[index + 1].lstrip() if index + 1 < len(self._lines) else ""

    def _continues_after_prompts(self, index: int, is_prompted: bool) -> bool:
        """Whether the next line starts with bash's `> `. With no first prompt it may redirect."""
        following = self._line_after(index)
        return following[:1] == ">" and (
            is_prompted or not re.match(r">+ ?[\w./$~]+ *$", following)
        )

    def _without_prompts(self) -> tuple[str, list[int]]:
        """The block with no `> ` at the start of any line, and the offset of each line in that."""
        if self._unprompted is None:
            lines = [re.sub(r"^[ \t]*>(?: |$)", "", line) + "\n" for line in self._lines]
            starts = [0]
            for line in lines:
                starts.append(starts[-1] + len(line))
            self._unprompted = "".join(lines), starts
        return self._unprompted

    def _lines_until_next_command(self, index: int) -> int:
        for end in range(index + 1, len(self._lines)):
            line = self._lines[end]
            if self._prompt_length(line) or self._is_surely_command(line.lstrip()):
                return end - index
        return len(self._lines) - index


def _unreadable_assignment(statement: Statement, line: str) -> Statement | None:
    """Give the variable an error for a value, so that its old value is not used by mistake."""
    name = re.match(r"\s*([A-Za-z_][A-Za-z0-9_]*)=", line)
    if not name:
        return None
    problem = statement.problem or Unsupported("an apostrophe in the value opens a quote")
    command = Command(assignments=[(name[1], [problem])])
    pipelines = [Pipeline(statement.start, commands=[command])]
    return Statement(statement.line, [line], statement.text, statement.start, pipelines=pipelines)
