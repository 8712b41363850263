"""Finding a recipe's response, and what the text claims about it, in the blocks that follow."""

import re
from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from truegreen.docs.clients import PROGRAMS
from truegreen.docs.model import Step
from truegreen.docs.read import prose_hints as hints
from truegreen.docs.read.languages import JSON, PROGRAMMING, SHELL, TEXT
from truegreen.docs.read.shell_block import NOT_JSON, BlockReader, client_steps
from truegreen.docs.responses.loose_json import read_values
from truegreen.docs.responses.parse import (
    Shown,
    is_connection_log,
    is_json_scalar,
    looks_like_json,
    read_after_bare_status,
    read_shown,
    starts_with_head,
)
from truegreen.markup.blocks import Block, CodeBlock, Prose
from truegreen.shell.transcript import read_transcript

# Enough for the same call in a dozen languages, each with its label.
LOOK_AHEAD = 32

# In these, text that starts like JSON is taken for JSON. In any other it has to parse.
_MAY_HOLD_JSON = TEXT | SHELL | {"js", "javascript"}
_TEXT_FORMATS = TEXT | {"xml", "html", "csv"}
# How output starts. A bracket may also open a prompt, `[me@host ~]$`, or a test, `[ -f a ]`.
_OUTPUT = r"\s*(?:[{*<]|HTTP[/ ]|\[(?![\w.-]+@|\[? -[a-z] ))"
_SAY_IF_TEXT = "set response=text to compare it as text, or response=none if it is not the response"
_SAY_WHICH = 'if it is the response, put "Response:" right above it; or let --learn find out'


def read_following(reader: BlockReader, blocks: Sequence[Block], allows_text: bool) -> int:
    """Give the steps that `reader` has waiting their response. Returns how many blocks it used."""
    if not reader.waiting:
        return _join_body(reader, blocks, allows_text)
    step = reader.waiting[-1]
    used = _Search(reader, allows_text).run(blocks)
    if blocks and isinstance(first := blocks[0], Prose) and not step.needs_response:
        _take_claims_from_sentence(step, first, blocks[1:2])
    return used


