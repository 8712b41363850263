"""Reading one block into a recipe: its commands, and the claims and output that stand in it."""

import re
from collections.abc import Sequence

from truegreen.core.findings import Finding, Outcome
from truegreen.core.step_errors import Broken
from truegreen.docs.claim_patterns import ARROW, STATUS_CLAIM, STATUS_END
from truegreen.docs.clients import CLIENTS, PROGRAMS
from truegreen.docs.clients.raw_http_parse import echoed_lines
from truegreen.docs.model import Action, Recipe, Sleep, Step, UncomparedOutput
from truegreen.docs.read.assign_responses import assign_responses
from truegreen.docs.read.inline_output import (
    BareText,
    output_after,
    output_in_comments,
    value_in_comments,
)
from truegreen.docs.read.script_stops import StopTracker
from truegreen.docs.read.shell_actions import actions_of
from truegreen.docs.responses.parse import Shown
from truegreen.markup.blocks import CodeBlock, Prose
from truegreen.shell.transcript import Statement, read_transcript

_LIKE_A_CLAIM = rf"#+[ \t]*{ARROW}\d"
# On a command's own line, words may come before the arrow.
_LIKE_A_STATUS = rf"{_LIKE_A_CLAIM}|.*{ARROW}(?:HTTP )?[1-5]\d\d\b"
# Docs that were not written for this tool use any arrow, and may put it on the next line.
_LOOSE_STATUS = rf"[ \t]*#+[ \t]*{ARROW}(?:HTTP )?([1-5]\d\d){STATUS_END}"
NOT_JSON = "it is neither JSON nor HTTP"
_NO_COMMAND = "it belongs to no command"


def client_steps(block: CodeBlock | Prose) -> Sequence[Action]:
    """The steps of a form that is not a shell command, from the first client that finds any."""
    for client in CLIENTS.values():
        steps = client.read_prose(block) if isinstance(block, Prose) else client.read_block(block)
        if steps:
            return steps
    return []


