"""Finding a recipe's response in the blocks that follow it."""

import re
from collections.abc import Sequence

from truegreen.docs.clients import CLIENTS, PROGRAMS
from truegreen.docs.read.languages import JSON, SHELL, TEXT
from truegreen.docs.read.prose_hints import (
    is_about_answer,
    is_answer_heading,
    is_label,
    leads_to_request,
)
from truegreen.docs.read.shell_block import BlockReader
from truegreen.docs.responses.parse import Shown, looks_like_json, read_shown, starts_with_head
from truegreen.markup.blocks import Block, CodeBlock, Prose

# Enough for the same call in a dozen languages, each with its label.
LOOK_AHEAD = 32

_MAY_HOLD_JSON = TEXT | SHELL | {"js", "javascript"}
_SCALAR = r'\s*(?:"[^\n]*"|-?[\d.]+|true|false|null)\s*'
# A bracket may also open a prompt, `[me@host ~]$`, or a test, `[ -f a ]`.
_OUTPUT = r"\s*(?:[{*<]|HTTP[/ ]|\[(?![\w.-]+@|\[? -[a-z] ))"


def read_following(reader: BlockReader, blocks: Sequence[Block], allows_text: bool) -> int:
    """Gives the waiting steps their response. The result is how many blocks that accounts for."""
    prose: list[Prose] = []
    is_next = True
    for index, block in enumerate(blocks):
        if isinstance(block, Prose) and any(x.read_prose(block) for x in CLIENTS.values()):
            break
        if isinstance(block, Prose) and not (block.is_heading and _ends_section(block, prose)):
            prose.append(block)
            continue
        if not isinstance(block, CodeBlock) or _holds_commands(block):
            break
        responses = _responses_in(block, allows_text and is_next, bool(reader.waiting[-1].filters))
        if responses is None:
            _note_text(reader, block, prose, is_next)
            prose, is_next = [], False
        elif reason := _objection(responses[0], block, prose, is_next):
            reader.not_compared(block.line, reason)
            break
        else:
            joined = _join_body(responses, blocks[index + 1 : index + 2])
            reader.give(responses, blocks[index + joined].path)
            # What was passed over may hold assignments, so it is still to be read.
            return index + 1 + joined if is_next else 0
    return 0


def _ends_section(heading: Prose, before: list[Prose]) -> bool:
    return not is_answer_heading(heading.text, any(each.is_heading for each in before))


def _holds_commands(block: CodeBlock) -> bool:
    if re.match(_OUTPUT, block.text):
        return False
    if any(client.read_block(block) for client in CLIENTS.values()):
        return True
    starts = (found.end() for found in re.finditer(r"(?m)^[^\w\n]{0,8}", block.text))
    return PROGRAMS.form_run_by(block.text) is not None or any(
        PROGRAMS.form_starting(block.text, start) for start in starts
    )


def _responses_in(block: CodeBlock, allows_text: bool, is_filtered: bool) -> list[Shown] | None:
    text = block.text
    lines = text.removesuffix("\n").split("\n")
    if not text.strip():
        return None
    if block.language in JSON:
        return read_shown(lines, block.line, is_json=True)
    is_plain = block.language in TEXT and (
        re.match(r"(?:data|event): ", text) or (is_filtered and re.fullmatch(_SCALAR, text))
    )
    is_json = block.language in _MAY_HOLD_JSON and looks_like_json(text)
    if allows_text or is_plain or is_json or starts_with_head(lines):
        return read_shown(lines, block.line)
    return None


def _objection(first: Shown, block: CodeBlock, prose: list[Prose], is_next: bool) -> str | None:
    if is_next and not (prose or block.title):
        return None
    paragraphs = _paragraphs(prose)
    if len(paragraphs) > 1:
        return "more than one paragraph lies between it and the command"
    if not first.heads and leads_to_request(paragraphs, block.title):
        return "it is introduced as a request or a config"
    # As after tabs that show the same call in other languages.
    if not (is_next or _is_called_answer(block, prose)):
        return "other code lies between it and the command, and nothing calls it the response"
    return None


def _note_text(reader: BlockReader, block: CodeBlock, prose: list[Prose], is_next: bool) -> None:
    paragraphs = _paragraphs(prose)
    is_text = is_next and block.language in (*TEXT, "xml", "html", "csv")
    if (is_text or _is_called_answer(block, prose)) and block.text.strip():
        is_near = len(paragraphs) < 2 and not leads_to_request(paragraphs, block.title)
        if is_near and (is_text or not re.search(r"\bimport\b|[=(]", block.text)):
            fix = "set response=text to compare it as text"
            reader.not_compared(block.line, "it is neither JSON nor HTTP", fix)


def _paragraphs(prose: list[Prose]) -> list[str]:
    return [each.text for each in prose if not (each.is_heading or is_label(each.text))]


def _is_called_answer(block: CodeBlock, prose: list[Prose]) -> bool:
    return any(map(is_about_answer, [block.title, *(each.text for each in prose)]))


def _join_body(responses: list[Shown], following: Sequence[Block]) -> int:
    """Some pages show the head in one block and the body in the next."""
    last = responses[-1]
    for block in () if last.body else following:
        if not isinstance(block, CodeBlock) or _holds_commands(block):
            break
        body = _responses_in(block, False, False)
        if body and not body[0].heads:
            body[0].heads = last.heads
            responses[-1] = body[0]
            return 1
    return 0
