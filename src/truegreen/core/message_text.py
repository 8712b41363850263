"""The head of a request or a response, as HTTP clients print it."""

from http import HTTPStatus

from truegreen.core.messages import Headers, Origin, Request, Response, header, to_bytes

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


def request_head(origin: Origin, request: Request, prefix: str = "") -> bytes:
    """With the headers that the transport adds."""
    headers = list(request.headers)
    if header(headers, "host") is None:
        headers.insert(0, ("Host", origin.authority))
    if request.body is not None:
        headers.append(("Content-Length", str(len(request.body))))
    return _head(f"{request.method} {request.target} HTTP/1.1", headers, prefix)


def response_head(response: Response, prefix: str = "") -> bytes:
    # An ASGI app gives no phrase; the server in front of it would.
    reason = response.reason or _PHRASES.get(response.status, "")
    return _head(f"HTTP/1.1 {response.status} {reason}", response.headers, prefix)


def _head(first: str, headers: Headers, prefix: str) -> bytes:
    lines = [first, *(f"{name}: {value}" for name, value in headers), ""]
    return to_bytes("".join(f"{prefix}{line}\r\n" for line in lines))
