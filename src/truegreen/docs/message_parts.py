"""Taking apart a request's target, a content type and the config's header lines."""

from collections.abc import Iterable

from truegreen.core.messages import Headers, header


def without_query(target: str) -> str:
    return target.partition("?")[0]


def media_type_of(headers: Headers) -> str:
    """The `Content-Type` in lower case and without its parameters. Empty if there is none."""
    return (header(headers, "content-type") or "").partition(";")[0].strip().lower()


def parse_header_lines(lines: Iterable[str]) -> Headers:
    """The name and value of each `Name: value` line."""
    parts = (line.partition(":") for line in lines)
    return [(name.strip(), value.strip()) for name, _, value in parts]
