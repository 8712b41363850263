"""The bodies that `-d`, `--json` and the other data options send."""

from typing import Literal
from urllib.parse import quote_plus

from msgspec import Struct

from truegreen.core.messages import to_bytes, to_text
from truegreen.core.step_files import Inputs


class Body(Struct, frozen=True, gc=False):
    kind: Literal["data", "form", "upload"]
    content: bytes
    # A form's, with its boundary.
    content_type: str = ""
    # An upload from a pipe cannot be sent a second time.
    is_piped: bool = False


def joined_data(items: list[tuple[str, str]], inputs: Inputs) -> bytes:
    pieces: list[bytes] = []
    for option, value in items:
        if pieces and option != "json":
            pieces.append(b"&")
        if piece := _piece(option, value, inputs):
            pieces.append(piece)
    return b"".join(pieces)


def joined_query(values: list[str], inputs: Inputs) -> str:
    """What `--url-query` adds. A leading `+` means that the value is encoded already."""
    return "&".join(
        value[1:] if value[:1] == "+" else to_text(_encoded(value, inputs)) for value in values
    )


def _piece(option: str, value: str, inputs: Inputs) -> bytes:
    if option == "data-urlencode":
        return _encoded(value, inputs)
    if value[:1] != "@" or option == "data-raw":
        return to_bytes(value)
    if option in ("data-binary", "json"):
        return inputs.read(value[1:])
    return inputs.read_joined(value[1:])


def _encoded(value: str, inputs: Inputs) -> bytes:
    """`content`, `name=content` or `name@file`. The name is never encoded."""
    if "=" in value:
        name, _, text = value.partition("=")
        content = to_bytes(text)
    elif "@" in value:
        name, _, file = value.partition("@")
        content = inputs.read(file)
        if not content:
            return b""
    else:
        name, content = "", to_bytes(value)
    return to_bytes(f"{name}={quote_plus(content)}" if name else quote_plus(content))
