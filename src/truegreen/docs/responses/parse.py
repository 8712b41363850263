"""Parsing the lines of a page that show a response: status lines, headers and a body."""

import re
from http import HTTPStatus
from typing import Any

import msgspec
from msgspec import Struct

from truegreen.core.patterns import lazy_pattern
from truegreen.docs.responses.loose_json import read_values

STATUS_LINE = r"[ \t]*(?:< )?(?:HTTP(?:/[\d.]+)?|Status:) +(\d{3})\b"
_PHRASES = "|".join(sorted({status.phrase.split()[0] for status in HTTPStatus}))
# A whole line such as `201 Created`.
BARE_STATUS = lazy_pattern(
    rf"(?i)[ \t]*+(?:[-=]+>|→)?[ \t]*([1-5]\d\d) (?:{_PHRASES})\b[A-Za-z -]*"
)
_HEADER_LINE = r"[ \t]*(?:< )?([!#$%&'*+.^_`|~\w-]+):[ \t]*(.*?)\s*"
_PROGRESS_METER = r" *% Total +% Received| +Dload +Upload|[\d.kMG ]{20,}[\d:-]{7,8} "
_VERBOSE = r"[*><](?: |$)|[{}] \[(?:\d+ bytes data|data not shown)\]|Note: |\* "
_LEFT_OUT = r"[\s<\[(]*(?:\.{3,}|…)[\s\])]*"
# A brace too many at the start is a slip in JSON, and no template.
_LIKE_JSON = r'\s*(?:\[\s*|\{\s+(?=\{\s*"))*(?:\{\s*(?:["}]|\.\.\.|…|//)|(?<=[\[\s])")'
# Text with no more brackets than this cannot be nested too deeply for the fast parser.
_FEW_BRACKETS = 100


class ShownHeader(Struct, gc=False):
    line: int
    name: str
    value: str


class Head(Struct, gc=False):
    """A status line and its headers."""

    line: int
    status: int
    headers: list[ShownHeader] = []


class Shown(Struct, gc=False):
    """A response as a page shows it.

    Line `n` of `body` is the end of line `line + n` of the file `path`, which `--update` relies on.
    """

    line: int
    body: str = ""
    # The body's JSON values; `None` where it is text.
    values: list[Any] | None = None
    # Several if the page shows a redirect being followed. The final one is last.
    heads: list[Head] = []
    # Why the body is not the JSON that it is said to be, and the line of the fault.
    problem: tuple[str, int] | None = None
    # The line of any text after the JSON, which is not part of it.
    rest: int | None = None
    # The file that holds the text. It differs from the command's if either was included.
    path: str = ""

    def take_body(self, other: "Shown") -> None:
        """Take over the body of `other`, for a page that shows headers and body in two blocks."""
        self.line, self.body, self.values = other.line, other.body, other.values
        self.problem, self.rest = other.problem, other.rest

    @property
    def written(self) -> str:
        """All that it claims as one text, for the ledger's fingerprints."""
        heads = [(each.status, [(h.name, h.value) for h in each.headers]) for each in self.heads]
        return f"{heads} {self.body}"


def starts_with_head(lines: list[str]) -> bool:
    """Whether the lines start with a status line, after any `...` and what `curl -v` prints."""
    for line in lines:
        if re.match(STATUS_LINE, line):
            return True
        if line.strip() and not re.match(f"{_VERBOSE}|{_PROGRESS_METER}|{_LEFT_OUT}$", line):
            return False
    return False


def is_connection_log(text: str) -> bool:
    """Whether text is what `curl -v` says about its connection and request, with no response."""
    is_log = re.search(r"(?m)^(?:\* +(?:Connected|Trying|Added|About to) ?|> [A-Z]+ /)", text)
    return bool(is_log and re.match(rf"\s*(?:{_VERBOSE})", text))


def is_json_scalar(text: str) -> bool:
    return re.fullmatch(r'\s*(?:"[^\n]*"|-?[\d.]+|true|false|null)\s*', text) is not None


def looks_like_json(text: str) -> bool:
    """Whether text is meant as a JSON object or array, unlike `[INFO] ready` or `{{ name }}`."""
    start = text.lstrip()[:1]
    if start not in ("{", "["):
        return False
    if text.startswith('{"') or re.match(_LIKE_JSON, text):
        return True
    return read_values(text)[1] is None


