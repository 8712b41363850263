"""The blocks after a request that still belong to it: its body, and the same request again.

`take_body` and `take_repeats` remove what they use from `blocks`, so that it is neither read as a
response nor sent as a request of its own.
"""

import re
from collections.abc import Callable
from urllib.parse import unquote

from truegreen.core.step_errors import Skipped, StepError, Unsupported
from truegreen.docs.clients import CLIENTS
from truegreen.docs.clients.base import Surroundings
from truegreen.docs.clients.raw_http import RAW, body_words
from truegreen.docs.clients.raw_http_parse import METHODS, TAKE_A_BODY
from truegreen.docs.clients.raw_http_request import has_parameter
from truegreen.docs.clients.stand_in_files import StandInFiles
from truegreen.docs.message_parts import without_query
from truegreen.docs.model import Step
from truegreen.docs.read.languages import JSON, MAY_BE_SHELL
from truegreen.docs.read.prose_hints import is_about_answer, leads_to_request
from truegreen.docs.read.unread import Unread
from truegreen.docs.responses.parse import looks_like_json
from truegreen.markup.blocks import Block, CodeBlock, Prose
from truegreen.shell.syntax import Word

# A body may come after a few paragraphs and a table of its fields.
_BODY_REACH = 8
# Enough for a row of tabs, each with its label.
_REPEAT_REACH = 24
_LONGEST_LABEL = 40
_REQUEST_HEADING = r"(?i)\b(?:request|body|payload|param\w*|headers?|example|input)\b"
_BODY_INTRODUCTION = r"(?i)\b(?:body|payload|request)\b"
_ANNOUNCES_REPEAT = (
    r"(?i)\b(?:same|equivalent|raw|following (?:HTTP )?request|is sent|httpie)\b[^.]*:$"
)
_FULL_REQUEST_LINE = rf"[ \t]*+(?:\w{{1,8}}[:>] +)?(?:{METHODS}) \S+ HTTP/[\d.]+\s*"
_VERBOSE = r"(?<!\S)(?:-[A-Za-z]*v[A-Za-z]*|--verbose|(?:--print|-p)[= ]?\w*H\w*)(?!\S)"
_PRINTED_BY_A_CLIENT = r"(?im)^\s*User-Agent: (?:HTTPie|xh|curl)/"


def unread_raw_requests(block: CodeBlock) -> list[Step]:
    """A step for each full request line in a block that the `http` client did not read."""
    if "HTTP/" not in block.text or block.language not in MAY_BE_SHELL | {"http"}:
        return []
    if CLIENTS["http"].read_block(block):
        return []
    fix = "start the block with the request line, or put `#` before the text above it"
    return [
        Step(line, text, "http", problem=Unread("other text stands before it in its block", fix))
        for line, text in enumerate(block.text.split("\n"), block.line)
        if re.fullmatch(_FULL_REQUEST_LINE, text)
    ]


def is_get_to_fill(block: CodeBlock | Prose) -> bool:
    """Whether a code block is only a signature such as `GET /notes/{id}`."""
    found = re.fullmatch(r"GET (\S+)(?: HTTP/[\d.]+)?", block.text.strip())
    is_plain_code = isinstance(block, CodeBlock) and not block.title.startswith("http:")
    return bool(found and is_plain_code and has_parameter(found[1]))


def take_body(step: Step, blocks: list[Block], start: int) -> None:
    """Give a raw POST, PUT or PATCH without a body the one that stands in a later block."""
    words = step.command.words if step.command else []
    if words[:1] != [RAW] or words[1] not in TAKE_A_BODY or "" in words or step.problem:
        return
    if re.search(r"(?im)^\s*Content-Length: *0\s*$", step.source):
        return
    has_type = re.search(r"(?im)^\s*Content-Type:", step.source) is not None
    prose: list[Prose] = []
    for index, block in enumerate(blocks[start : start + _BODY_REACH], start):
        if isinstance(block, Prose) and not _leaves_request(block):
            prose.append(block)
        elif isinstance(block, CodeBlock) and _is_body(block, prose, has_type, blocks, index):
            words += body_words(block.text.rstrip("\n"))
            step.source += "\n\n" + block.text.rstrip("\n")
            step.needs_response = False
            del blocks[start : index + 1]
            return
        else:
            if isinstance(block, CodeBlock) and _is_data(block) and not (prose or block.title):
                message = "the block below may be this request's body or its response"
                step.problem = Unsupported(message, 'introduce it with "Body:" or "Response:"')
            break
    has_fields = any(each.is_heading or each.text.startswith(("|", "+-", "==")) for each in prose)
    if has_type and has_fields and not step.problem:
        step.problem = Unsupported(
            "the request's body is described, but no example of it is shown",
            "if it has none, add `Content-Length: 0`",
        )