class _Search:
    """A walk from a command to its response, which ends at the next request or section."""

    def __init__(self, reader: BlockReader, allows_text: bool) -> None:
        self._reader = reader
        self._step = reader.waiting[-1]
        self._allows_text = allows_text
        # The text since the last code block, and whether that block was the command's own.
        self._prose: list[Prose] = []
        self._is_next = True

    def run(self, blocks: Sequence[Block]) -> int:
        for index, block in enumerate(blocks):
            if not isinstance(block, Prose | CodeBlock) or _holds_requests(block):
                break
            if isinstance(block, Prose):
                if self._ends_section(block):
                    self._report_under_heading(block, blocks[index + 1 : index + 2])
                    break
                self._prose.append(block)
                continue
            allows_text = self._allows_text and self._is_next
            responses = _responses_in(block, allows_text, bool(self._step.filters))
            if responses is None:
                self._report_text(block)
                self._prose, self._is_next = [], False
            elif not self._refuses(responses[0], block):
                used = index + 1 + self._take(responses, block, blocks[index + 1 :])
                # Code that was passed over may hold assignments, so it is still to be read.
                return used if self._is_next else 0
            else:
                break
        return 0

    @property
    def _paragraphs(self) -> list[str]:
        """The paragraphs above the block, back to the code or to a heading such as "Response"."""
        above = takewhile(lambda x: not (x.is_heading or hints.is_label(x.text)), self._prose[::-1])
        return [each.text for each in above][::-1]

    def _ends_section(self, block: Prose) -> bool:
        is_under_one = any(each.is_heading for each in self._prose)
        is_status = hints.is_label(block.text) and (is_under_one or not self._prose)
        return block.is_heading and not (
            is_status or hints.is_answer_heading(block.text, is_under_one)
        )

    def _is_called_response(self, block: CodeBlock) -> bool:
        texts = [block.title, *(each.text for each in self._prose)]
        return any(hints.is_about_answer(text) or hints.is_label(text) for text in texts)

    def _what_else(self, block: CodeBlock) -> str | None:
        """If the page introduces the block as something other than the response, say as what."""
        paragraphs = self._paragraphs[-1:]
        if hints.leads_to_request(paragraphs, block.title):
            return "it is introduced as a request or a config"
        if not hints.is_about_answer(block.title) and any(map(hints.leads_elsewhere, paragraphs)):
            return "it is introduced as what is stored, logged or sent on"
        return None

    def _refuses(self, first: Shown, block: CodeBlock) -> bool:
        """Decide whether a block that looks like a response may not be this step's.

        If so, it is reported as not compared, and the result is true.
        """
        if self._is_next and not (self._prose or block.title):
            return False
        is_called = self._is_called_response(block)
        if not first.heads and (other := self._what_else(block)):
            self._reader.note_other(block, other)
        elif len(self._paragraphs) > 1:
            reason = "more than one paragraph lies between it and the command"
            self._set_aside(first, block, reason)
        elif not (is_called or first.heads) and any(map(hints.leads_to_variant, self._paragraphs)):
            self._set_aside(first, block, "it is introduced as another example")
        elif not (is_called or (self._is_next and not self._step.needs_response)):
            # As after tabs that show the same call in other languages.
            reason = "other code lies between it and the command, and nothing calls it the response"
            self._set_aside(first, block, reason)
        else:
            return False
        return True

    def _set_aside(
        self, shown: Shown, block: CodeBlock, reason: str, fix: str = _SAY_WHICH
    ) -> None:
        shown.path = block.path
        lead = [block.title, *(hints.last_sentence(each.text) for each in self._prose[-1:])]
        is_announced = not self._paragraphs or any(map(hints.is_about_answer, lead))
        self._reader.set_aside(shown, block.line, reason, fix, is_announced=is_announced)

    def _take(self, responses: list[Shown], block: CodeBlock, following: Sequence[Block]) -> int:
        """Give the responses to the waiting steps, with any status that the text above names.

        Returns how many of the `following` blocks were used for a body.
        """
        for each in responses:
            each.path = block.path
        self._reader.give(responses)
        if self._step.expected.printed_status is None:
            places = [(block.title, block.line - 1, block.path)]
            places += [(x.text, x.line, x.path) for x in self._prose[::-1]]
            for text, line, path in places:
                # A paragraph that names two statuses describes two cases.
                status = hints.status_in(hints.last_sentence(text))
                if status and status == hints.status_in(text):
                    self._step.expected.claim_status(status, path, line)
                    break
        return _join_body(self._reader, following, self._allows_text)

    def _report_text(self, block: CodeBlock) -> None:
        """Report plain text where the response would be. Only `response=text` compares it."""
        is_text = self._is_next and block.language in _TEXT_FORMATS
        is_called = self._is_called_response(block)
        if not (block.text.strip() and len(self._paragraphs) < 2) or self._what_else(block):
            return
        if is_connection_log(block.text):
            return
        is_code = block.language in PROGRAMMING and not block.text.lstrip().startswith(("{", "["))
        if is_code or not (is_text or is_called) or _starts_with_command(block, is_text):
            return
        shown = Shown(block.line, block.text.rstrip("\n"))
        self._set_aside(shown, block, NOT_JSON, _SAY_IF_TEXT)

    def _report_under_heading(self, heading: Prose, following: Sequence[Block]) -> None:
        """Report a likely response that is not compared because a vague heading stands above it."""
        if self._is_next and not self._paragraphs and hints.is_vague_heading(heading.text):
            for block in following:
                if not isinstance(block, CodeBlock) or _holds_requests(block):
                    break
                if responses := _responses_in(block, False, False):
                    reason = "the heading above it does not call it the response"
                    self._set_aside(responses[0], block, reason)