def read_shown(lines: list[str], line: int, is_json: bool = False) -> list[Shown]:
    """The responses in `lines`, of which the first is line `line` of the page.

    A new one starts at each status line, except after a redirect. `is_json` is whether the block
    says that it holds JSON.
    """
    if lines[0][:1] in ("{", "[") and lines[0][1:3] != " [":
        return [_with_body(Shown(line), "\n".join(lines), is_json)]
    lines = _without_noise(lines)
    responses: list[Shown] = []
    index = _skip_blanks(lines, 0)
    if starts_with_head(lines):
        index = next(n for n, each in enumerate(lines) if re.match(STATUS_LINE, each))
    while index < len(lines) or not responses:
        heads, index = _read_heads(lines, index, line)
        starts = (n for n in range(index, len(lines)) if re.match(STATUS_LINE, lines[n]))
        end = next(starts, len(lines)) if heads else len(lines)
        shown = Shown(line + index, heads=heads)
        body = "\n".join(lines[index:end])
        responses.append(_with_body(shown, body, _says_json(heads[-1], body) if heads else is_json))
        index = end
    return responses


def read_after_bare_status(lines: list[str], line: int) -> list[Shown] | None:
    """A response that starts with a line such as `201 Created`, or `None`.

    Only headers and JSON may follow, since the text of an error page can start the same way.
    """
    if not (status := BARE_STATUS.fullmatch(lines[0])):
        return None
    responses = read_shown([f"HTTP {status[1]}", *lines[1:]], line)
    return None if responses[0].body and responses[0].values is None else responses


def split_values(shown: Shown) -> list[Shown]:
    """Each JSON value as a response of its own."""
    body = shown.body
    parts = []
    line, counted = shown.line, 0
    for member in read_values(body)[0].members:
        line += body.count("\n", counted, member.start)
        counted = member.start
        line_end = body.find("\n", member.node.end)
        text = body[member.start : len(body) if line_end < 0 else line_end]
        parts.append(Shown(line, text, [member.node.value], path=shown.path))
    return parts


def _without_noise(lines: list[str]) -> list[str]:
    """Blank out curl's progress meter and `-v` lines, so that the others keep their numbers."""
    if not starts_with_head(lines) or not any(line.startswith("< HTTP/") for line in lines):
        return ["" if re.match(_PROGRESS_METER, line) else line for line in lines]
    return [
        ""
        if not line.startswith("< ") and re.match(f"{_VERBOSE}|{_PROGRESS_METER}", line)
        else re.sub(r"(?<=\S)\* (?:Connection #|Closing connection).*|^<\s*$", "", line)
        for line in lines
    ]


def _read_heads(lines: list[str], index: int, line: int) -> tuple[list[Head], int]:
    heads: list[Head] = []
    while index < len(lines) and (status := re.match(STATUS_LINE, lines[index])):
        if heads and not 300 <= heads[-1].status < 400:
            break
        head = Head(line + index, int(status[1]))
        index = _skip_blanks(lines, _read_headers(lines, index + 1, head, line))
        if head.status >= 200 or head.status == 101:
            heads.append(head)
    return heads, index


def _read_headers(lines: list[str], index: int, head: Head, line: int) -> int:
    while index < len(lines):
        if header := re.fullmatch(_HEADER_LINE, lines[index]):
            head.headers.append(ShownHeader(line + index, header[1], header[2]))
        elif not re.fullmatch(_LEFT_OUT, lines[index]):
            break
        index += 1
    return index


def _says_json(head: Head, body: str) -> bool:
    """Whether a body in brackets has a JSON content type. Other text may be a remark."""
    types = (each.value for each in head.headers if each.name.lower() == "content-type")
    return body.lstrip()[:1] in ("{", "[") and "json" in next(types, "")


def _skip_blanks(lines: list[str], index: int) -> int:
    while index < len(lines) and not lines[index].strip():
        index += 1
    return index


def _with_body(shown: Shown, text: str, is_json: bool) -> Shown:
    shown.body = text.rstrip("\n")
    if not shown.body or not (is_json or looks_like_json(text)):
        return shown
    try:
        if text.count("{") + text.count("[") <= _FEW_BRACKETS and '.."' not in text:
            shown.values = [msgspec.json.decode(text)]
            return shown
    except (msgspec.DecodeError, UnicodeError):
        pass
    root, error = read_values(shown.body)
    shown.values = root.value
    if error:
        line = shown.line + text.count("\n", 0, error.offset)
        is_prose = (
            re.fullmatch(r"\s*\n\s*", text[root.members[-1].node.end : error.offset])
            if root.members
            else None
        )
        if is_prose and not is_json and text[error.offset : error.offset + 1].isalpha():
            shown.rest = line
        else:
            shown.problem = str(error), line
    return shown
