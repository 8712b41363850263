"""One code block to a recipe, with the claims that stand in it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from truegreen.core.findings import Finding, Outcome
from truegreen.docs.clients import CLIENTS, PROGRAMS
from truegreen.docs.clients.http_text import echoed_lines
from truegreen.docs.model import Action, Recipe, Sleep, Step
from truegreen.docs.read.inline_output import output_after, output_in_comments, pair
from truegreen.docs.read.shell_actions import actions_of
from truegreen.docs.responses.parse import Shown
from truegreen.markup.blocks import CodeBlock, Prose
from truegreen.shell.transcript import Statement, read_transcript

STATUS_CLAIM = re.compile(r"#+[ \t]*->[ \t]*([0-9]{3})(?![\w|/]|[.-]\d| or \d)")
_ARROW = r"(?:-+>|=+>|→|⇒|⟶|–>|—>)[ \t]*"
_LIKE_A_CLAIM = rf"#+[ \t]*{_ARROW}\d"
# After a command, words may even come first.
_LIKE_A_STATUS = rf"{_LIKE_A_CLAIM}|.*{_ARROW}(?:HTTP )?[1-5]\d\d\b"
_NO_COMMAND = "it belongs to no command"


def client_steps(block: CodeBlock | Prose) -> Sequence[Action]:
    """The steps of a form that is not a shell command, from the first client that finds any."""
    for client in CLIENTS.values():
        steps = client.read_prose(block) if isinstance(block, Prose) else client.read_block(block)
        if steps:
            return steps
    return []


class BlockReader:
    def __init__(self, recipe: Recipe, block: CodeBlock | Prose) -> None:
        self._recipe = recipe
        self._line = block.line
        # The latest steps, for which no output has been shown yet.
        self.waiting: list[Step] = []
        steps = client_steps(block)
        for step in steps:
            recipe.actions.append(step)
            if isinstance(step, Step):
                self.waiting = [] if step.expected.shown else [*self.waiting, step]
        for statement in () if steps else read_transcript(block.text, PROGRAMS):
            if statement.lines or statement.after:
                self._read(statement)
        for step in recipe.steps:
            if step.expected.shown:
                step.expected.shown.path = block.path

    def give(self, responses: list[Shown], path: str = "") -> None:
        for each in responses:
            each.path = path
        left = pair(self.waiting, responses)
        self.waiting = []
        for each in left:
            self.not_compared(each.line, _NO_COMMAND)
        for each in responses:
            if each.rest:
                self.not_compared(each.rest, _NO_COMMAND)

    def not_compared(self, line: int, reason: str, fix: str | None = None) -> None:
        self._report(
            "response-not-compared", "note", f"this output is not compared: {reason}", line, fix
        )

    def _read(self, statement: Statement) -> None:
        placed = actions_of(statement, self._line) if statement.lines else []
        for _, action in placed:
            self._recipe.actions.append(action)
            if isinstance(action, Step):
                self.waiting.append(action)
        for comment in statement.comments:
            line = self._line + statement.line_at(comment.start)
            self._read_comment(comment.text, line, _step_before(comment.start, placed))
        if statement.after:
            self._read_after(statement, any(type(each) in (Step, Sleep) for _, each in placed))

    def _read_after(self, statement: Statement, may_answer: bool) -> None:
        line = self._line + statement.line + len(statement.lines)
        for number, (text, following) in enumerate(pairwise([*statement.after, ""]), line):
            if "#" in text and re.search(rf"(?:^|\s){_LIKE_A_CLAIM}", text):
                self._stray(text, number)
            elif (
                text[:2] == "# "
                and following[:1] in ("{", "[", "H")
                and PROGRAMS.form_starting(text, 2)
            ):
                fix = "if that is root's prompt, write `$`"
                self.not_compared(number + 1, "the command above it is a comment", fix)
        if not self.waiting or self._recipe.options.response == "none":
            return
        if may_answer:
            self._read_output(statement, line)
        elif statement.is_prompted and statement.after[0].strip()[:1] not in ("", "#"):
            self.not_compared(line, "it is printed by a command that is not replayed")

    def _read_comment(self, text: str, line: int, step: Step | None) -> None:
        claim = STATUS_CLAIM.match(text)
        if step and claim and step.expected.status is None:
            step.expected.status, step.expected.status_line = int(claim[1]), line
        elif re.match(_LIKE_A_STATUS if step else _LIKE_A_CLAIM, text):
            self._stray(text, line)
        may_show = "{" in text or "[" in text or "HTTP/" in text
        is_wanted = step and may_show and self._recipe.options.response != "none"
        if is_wanted and step in self.waiting and (shown := output_in_comments([text], line)):
            self.waiting = self.waiting[self.waiting.index(step) + 1 :]
            step.expected.shown = shown[0]

    def _read_output(self, statement: Statement, line: int) -> None:
        allows_text = statement.is_prompted or self._recipe.options.response == "text"
        echo = echoed_lines(statement.after)
        output = output_after(statement.after[echo:], line + echo, allows_text)
        if isinstance(output, int):
            fix = "if it is the response, put a prompt before the command, or set response=text"
            self.not_compared(output, "it is neither JSON nor HTTP", fix)
        elif output:
            self.give(output)

    def _stray(self, text: str, line: int) -> None:
        message = "this looks like a status claim, but is not one that can be checked"
        fix = "write `# -> NNN` at the end of the command's last line"
        self._recipe.findings.append(
            Finding("stray-claim", "fail", message, self._recipe.path, line, fix, text.strip())
        )

    def _report(
        self, code: str, outcome: Outcome, message: str, line: int, fix: str | None
    ) -> None:
        self._recipe.findings.append(Finding(code, outcome, message, self._recipe.path, line, fix))


def _step_before(offset: int, placed: list[tuple[int, Action]]) -> Step | None:
    for start, action in reversed(placed):
        if start < offset and isinstance(action, Step):
            return action
    return None
