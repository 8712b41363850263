"""The body of a request, from data items, `--raw`, a file or standard input."""

import json
from collections.abc import Sequence
from functools import cache
from posixpath import basename
from typing import TYPE_CHECKING

from msgspec import Struct

from truegreen.core.messages import Headers, header_field, to_bytes, to_text
from truegreen.core.step_errors import Broken, Unsupported, quoted
from truegreen.core.step_files import Files
from truegreen.httpie.items import Item
from truegreen.httpie.nested_json import build, parse_value
from truegreen.httpie.options import Options
from truegreen.httpie.urls import form_encoded, in_order

if TYPE_CHECKING:
    from mimetypes import MimeTypes

# The real programs draw one at random. A fixed one keeps reports the same from run to run.
BOUNDARY = "5f1d3c0a9b7e4d2f8a6c1e0b7d9f3a24"
_JSON_HEADERS = [("Accept", "application/json, */*;q=0.5"), ("Content-Type", "application/json")]
_FORM_TYPE = "application/x-www-form-urlencoded"
_HEADER_ESCAPES = {ord("\n"): "%0A", ord("\r"): "%0D", ord('"'): "%22"}


class Body(Struct, gc=False):
    content: bytes | None
    # The headers that go with it, unless the command sets them.
    headers: Headers = []
    # Set for a multipart body, whose `Content-Type` has to name it.
    boundary: str | None = None


def read_body(options: Options, items: Sequence[Item], stdin: bytes | None, files: Files) -> Body:
    """`items` are the data items. `stdin` is `None` unless something is piped in."""
    kind = options.values.get("body-type")
    is_form = kind in ("form", "multipart")
    uploads = [item for item in items if item.is_upload]
    given = [] if stdin is None else [stdin]
    if "raw" in options:
        given.append(to_bytes(options.values["raw"]))
    headers = _implied_headers(options, bool(items or any(given) or stdin is not None))
    if uploads and not is_form:
        headers = headers[-1:] if options.is_xh else headers
        given += [_whole_file(upload, files, headers) for upload in uploads]
        items = [item for item in items if not item.is_upload]
    if len(given) + bool(items) > 1:
        raise Broken(
            f"`{options.program}` takes a body from only one of: standard input, `--raw`, "
            "`@file` and data items"
        )
    if given and kind == "multipart":
        raise Unsupported("`--multipart` with a body that is already written is not replayed")
    if given:
        return Body(given[0], headers)
    if kind == "multipart" or (is_form and uploads):
        return _multipart(options, items, files)
    if is_form:
        fields = [(item.key, _form_value(item, options, files)) for item in items]
        return Body(to_bytes(form_encoded(fields, options.is_xh)) or None, headers)
    return Body(_json(items, files, options.is_xh) if items else None, headers)


def _implied_headers(options: Options, has_data: bool) -> Headers:
    kind = options.values.get("body-type")
    if kind == "form":
        return [("Content-Type", _FORM_TYPE if options.is_xh else f"{_FORM_TYPE}; charset=utf-8")]
    has_data = has_data or (options.is_xh and "raw" in options)
    return list(_JSON_HEADERS) if has_data or kind == "json" else []


def _whole_file(upload: Item, files: Files, headers: Headers) -> bytes:
    """`@file` is the whole body. Its name gives the `Content-Type`, which is put in `headers`."""
    if upload.key:
        fix = "add `--form`, or write `=@` to put the file's text in a JSON field"
        raise Broken(f"{quoted(upload.written)} uploads a file, which needs a form", fix)
    name, _, _ = upload.value.partition(";type=")
    if media_type := _media_types().guess_type(name, strict=False)[0]:
        headers.append(("Content-Type", media_type))
    return files.read(name)


@cache
def _media_types() -> "MimeTypes":
    """Python's own table, without the machine's, so that a request is the same everywhere."""
    from mimetypes import MimeTypes

    return MimeTypes()


def _json(items: Sequence[Item], files: Files, is_xh: bool) -> bytes:
    def value(item: Item) -> object:
        text = item.text(files)
        return parse_value(text, item.written) if item.is_json else text

    document = build([(item.key, value(item)) for item in items], is_xh)
    try:
        if is_xh:
            return to_bytes(json.dumps(document, ensure_ascii=False, separators=(",", ":")))
        return json.dumps(document).encode()
    except RecursionError:
        raise Unsupported("the JSON body is nested too deeply") from None


def _form_value(item: Item, options: Options, files: Files) -> str:
    text = item.text(files)
    if not item.is_json:
        return text
    value = parse_value(text, item.written)
    if options.is_xh or not isinstance(value, str | int | float):
        raise Broken(f"a form cannot hold the JSON value of {quoted(item.written)}")
    return str(value)


def _multipart(options: Options, items: Sequence[Item], files: Files) -> Body:
    boundary = options.values.get("boundary") or BOUNDARY
    parts = []
    for item in items:
        head = f'Content-Disposition: form-data; name="{item.key.translate(_HEADER_ESCAPES)}"'
        if item.is_upload:
            parts.append((item.key, head + _file_part(item, files, options.is_xh)))
        elif (value := _form_value(item, options, files)) is not None and not item.is_json:
            # HTTPie checks a `:=` field and then leaves it out of a multipart body.
            parts.append((item.key, f"{head}\r\n\r\n{value}"))
    text = "".join(f"--{boundary}\r\n{part}\r\n" for _, part in in_order(parts, options.is_xh))
    content_type = header_field("Content-Type", f"multipart/form-data; boundary={boundary}")
    end = "" if options.is_xh and not parts else f"--{boundary}--\r\n"
    return Body(to_bytes(text + end), [content_type], boundary)


def _file_part(upload: Item, files: Files, is_xh: bool) -> str:
    name, _, stated = upload.value.partition(";type=")
    media_type = stated if stated or is_xh else _media_types().guess_type(name, strict=False)[0]
    head = f'; filename="{basename(name).translate(_HEADER_ESCAPES)}"'
    if media_type:
        head += f"\r\nContent-Type: {media_type}"
    return f"{head}\r\n\r\n{to_text(files.read(name))}"
