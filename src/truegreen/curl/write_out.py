"""`-w`: text about a finished transfer (src/tool_writeout.c)."""

import re
from collections.abc import Callable

from truegreen.core.message_text import response_head
from truegreen.core.messages import header, to_bytes
from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import StepError, Unsupported
from truegreen.curl.outcomes import Outcome
from truegreen.curl.redirects import resolved

_PIECE = lazy_pattern(
    r"%(?P<kind>header|output|time|)\{(?P<name>[^}]{0,256})\}|%%|\\[rnt]|[%\\].|[^%\\]+|.",
    re.DOTALL,
)
_ESCAPES = {"%%": "%", r"\r": "\r", r"\n": "\n", r"\t": "\t"}
_SWITCHES = ("stdout", "stderr", "onerror")


def _redirect_url(outcome: Outcome) -> str:
    try:
        return str(resolved(outcome.url, outcome.location)) if outcome.location else ""
    except StepError:
        return outcome.location or ""


_VARIABLES: dict[str, Callable[[Outcome], object]] = {
    "content_type": lambda o: header(o.response.headers[::-1], "content-type") or "",
    "errormsg": lambda o: o.error or "",
    "exitcode": lambda o: o.exit_code,
    "http_code": lambda o: o.response.status,
    "http_version": lambda o: "1.1",
    "method": lambda o: o.request.method,
    "num_headers": lambda o: len(o.response.headers),
    "num_redirects": lambda o: len(o.exchanges) - 1,
    "redirect_url": _redirect_url,
    "response_code": lambda o: o.response.status,
    "scheme": lambda o: o.url.origin.scheme,
    "size_download": lambda o: len(o.response.body) if o.body is not None else 0,
    "size_header": lambda o: sum(len(response_head(each)) for _, each in o.exchanges),
    "size_upload": lambda o: len(o.request.body or b""),
    "speed_download": lambda o: int(len(o.response.body) / (o.seconds or 1)),
    "url_effective": lambda o: o.url,
    # A replay has no handshake of its own to time, so all of the time is spent waiting.
    **dict.fromkeys(("time_starttransfer", "time_total"), lambda o: f"{o.seconds:.6f}"),
    **dict.fromkeys(
        ("time_namelookup", "time_connect", "time_appconnect", "time_pretransfer", "time_redirect"),
        lambda o: "0.000000",
    ),
}


def check_format(text: str) -> None:
    for piece in _PIECE.finditer(text):
        kind, name = piece["kind"], piece["name"]
        is_header = kind == "header" and ":" not in name
        is_variable = kind == "" and (name in _VARIABLES or name in _SWITCHES)
        if piece[0] == "%{" or (kind is not None and not is_header and not is_variable):
            raise Unsupported(f"`{piece[0]}` in `--write-out` is not replayed")


def written_out(text: str, outcome: Outcome) -> tuple[bytes, bytes]:
    """What goes to standard output, and to standard error."""
    streams: dict[str, list[str]] = {"stdout": [], "stderr": []}
    stream = streams["stdout"]
    for piece in _PIECE.finditer(text):
        name = piece["name"]
        if name is None:
            stream.append(_ESCAPES.get(piece[0], piece[0]))
        elif piece["kind"]:
            stream.append(header(outcome.response.headers, name.lower()) or "")
        elif name in _VARIABLES:
            stream.append(str(_VARIABLES[name](outcome)))
        elif name in streams:
            stream = streams[name]
        elif not outcome.exit_code:
            break
    return to_bytes("".join(streams["stdout"])), to_bytes("".join(streams["stderr"]))