def _holds_requests(block: CodeBlock | Prose) -> bool:
    """Whether a block has a request of its own, which ends the search for a response."""
    if isinstance(block, CodeBlock) and re.match(_OUTPUT, block.text):
        return False
    if client_steps(block):
        return True
    return isinstance(block, CodeBlock) and PROGRAMS.are_run_by(block.text)


def _starts_with_command(block: CodeBlock, is_text: bool) -> bool:
    before, *statements = read_transcript(block.text, PROGRAMS)
    if before.after or not statements:
        return False
    # `n=1` may as well be a form-encoded response.
    return not (is_text and re.match(r"\s*\w+=", block.text))


def _responses_in(block: CodeBlock, allows_text: bool, is_filtered: bool) -> list[Shown] | None:
    """Parse a block as responses. `None` if it does not look like one."""
    text = block.text
    lines = text.removesuffix("\n").split("\n")
    if not text.strip():
        return None
    if block.language in JSON:
        responses = read_after_bare_status(lines, block.line)
        return responses or read_shown(lines, block.line, is_json=True)
    is_plain = block.language in TEXT and (
        re.match(r"(?:data|event): ", text) or (is_filtered and is_json_scalar(text))
    )
    is_json = looks_like_json(text) and (
        block.language in _MAY_HOLD_JSON or read_values(text)[1] is None
    )
    if allows_text or is_plain or is_json or starts_with_head(lines):
        return read_shown(lines, block.line)
    return read_after_bare_status(lines, block.line)


def _join_body(reader: BlockReader, following: Sequence[Block], allows_text: bool) -> int:
    """If the last response is only a status line and headers, take its body from the next block.

    Returns how many blocks that used.
    """
    if (shown := reader.last_shown) is None or shown.body:
        return 0
    for index, block in enumerate(following[:2]):
        if isinstance(block, Prose) and _introduces_body(block):
            continue
        if not isinstance(block, CodeBlock) or _holds_requests(block):
            break
        body = _responses_in(block, allows_text, False)
        if body is None and _is_text_body(block):
            text = replace(shown, line=block.line, body=block.text.rstrip("\n"), path=block.path)
            reader.set_aside(text, block.line, NOT_JSON, _SAY_IF_TEXT)
        if not body or body[0].heads or hints.leads_to_request([], block.title):
            break
        # `--update` knows one file for a response.
        if block.path != shown.path:
            break
        shown.take_body(body[0])
        return index + 1
    return 0


def _is_text_body(block: CodeBlock) -> bool:
    is_text = block.language in _TEXT_FORMATS and bool(block.text.strip())
    return is_text and not _starts_with_command(block, True)


def _introduces_body(prose: Prose) -> bool:
    text = prose.text
    if re.fullmatch(
        r"(?i)\W*(?:(?:and|with) )?(?:(?:th\w+|a|response|JSON|following) )*body\W*", text
    ):
        return True
    is_other = hints.leads_to_request([text], "") or hints.leads_elsewhere(text)
    is_short = not prose.is_heading and hints.first_sentence(text) == hints.last_sentence(text)
    return is_short and hints.is_about_answer(text) and not (is_other or hints.status_in(text))


def _take_claims_from_sentence(step: Step, prose: Prose, following: Sequence[Block]) -> None:
    """Take "It returns 204." or "It returns JSON." from the text right after a command."""
    if prose.is_heading and not hints.is_about_answer(prose.text):
        return
    sentence, expected = hints.first_sentence(prose.text), step.expected
    # The only sentence before another request is about that one.
    is_before_request = any(isinstance(x, CodeBlock) and _holds_requests(x) for x in following)
    if is_before_request and sentence == hints.last_sentence(prose.text) and sentence[-1:] != ".":
        return
    status = hints.status_stated_by(sentence)
    if status and expected.printed_status is None and status == hints.status_in(prose.text):
        expected.claim_status(status, prose.path, prose.line)
    expected.is_json |= hints.says_json(sentence)
