"""Parse HTTP requests as docs write them, which is looser than RFC 9112.

The version and `Host` may be missing, a query may go on over several lines, and a JSON body may
stand right under the request line, as in Kibana's console. A block may hold several requests,
comments, and the response to each.
"""

import re
from collections.abc import Sequence

from msgspec import Struct

from truegreen.core.messages import Headers, header
from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import StepError, Unsupported, quoted
from truegreen.docs.claim_patterns import STATUS_CLAIM
from truegreen.docs.responses.parse import BARE_STATUS, STATUS_LINE

METHODS = (
    "GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|QUERY|COPY|MOVE|PURGE|SEARCH|REPORT|PROPFIND"
    "|PROPPATCH|MKCOL|LOCK|UNLOCK"
)
TAKE_A_BODY = ("POST", "PUT", "PATCH", "QUERY")
# The lines of a multipart body that may come before its first boundary.
_LONGEST_PREAMBLE = 50

_REQUEST_LINE = lazy_pattern(rf"[ \t]*({METHODS})[ \t\xa0]+(\S.*)")
_VERSION = lazy_pattern(r"(?:^|[ \t\xa0])HTTP/[123](?:\.[01])?(?!\S)")
# A placeholder may have spaces in it: `<your id>`, `{{ host }}`.
_TARGET = lazy_pattern(r"(?><[\w -]{1,60}>|\{[\w {-]{1,60}\}|\S)++")
_ADDRESS = lazy_pattern(r"""[/{<$]|https?://|localhost[:/]|[A-Z][A-Z_]+/""")
# Kibana's console leaves out the first slash: `GET _search`, `PUT books/_doc/1`.
_CONSOLE_PATH = lazy_pattern(r"(?:_[a-z]|%3C|[\w.*,%-]+(?::\d+)?[/?])\S*")
_BARE_NAME = lazy_pattern(r"[a-z.][\w.*,%-]*")
_HEADER = lazy_pattern(r"([A-Za-z][\w.-]*)[ \t]?:(?!//)(.*)")
_COMMENT = lazy_pattern(r"[ \t]*(?:#|//)")
_TRAILING_COMMENT = lazy_pattern(r"[ \t](?:#|//)(?=[ \t#>-]|$)|[ \t]<\d>")
_CLAIM = lazy_pattern(rf"(?:^|[ \t]){STATUS_CLAIM}")
_ELISION = lazy_pattern(r"[\s<\[(]*+(?:\.{3,}|…)[\s\])>]*")
_DEFINITION = lazy_pattern(r"@([A-Za-z_][\w-]*)[ \t]*=(.*)")
_RESPONSE_LABEL = lazy_pattern(
    r"(?i)[ \t#/*-]*+(?:(?:example|sample) )?(?:response|returns)[ \t:*-]*"
)
_REQUEST_LABEL = lazy_pattern(r"(?i)[ \t*-]*+(?:(?:example|sample) )?request[ \t:*-]*")


class WrittenRequest(Struct, gc=False):
    """One request as a block writes it, in `lines[start:end]`. Lines count from 0."""

    start: int
    end: int
    method: str
    target: str
    headers: Headers = []
    body: str | None = None
    # Words that follow the target, as in a table of routes or in a log.
    remark: str = ""
    # A status in a `# -> 200` comment or on a `200 OK` line, and that line.
    status: tuple[int, int] | None = None
    # The first line of a response in the same block, and the line after its last.
    response: tuple[int, int] | None = None
    problem: StepError | None = None

    @property
    def is_bare(self) -> bool:
        """Whether there is nothing after the request line."""
        return not self.headers and self.body is None


class Definition(Struct, gc=False):
    """`@name = value`, which `.http` files use for `{{name}}`."""

    line: int
    name: str
    value: str


def parse_requests(lines: Sequence[str]) -> list[WrittenRequest | Definition]:
    """Parse a block's requests and definitions. Empty if other text comes before the first."""
    found: list[WrittenRequest | Definition] = []
    index = 0
    while index < len(lines):
        line = lines[index]
        if request := _request_line(lines, index):
            index = _read_rest(request, lines)
            found.append(request)
            continue
        if definition := _DEFINITION.match(line):
            found.append(Definition(index, definition[1], definition[2].strip()))
        elif line.strip() and not (_COMMENT.match(line) or _REQUEST_LABEL.fullmatch(line)):
            break
        index += 1
    return found if any(isinstance(each, WrittenRequest) for each in found) else []


def _request_line(lines: Sequence[str], index: int) -> WrittenRequest | None:
    found = _REQUEST_LINE.match(lines[index])
    if not found:
        return None
    text, end = _without_comment(found[2]), index + 1
    parts = [text]
    while end < len(lines) and lines[end].lstrip()[:1] in ("?", "&") and " HTTP/" not in parts[-1]:
        parts.append(_without_comment(lines[end]))
        end += 1
    text = "".join(parts)
    if version := _VERSION.search(text):
        target, remark = text[: version.start()].strip(), text[version.end() :]
    else:
        target = "".join(_TARGET.findall(text)[:1])
        # JSON in a query may have spaces in it.
        if re.search(r"=[{\[]", target) and _open_brackets(target) > _open_brackets(text) == 0:
            target = text
        remark = text[len(target) :]
    has_json = end < len(lines) and lines[end].startswith("{")
    is_name = _BARE_NAME.fullmatch(target) and (version or has_json) and not remark
    if not (_ADDRESS.match(target) or _CONSOLE_PATH.fullmatch(target) or is_name):
        return None
    request = WrittenRequest(index, end, found[1], target, remark=remark.strip())
    if request.remark.startswith(("{", "[")) and '"' in request.remark:
        request.body, request.remark = request.remark, ""
    return request


