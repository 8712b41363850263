"""`-F`: its little language (src/tool_formparse.c) and the multipart body (lib/mime.c)."""

import os
import re

from msgspec import Struct

from truegreen.core.messages import to_bytes
from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import Broken, Unsupported, quoted
from truegreen.core.step_files import Inputs
from truegreen.curl.bodies import Body

# All that curl knows; it does not ask the system.
_TYPES = {
    ".gif": "image/gif",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".htm": "text/html",
    ".html": "text/html",
    ".pdf": "application/pdf",
    ".xml": "application/xml",
}
_PERCENT_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
_BACKSLASH_ESCAPES = str.maketrans({'"': '\\"', "\\": "\\\\"})
_QUOTED = lazy_pattern(r'"((?>\\[\\"]|[^"])*+)"')
_ATTRIBUTE = lazy_pattern(r";[ \t]*(?:(type|filename|headers|encoder)=)?", re.IGNORECASE | re.ASCII)
_MEDIA_TYPE = lazy_pattern(r'[ \t]*([^()<>@,;:\\"\[\]?=\r\n ]*)')


class _Part(Struct):
    name: str = ""
    content: bytes = b""
    type: str | None = None
    filename: str | None = None
    headers: list[str] = []
    # The type to fall back on, which goes by the file that was read.
    file_type: str | None = None
    # Several files under one name are a multipart of their own.
    parts: "list[_Part]" = []


def form_body(
    items: list[tuple[str, str]], inputs: Inputs, content_type: str, backslashes: bool
) -> Body:
    parts = [_part(option, value, inputs) for option, value in items]
    escapes = _BACKSLASH_ESCAPES if backslashes else _PERCENT_ESCAPES
    content, full_type = _multipart(parts, content_type, escapes)
    return Body("form", content, full_type)


def _part(option: str, field: str, inputs: Inputs) -> _Part:
    name, equals, value = field.partition("=")
    if not equals:
        raise Broken(f"curl refuses the form field {quoted(field)}, which has no `=`")
    if option == "form-string":
        return _Part(name, to_bytes(value))
    if value[:1] == "(" or field == "=)":
        raise Unsupported("a form value that starts with `(` opens a nested form, not replayed")
    if value[:1] == "@":
        part = _files(_Field(value, ";,"), inputs)
    elif value[:1] == "<":
        file, part = _Field(value, ";").next_part()
        part.content, part.filename = inputs.read(file), None
        if _type_of(file) != "text/plain":
            part.file_type = _type_of(file)
    else:
        text, part = _Field("=" + value, ";").next_part()
        part.content = to_bytes(text)
    part.name = name
    return part


def _files(field: "_Field", inputs: Inputs) -> _Part:
    parts: list[_Part] = []
    while not parts or field.is_at(","):
        file, part = field.next_part()
        part.content = inputs.read(file)
        if part.filename is None:
            part.filename = file.rpartition("/")[2]
        if file != "-":
            part.file_type = _type_of(file) or "application/octet-stream"
        parts.append(part)
    return parts[0] if len(parts) == 1 else _Part(parts=parts)


class _Field:
    """A cursor over `@file;type=a/b,file2`."""

    def __init__(self, text: str, separators: str) -> None:
        self._text = text
        self._at = 0
        self._unseparated = re.compile(f"[^{separators}]*")

    def is_at(self, character: str) -> bool:
        return self._text.startswith(character, self._at)

    def next_part(self) -> tuple[str, _Part]:
        """Step over one mark, then read a word and its attributes."""
        self._at += 1
        word, part = self._word(), _Part()
        type_start = type_span = None
        while found := _ATTRIBUTE.match(self._text, self._at):
            attribute = (found[1] or "").lower()
            self._at = found.end()
            if type_start is not None and attribute in ("", "type"):
                # A parameter of the type, such as its charset.
                type_end = self._at + len(self._take(self._unseparated)[0].rstrip(" \t"))
            elif attribute == "type":
                type_start, type_end = self._take(_MEDIA_TYPE).span(1)
            else:
                type_start = None
                self._set(part, attribute)
            if type_start is not None:
                type_span = slice(type_start, type_end)
        part.type = self._text[type_span] if type_span else None
        return word, part

    def _set(self, part: _Part, attribute: str) -> None:
        if attribute == "encoder" or (attribute == "headers" and any(map(self.is_at, "@<"))):
            raise Unsupported(f"this use of `;{attribute}=` in a form field is not replayed")
        word = self._word()
        if attribute == "filename":
            part.filename = word
        elif attribute == "headers":
            part.headers.append(word)

    def _word(self) -> str:
        while self.is_at(" ") or self.is_at("\t"):
            self._at += 1
        quoted = _QUOTED.match(self._text, self._at)
        if not quoted:
            return self._take(self._unseparated)[0].rstrip(" \t")
        self._at = quoted.end()
        self._take(self._unseparated)
        return re.sub(r'\\([\\"])', r"\1", quoted[1])

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = pattern.match(self._text, self._at)
        assert found, "these patterns match the empty string"
        self._at = found.end()
        return found


def _type_of(name: str | None) -> str | None:
    _, dot, extension = (name or "").rpartition(".")
    return _TYPES.get(dot + extension.lower())


def _multipart(parts: list[_Part], media_type: str, escapes: dict[int, str]) -> tuple[bytes, str]:
    boundary = "-" * 24 + os.urandom(11).hex()
    is_form = re.match(r"(?i)multipart/form-data(?:[;\s]|$)", media_type)
    disposition = "form-data" if is_form else None
    delimiter = f"--{boundary}".encode()
    written = [b"%b\r\n%b\r\n" % (delimiter, _written(p, disposition, escapes)) for p in parts]
    return b"".join([*written, delimiter, b"--\r\n"]), f"{media_type}; boundary={boundary}"


def _written(part: _Part, disposition: str | None, escapes: dict[int, str]) -> bytes:
    own = {line.partition(":")[0].lower(): line for line in reversed(part.headers) if ":" in line}
    content, media_type = part.content, part.type
    if media_type is None and "content-type" in own:
        media_type = own["content-type"].partition(":")[2].lstrip(" ")
    if part.parts:
        content, media_type = _multipart(part.parts, "multipart/mixed", escapes)
    elif media_type is None:
        media_type = _type_of(part.filename) or part.file_type
    lines = []
    labels = {"name": part.name or None, "filename": part.filename}
    written = "".join(
        f'; {key}="{text.translate(escapes)}"' for key, text in labels.items() if text is not None
    )
    if "content-disposition" not in own and (disposition or written):
        lines.append(f"Content-Disposition: {disposition or 'attachment'}{written}")
    if media_type is not None:
        lines.append(f"Content-Type: {media_type}")
    lines += [line for line in part.headers if not line.lower().startswith("content-type:")]
    return to_bytes("".join(f"{line}\r\n" for line in lines)) + b"\r\n" + content
