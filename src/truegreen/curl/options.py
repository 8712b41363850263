"""The options of one command, checked and gathered. `--next` starts a new set."""

from collections.abc import Sequence

from msgspec import Struct

from truegreen.core.wording import clipped, nearest
from truegreen.curl.arguments import EXPANDED, LACKS_VALUE, UNKNOWN, split
from truegreen.curl.catalogue import NAMES, ONLY_PRINTING, REFUSALS
from truegreen.curl.errors import Broken, Unsupported

# Options that add up, by the list that they add to. For any other, the last one given holds.
_LISTS = {
    "url": "url",
    "header": "header",
    "cookie": "cookie",
    "url-query": "url-query",
    "upload-file": "upload-file",
    **dict.fromkeys(
        ("data", "data-ascii", "data-binary", "data-raw", "data-urlencode", "json"), "data"
    ),
    **dict.fromkeys(("form", "form-string"), "form"),
    **dict.fromkeys(("output", "out-null", "remote-name"), "output"),
}
# The flags that a flag also sets (True) or clears (False) when it is switched on.
_SIDE_EFFECTS = {
    "include": {"show-headers": True},
    "head": {"show-headers": True},
    "fail": {"fail-with-body": False},
    "fail-with-body": {"fail": False},
    "location": {"follow": False},
    "location-trusted": {"location": True, "follow": False},
    "follow": {"location": False},
}
_GLOBAL_FLAGS = ("silent", "show-error", "verbose", "fail-early")
_SECONDS = ("max-time", "connect-timeout", "expect100-timeout", "retry-delay", "retry-max-time")
_COUNTS = ("max-redirs", "retry", "keepalive-time", "parallel-max", "speed-limit", "speed-time")
_NEVER_BLANK = (
    *("cookie-jar", "dump-header", "oauth2-bearer", "output-dir", "range", "request-target"),
    *("proto-default", "output", "request", "url"),
)
_CHECKED = frozenset(
    [UNKNOWN, LACKS_VALUE, EXPANDED, *REFUSALS, *ONLY_PRINTING, *_SECONDS, *_COUNTS, "next"]
)


class Options(Struct, gc=False):
    flags: set[str] = set()
    values: dict[str, str] = {}
    # Each item is the option's own name and its value.
    lists: dict[str, list[tuple[str, str]]] = {}

    def all(self, name: str) -> list[str]:
        return [value for _, value in self.lists[name]] if name in self.lists else []


def read_options(words: Sequence[str]) -> list[Options]:
    """Empty for a command that only prints curl's version or help."""
    options = Options()
    sets = [options]
    for name, value in split(words):
        if name in _CHECKED or value == "":
            if name in ONLY_PRINTING and value:
                return []
            _check(name, value)
            if name == "next":
                sets.append(options := Options())
        if name in _LISTS:
            options.lists.setdefault(_LISTS[name], []).append(_item(name, value))
        elif isinstance(value, str):
            options.values[name] = value
        else:
            _switch(options.flags, name, value)
    if len(sets) > 1:
        for each in sets:
            each.flags.update(flag for flag in _GLOBAL_FLAGS for o in sets if flag in o.flags)
    return sets


def _item(name: str, value: str | bool) -> tuple[str, str]:
    if isinstance(value, str):
        return name, value
    if not value:
        raise Unsupported(f"`--no-{name}` is not replayed")
    return name, ""


def _switch(flags: set[str], name: str, on: bool) -> None:
    (flags.add if on else flags.discard)(name)
    if name in _SIDE_EFFECTS:
        for other, follows in _SIDE_EFFECTS[name].items():
            (flags.add if on and follows else flags.discard)(other)


def _check(name: str, value: str | bool) -> None:
    if name == UNKNOWN:
        raise _unknown(str(value))
    if name == LACKS_VALUE:
        raise Broken(f"the option `{value}` lacks its value")
    if name == EXPANDED:
        raise Unsupported("an `--expand-` option uses curl's own variables, which is not replayed")
    # An empty `--proxy` turns a proxy off. `--no-clobber` is the one that acts when it is off.
    if name in REFUSALS and bool(value) != (name == "clobber"):
        spelled = name if value else f"no-{name}"
        raise Unsupported(f"`--{spelled}` {REFUSALS[name]}, which is not replayed")
    if value == "" and name in _NEVER_BLANK:
        raise Broken("curl refuses an empty " + ("URL" if name == "url" else f"`--{name}`"))
    if (name in _SECONDS or name in _COUNTS) and not _is_number(name, str(value)):
        raise Broken(f"`--{name}` takes a number, not `{clipped(str(value), 40)}`")


def _is_number(name: str, value: str) -> bool:
    if name == "max-redirs" and value == "-1":
        return True
    parts = value.split(".", 1) if name in _SECONDS else [value]
    return value.isascii() and all(part.isdigit() and len(part) < 16 for part in parts)


def _unknown(word: str) -> Broken:
    name = word.partition("=")[0][:60]
    fix = f"did you mean `--{nearest(name[2:], sorted(NAMES))}`?" if name[:2] == "--" else None
    return Broken(f"curl has no option `{name}`", fix)