def _open_brackets(text: str) -> int:
    return sum(map(text.count, "{[")) - sum(map(text.count, "}]"))


def _without_comment(text: str) -> str:
    comment = _TRAILING_COMMENT.search(text)
    return (text[: comment.start()] if comment else text).strip()


def _read_rest(request: WrittenRequest, lines: Sequence[str]) -> int:
    """Read the headers, the body and the response. The result is where the next request starts."""
    head_end = _read_headers(request, lines)
    stop = _next_request(request, lines, head_end)
    answer = next((n for n in range(head_end, stop) if _starts_response(lines[n])), stop)
    first, last = _trimmed(lines, head_end, answer)
    if first < last and answer == stop and _is_response(request, lines, head_end, first):
        answer = last = first
    request.end = last if first < last else head_end
    if first < last and request.remark in ("{", "["):
        request.body, request.remark = "\n".join([request.remark, *lines[first:last]]), ""
    elif first < last:
        _take_body(request, lines[first:last], follows_blank_line=first > head_end)
    for index in (*range(request.start, head_end), *range(last, answer)):
        if claim := _CLAIM.search(lines[index]):
            request.status = int(claim[1]), index
    if answer < stop:
        _take_response(request, lines, answer, stop)
    return stop


def _read_headers(request: WrittenRequest, lines: Sequence[str]) -> int:
    end = request.end
    for index in range(request.end, len(lines)):
        line = lines[index].rstrip()
        if not line or _starts_response(line) or line.startswith("###"):
            break
        if _COMMENT.match(line) or _ELISION.fullmatch(line):
            continue
        if found := _HEADER.fullmatch(line.lstrip()):
            request.headers.append((found[1], _CLAIM.split(found[2])[0].strip()))
        elif request.headers and line[0] in " \t" and line.lstrip()[0] not in "{[<":
            name, value = request.headers[-1]
            request.headers[-1] = name, f"{value} {line.strip()}"
        else:
            break
        end = index + 1
    return end


def _next_request(request: WrittenRequest, lines: Sequence[str], start: int) -> int:
    """Find the line where the next request starts.

    The parts of a batch look like requests, so the search starts after a multipart body's last
    boundary.
    """
    boundary = re.search(r'boundary="?([^";\s]+)', header(request.headers, "content-type") or "")
    if boundary and f"--{boundary[1]}" in map(str.strip, lines[start : start + _LONGEST_PREAMBLE]):
        closing = f"--{boundary[1]}--"
        ends = (n + 1 for n in range(start, len(lines)) if lines[n].strip() == closing)
        # Without its last boundary, nothing in the rest of the block is safe to send by itself.
        start = next(ends, len(lines))
    for index in range(start, len(lines)):
        if _DEFINITION.match(lines[index]) or _request_line(lines, index):
            return index
    return len(lines)


def _starts_response(line: str) -> bool:
    is_status = line.lstrip().startswith(("HTTP", "< HTTP")) and re.match(STATUS_LINE, line)
    return bool(is_status or _RESPONSE_LABEL.fullmatch(line) or BARE_STATUS.fullmatch(line))


def _trimmed(lines: Sequence[str], first: int, last: int) -> tuple[int, int]:
    """Narrow a range of lines so that it neither starts nor ends with blanks or comments."""

    def is_filler(line: str) -> bool:
        is_label = _REQUEST_LABEL.fullmatch(line)
        return not line.strip(" \t-=") or bool(_COMMENT.match(line) or is_label)

    while first < last and is_filler(lines[first]):
        first += 1
    while first < last and is_filler(lines[last - 1]):
        last -= 1
    return first, last


def _is_response(request: WrittenRequest, lines: Sequence[str], head_end: int, first: int) -> bool:
    """Whether JSON a blank line below a request such as a GET is its response, not its body."""
    if first == head_end or request.method in TAKE_A_BODY or re.search(r"(?:^|/)_", request.target):
        return False
    names = {name.lower() for name, _ in request.headers}
    return lines[first].lstrip()[:1] in "{[" and names.isdisjoint(
        ("content-type", "content-length")
    )


def _take_body(request: WrittenRequest, lines: Sequence[str], follows_blank_line: bool) -> None:
    is_data = re.match(r"\s*(?:[{\[<\"]|[\w.%\[\]-]+=|--)", lines[0])
    has_type = header(request.headers, "content-type") is not None
    is_message = request.method in TAKE_A_BODY and bool(request.headers)
    is_announced = follows_blank_line and (has_type or is_message)
    if request.body is not None or not (is_data or is_announced):
        request.problem = Unsupported(
            f"{quoted(lines[0].strip())} is neither a header nor the start of a body",
            "give a header its `:`; or put a blank line before a body, and give its `Content-Type`",
        )
    request.body = "\n".join(lines)


def _take_response(request: WrittenRequest, lines: Sequence[str], first: int, last: int) -> None:
    if _RESPONSE_LABEL.fullmatch(lines[first]):
        first, last = _trimmed(lines, first + 1, last)
    if first < last and (status := BARE_STATUS.fullmatch(lines[first])):
        request.status = int(status[1]), first
        first += 1
        while first < last and _HEADER.fullmatch(lines[first]):
            first += 1
    first, last = _trimmed(lines, first, last)
    if first < last:
        request.response = first, last


def echoed_lines(lines: Sequence[str]) -> int:
    """How many lines at the start of a command's output show its request, as `http -v` does."""
    for first in parse_requests(lines)[:1]:
        if isinstance(first, WrittenRequest) and _VERSION.search(lines[first.start]):
            return first.response[0] if first.response else len(lines)
    return 0