class BlockReader:
    """Reads one block into a recipe, and tracks which steps still wait for a response.

    `stops` carries `set -e` from one block of a page to the next.
    """

    def __init__(self, recipe: Recipe, stops: StopTracker | None = None) -> None:
        self._recipe = recipe
        self._stops = stops or StopTracker()
        self._path, self._line = recipe.path, 0
        # The latest steps, for which no output has been shown yet.
        self.waiting: list[Step] = []
        # Empty for a block that a client read.
        self.statements: list[Statement] = []

    def read(self, block: CodeBlock | Prose) -> None:
        """Add the block's actions, and any findings about its text, to the recipe."""
        recipe, self._path, self._line = self._recipe, block.path, block.line
        self._stops.start_block(block.text)
        for action in client_steps(block):
            recipe.actions.append(action)
            if isinstance(action, Step):
                self._read_client_step(action, block.path)
        if not recipe.actions:
            self.statements = read_transcript(block.text, PROGRAMS)
        for statement in self.statements:
            self._read_statement(statement)
        for step in recipe.steps:
            step.expected.status_path = block.path
            if step.expected.shown:
                step.expected.shown.path = block.path

    @property
    def last_shown(self) -> Shown | None:
        return next((step.expected.shown for step in self._recipe.steps[-1:]), None)

    def give(self, responses: list[Shown]) -> None:
        """Share `responses` out among the waiting steps."""
        left = assign_responses(self.waiting, responses)
        self.waiting = []
        for each in left:
            self._not_compared(each.path, each.line, _NO_COMMAND)
        for each in responses:
            if each.rest:
                self._not_compared(each.path, each.rest, "it is text after the JSON", None, "note")

    def set_aside(
        self, shown: Shown, line: int, reason: str, fix: str, *, is_announced: bool = True
    ) -> None:
        """Report output at `line` that may be the last step's response, and keep it with that step.

        `[[docs.steps]]` can then say whether it is.
        """
        self._not_compared(shown.path, line, reason, fix)
        expected = (self.waiting or self._recipe.steps)[-1].expected
        output = UncomparedOutput(self._recipe.findings[-1], shown, is_announced)
        expected.uncompared = expected.uncompared or output

    def note_other(self, block: CodeBlock, reason: str) -> None:
        """Note a block that looks like a response, but that the page calls something else."""
        self._not_compared(block.path, block.line, reason, None, "note")

    def _not_compared(
        self,
        path: str,
        line: int,
        reason: str,
        fix: str | None = None,
        outcome: Outcome = "unmeasured",
    ) -> None:
        message, path = f"this output is not compared: {reason}", path or self._recipe.path
        self._recipe.findings.append(
            Finding("response-not-compared", outcome, message, path, line, fix, cause=reason)
        )

    def _read_client_step(self, step: Step, path: str) -> None:
        shown = step.expected.shown
        self.waiting = [] if shown else [*self.waiting, step]
        if self._recipe.options.response == "none":
            step.expected.shown = None
        elif shown and shown.rest:
            self._not_compared(path, shown.rest, "it follows the request's response")

    def _read_statement(self, statement: Statement) -> None:
        placed = actions_of(statement, self._line) if statement.lines else []
        self._recipe.actions += self._stops.with_stops(statement, placed, self._line)
        steps = [action for _, action in placed if isinstance(action, Step)]
        self.waiting += steps
        for comment in statement.comments:
            line = self._line + statement.line_at(comment.start)
            self._read_comment(comment.text, line, _step_before(comment.start, placed))
        if not statement.after:
            return
        if steps and (quote := _left_over_quote(statement)):
            message = f"the command ends too early, and the line below it opens a {quote} quote"
            fix = "look for a lost backslash, or for a quote inside the quoted text"
            steps[-1].problem = steps[-1].problem or Broken(message, fix)
        self._read_after(statement, any(type(each) in (Step, Sleep) for _, each in placed))

    def _read_after(self, statement: Statement, may_answer: bool) -> None:
        """Read the lines below a statement for output and for status claims.

        `may_answer` is true if the statement is a request or a `sleep`. Only then can the lines be
        a response, and not the output of some other command.
        """
        line, after = self._line + statement.line + len(statement.lines), statement.after
        is_wanted = bool(self.waiting) and self._recipe.options.response != "none"
        is_value = is_wanted and may_answer and self._read_output(statement, line)
        steps = [x for x in self._recipe.actions[-2:] if isinstance(x, Step) and may_answer][-1:]
        is_read = is_value or any(self._take_loose_status(after[0], line, x) for x in steps)
        for number, text in enumerate(after[is_read:], line + is_read):
            if "#" in text and re.search(rf"(?:^|\s){_LIKE_A_CLAIM}", text):
                self._report_stray_claim(text, number)
        is_printed = statement.is_prompted and after[0].strip()[:1] not in ("", "#")
        if is_wanted and is_printed and not may_answer:
            reason = "it is printed by a command that is not replayed"
            self._not_compared("", line, reason, None, "note")

    def _read_comment(self, text: str, line: int, step: Step | None) -> None:
        """Read a comment on one of a statement's own lines. `step` is the request before it."""
        claim = re.match(STATUS_CLAIM, text)
        is_waiting = any(each is step for each in reversed(self.waiting))
        is_wanted = is_waiting and self._recipe.options.response != "none"
        shown = output_in_comments([text], line) if is_wanted else None
        if step and claim and step.expected.status is None:
            step.expected.status, step.expected.status_line = int(claim[1]), line
        elif step and self._take_loose_status(text, line, step):
            pass
        elif step and is_wanted and not shown and self._take_value([text], line, step):
            return
        elif re.match(_LIKE_A_STATUS if step else _LIKE_A_CLAIM, text):
            self._report_stray_claim(text, line)
        if step and shown:
            self._give_to(step, shown[0])

    def _read_output(self, statement: Statement, line: int) -> bool:
        """Give the output below a statement to the waiting steps.

        Returns whether it was a value in the first comment, such as `# => 3`.
        """
        allows_text = statement.is_prompted or self._recipe.options.response == "text"
        echo = echoed_lines(statement.after)
        output = output_after(statement.after[echo:], line + echo, allows_text)
        if isinstance(output, BareText):
            fix = "if it is the response, put `$ ` before the command; if not, set response=none"
            self._set_text_aside(output, fix)
        elif output:
            self.give(output)
        return output is None and self._take_value(statement.after, line, self.waiting[-1])

    def _take_value(self, comments: list[str], line: int, step: Step) -> bool:
        value = value_in_comments(comments, line, step, self._recipe.options.response == "text")
        if isinstance(value, BareText):
            fix = "set response=text to compare it as text, or response=none if it is a remark"
            self._set_text_aside(value, fix)
        elif value:
            self._give_to(step, value)
        return value is not None

    def _set_text_aside(self, text: BareText, fix: str) -> None:
        shown = Shown(text.line, "\n".join(text.lines), path=self._path)
        self.set_aside(shown, text.line, NOT_JSON, fix)

    def _take_loose_status(self, comment: str, line: int, step: Step) -> bool:
        """In an unmarked block, take a comment such as `# => 200` as a status claim."""
        found = re.match(_LOOSE_STATUS, comment)
        if not found or self._recipe.is_marked or step.filters or step.expected.status:
            return False
        step.expected.status, step.expected.status_line = int(found[1]), line
        return True

    def _give_to(self, step: Step, shown: Shown) -> None:
        step.expected.shown = shown
        self.waiting = self.waiting[self.waiting.index(step) + 1 :]

    def _report_stray_claim(self, text: str, line: int) -> None:
        message = "this looks like a status claim, but is not one that can be checked"
        fix = "write `# -> NNN` at the end of the command's last line"
        outcome: Outcome = "fail" if self._recipe.is_marked else "unmeasured"
        self._recipe.findings.append(
            Finding("stray-claim", outcome, message, self._recipe.path, line, fix, text.strip())
        )


def _step_before(offset: int, placed: list[tuple[int, Action]]) -> Step | None:
    for start, action in reversed(placed):
        if start < offset and isinstance(action, Step):
            return action
    return None


def _left_over_quote(statement: Statement) -> str | None:
    """The kind of quote, if the lines right below a command are the end of a body, such as `}'`."""
    if statement.is_prompted or not statement.after[0].strip():
        return None
    rest = "\n".join(statement.after).partition("\n\n")[0].strip()
    for quote, name in (("'", "single"), ('"', "double")):
        if rest.endswith(("}" + quote, "]" + quote)) and rest.count(quote) % 2 and rest[0] != "#":
            return name
    return None