def _leaves_request(block: Prose) -> bool:
    if not block.is_heading:
        return False
    return is_about_answer(block.text) or not re.search(_REQUEST_HEADING, block.text)


def _is_data(block: CodeBlock) -> bool:
    return block.language in JSON or looks_like_json(block.text)


def _is_body(
    block: CodeBlock, prose: list[Prose], has_type: bool, blocks: list[Block], index: int
) -> bool:
    if not _is_data(block) or is_about_answer(block.title):
        return False
    last = prose[-1].text if prose else ""
    if leads_to_request([last], block.title):
        return True
    if any(is_about_answer(each.text) for each in prose[-2:]):
        return False
    is_answered_later = any(
        is_about_answer(each.text if isinstance(each, Prose) else each.title)
        for each in blocks[index + 1 : index + 2]
        if isinstance(each, Prose | CodeBlock)
    )
    is_introduced = any(re.search(_BODY_INTRODUCTION, each.text) for each in prose)
    return has_type or is_introduced or (is_answered_later and not prose)


def heads_an_example(
    step: Step, following: list[Block], steps_in: Callable[[CodeBlock], list[Step]]
) -> bool:
    """Whether a bare `GET /path` is only the heading of the next request, which has its route."""
    if not step.expected.is_signature or step.expected.claims or "HTTP/" in step.source:
        return False
    for block in following:
        if isinstance(block, CodeBlock) and (others := steps_in(block)):
            return not others[0].expected.is_signature and _route(others[0]) == _route(step)
        if isinstance(block, CodeBlock) and (_is_data(block) or "HTTP/" in block.text):
            break
    return False


def take_repeats(
    step: Step, blocks: list[Block], start: int, steps_in: Callable[[CodeBlock], list[Step]]
) -> list[Step]:
    """The steps that only show `step` again: in another form's tab, or as `http -v` prints it.

    They are counted and not sent, since a write that is sent twice gets another answer. A response
    that is shown with one of them becomes that of `step`.
    """
    repeats: list[Step] = []
    index = start
    while index < min(start + _REPEAT_REACH, len(blocks)) and not step.expected.shown:
        block = blocks[index]
        if not isinstance(block, CodeBlock):
            if not _is_tab_label(block):
                break
        elif others := steps_in(block):
            if len(others) > 1 or not _repeats(others[0], step):
                break
            repeats.append(_as_repeat(others[0], step))
            # The labels go too, or they would count as text between a request and its response.
            blocks[start : index + 1] = [x for x in blocks[start:index] if isinstance(x, CodeBlock)]
            index = start - 1
        elif _is_data(block):
            break
        index += 1
    return repeats


def _is_tab_label(block: Block) -> bool:
    if not isinstance(block, Prose):
        return False
    if re.search(_ANNOUNCES_REPEAT, block.text[-200:]):
        return True
    return len(block.text) <= _LONGEST_LABEL and not is_about_answer(block.text)


def _repeats(other: Step, step: Step) -> bool:
    """Whether `other` is the same request as `step`, written in another form."""
    # A signature above a command is only its heading.
    if other.form == step.form or step.needs_response or step.problem:
        return False
    if other.form == "http" and re.search(_PRINTED_BY_A_CLIENT, other.source):
        return True
    first, second = _route(step), _route(other)
    if first is None or second is None:
        return other.form == "http" and re.search(_VERBOSE, step.source) is not None
    return first == second


def _as_repeat(other: Step, step: Step) -> Step:
    if other.expected.shown:
        step.expected.shown = other.expected.shown
    if step.expected.status is None and (status := other.expected.status) is not None:
        step.expected.claim_status(status, other.expected.status_path, other.expected.status_line)
    problem = Skipped(f"not sent again: it shows the request of line {step.line}")
    return Step(other.line, other.source, other.form, command=other.command, problem=problem)


def _route(step: Step) -> tuple[str, str] | None:
    """The method and path, as far as they can be told without the page's variables and files."""
    if step.command is None:
        return None
    arguments = list(map(_with_stand_ins, step.command.words))
    if arguments[0] == RAW:
        arguments = arguments[:3]
    is_fed = step.feeders or any(each.descriptor == 0 for each in step.command.redirects)
    around = Surroundings(
        b"{}" if is_fed else None, StandInFiles(b"{}"), (), prints_to_terminal=True
    )
    try:
        requests = CLIENTS[step.form].plan(arguments, around).requests
    except StepError:
        return None
    for _, request in requests[-1:]:
        return request.method, unquote(without_query(request.target))
    return None


def _with_stand_ins(word: Word) -> str:
    parts = [word] if isinstance(word, str) else word
    text = "".join(each if isinstance(each, str) else "0" for each in parts)
    return re.sub(r"<[\w -]+>|\{\{?[\w -]+\}+", "0", text)
