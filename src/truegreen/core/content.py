"""A response's body with its content encoding undone."""

from truegreen.core.messages import Response, header

MAX_RESPONSE_BYTES = 64 * 2**20
TOO_LARGE = f"the response is larger than the limit of {MAX_RESPONSE_BYTES >> 20} MiB"


def decoded_body(response: Response) -> bytes:
    """Raises `ValueError` for an encoding that is unknown or damaged, or past the size limit."""
    body = response.body
    encodings = header(response.headers, "content-encoding")
    if not encodings or not body:
        return body
    for encoding in reversed(encodings.lower().replace(",", " ").split()):
        if encoding in ("gzip", "x-gzip", "deflate"):
            body = _inflate(body, encoding)
        elif encoding not in ("identity", "none"):
            raise ValueError(f"the content encoding `{encoding}` is not supported")
    return body


def readable_body(response: Response) -> bytes:
    """The decoded body, or the body as it came if it cannot be decoded."""
    try:
        return decoded_body(response)
    except ValueError:
        return response.body


def _inflate(data: bytes, encoding: str) -> bytes:
    import zlib

    # Servers send deflate both with its zlib header and without.
    has_header = encoding != "deflate" or int.from_bytes(data[:2]) % 31 == 0
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS)
    try:
        inflated = inflater.decompress(data, MAX_RESPONSE_BYTES + 1)
    except zlib.error as error:
        raise ValueError(f"the {encoding} body is damaged: {error}") from None
    if len(inflated) > MAX_RESPONSE_BYTES:
        raise ValueError(f"{TOO_LARGE} once decompressed")
    if not inflater.eof:
        raise ValueError(f"the {encoding} body is cut off")
    return inflated
