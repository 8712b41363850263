"""What HTTPie prints for a request and its response."""

import json

from truegreen.core.message_text import request_head, response_head
from truegreen.core.messages import Request, Response, header
from truegreen.core.step_errors import Broken, Unsupported
from truegreen.httpie.options import Options
from truegreen.httpie.urls import Url


def printed_parts(options: Options, is_terminal: bool) -> str:
    """The letters of `--print`: `H` and `B` for the request's head and body, `h` and `b` for the
    response's. Anything but a terminal gets only the response's body by default."""
    default = "HBhb" if "verbose" in options else "hb" if _is_shown(options, is_terminal) else "b"
    parts = options.values.get("print", default)
    if not set(parts) <= set("HBhbm"):
        raise Broken("`--print` takes only the letters H, B, h, b and m")
    if "m" in parts:
        raise Unsupported("the elapsed time that `--meta` prints is not replayed")
    if options.values.get("pretty", "all") not in ("all", "colors", "format", "none"):
        raise Broken("`--pretty` takes `all`, `colors`, `format` or `none`")
    return parts


def is_formatted(options: Options, is_terminal: bool) -> bool:
    default = "all" if _is_shown(options, is_terminal) else "none"
    return options.values.get("pretty", default) in ("all", "format")


def request_text(url: Url, request: Request, parts: str) -> bytes:
    head = request_head(url.origin, request)
    return head * ("H" in parts) + ((request.body or b"") + b"\n\n") * ("B" in parts)


def response_text(response: Response, body: bytes, parts: str) -> bytes:
    return response_head(response) * ("h" in parts) + body * ("b" in parts)


def formatted(body: bytes, response: Response, options: Options) -> bytes:
    """Indent JSON. HTTPie also sorts its keys, and xh does not."""
    media_type = header(response.headers, "content-type") or ""
    if not any(word in media_type for word in ("json", "javascript", "text")):
        return body
    is_sorted = not (options.is_xh or "unsorted" in options or "sorted" in options.negated)
    try:
        text = json.dumps(json.loads(body), indent=4, sort_keys=is_sorted, ensure_ascii=False)
        return text.encode()
    except (ValueError, RecursionError):
        return body


def _is_shown(options: Options, is_terminal: bool) -> bool:
    return is_terminal and "output" not in options
