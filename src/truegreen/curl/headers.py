"""`-H` lines, and the configured defaults that stand in for them."""

from collections.abc import Sequence
from functools import lru_cache

from truegreen.core.messages import header_field, is_token, to_text
from truegreen.core.step_errors import Broken, quoted
from truegreen.core.step_files import Inputs
from truegreen.curl.options import Options

# The name in lower case, which curl then adds no header of; and what is sent, if anything.
Line = tuple[str, tuple[str, str] | None]

_JSON_LINES = ("Content-Type: application/json", "Accept: application/json")
# The options by which a command sets a header without naming it.
_SET_BY = {
    "accept-encoding": ("compressed",),
    "authorization": ("user", "oauth2-bearer"),
    "content-type": ("form",),
    "cookie": ("cookie",),
    "range": ("range",),
    "referer": ("referer",),
    "user-agent": ("user-agent",),
}


def header_lines(options: Options, inputs: Inputs) -> list[Line]:
    lines: list[Line] = []
    for _, text in options.lists.get("header", ()):
        if text[:1] == "@":
            lines += map(_line, _lines_of_file(inputs.read(text[1:])))
        else:
            lines.append(_line(text))
    for option, _ in options.lists.get("data", ()):
        if option == "json":
            named = dict(lines)
            return lines + [line for line in map(_line, _JSON_LINES) if line[0] not in named]
    return lines


def default_lines(
    defaults: Sequence[str], own: list[Line], options: Options, has_login: bool
) -> list[Line]:
    """The defaults for headers that the command neither sets nor removes."""
    taken = {name for name, _ in own}
    if has_login:
        taken.add("authorization")
    given = {*options.flags, *options.values, *options.lists}
    return [
        line
        for line in map(_line, defaults)
        if line[0] not in taken and given.isdisjoint(_SET_BY.get(line[0], ()))
    ]


def _lines_of_file(content: bytes) -> list[str]:
    lines = (line.removesuffix("\r") for line in to_text(content).split("\n"))
    return [line for line in lines if line.lstrip(" \t")[:1] not in ("", "#")]


@lru_cache(maxsize=256)
def _line(text: str) -> Line:
    """`Name: value` sends, `Name;` sends it empty, and `Name:` only stops curl's own."""
    name, colon, value = text.partition(":")
    key = name.partition(";")[0].lower() if colon or ";" in name else ""
    if not colon and key and name.find(";") == len(name) - 1:
        name = name[:-1].strip(" \t")
    elif not name or not value.strip(" \t"):
        return key, None
    if not is_token(name):
        raise Broken(f"{quoted(name)} is not a header name that HTTP allows")
    return key, header_field(name, value)
