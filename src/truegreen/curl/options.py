"""The options of one command, checked and gathered. `--next` starts a new set."""

from collections.abc import Sequence

from msgspec import Struct

from truegreen.core.step_errors import Broken, Unsupported, quoted
from truegreen.core.wording import nearest
from truegreen.curl.arguments import EXPANDED, LACKS_VALUE, UNKNOWN, split
from truegreen.curl.catalogue import NAMES, ONLY_PRINTING, REFUSALS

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
    # The places of the URLs that `--remote-name-all` holds for: those that come after it.
    remote_named: set[int] = set()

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
                sets.append(options := _after(options))
        if name in _LISTS:
            options.lists.setdefault(_LISTS[name], []).append(_item(name, value))
            if "remote-name-all" in options.flags:
                _name_remotely(options, name)
        elif isinstance(value, str):
            options.values[name] = value
        else:
            _switch(options.flags, name, value)
    if len(sets) > 1:
        shared = {flag for each in sets for flag in each.flags.intersection(_GLOBAL_FLAGS)}
        for each in sets:
            each.flags |= shared
    return sets


def _after(options: Options) -> Options:
    if len(options.all("output")) > len(options.all("url")):
        raise Broken("there are more outputs than URLs before `--next`, so curl stops there")
    return Options()


def _name_remotely(options: Options, name: str) -> None:
    """A URL and its `-T` share a place, and the first of the two decides."""
    other = {"url": "upload-file", "upload-file": "url"}.get(name)
    if other and (place := len(options.lists[name]) - 1) >= len(options.lists.get(other, ())):
        options.remote_named.add(place)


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
    if name == "proxy" and value in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"):
        raise Broken(f"`-x {value}` names a proxy, and not a method", f"write `-X {value}`")
    # An empty `--proxy` turns a proxy off. `--no-clobber` is the one that acts when it is off.
    if name in REFUSALS and bool(value) != (name == "clobber"):
        spelled = name if value else f"no-{name}"
        raise Unsupported(f"`--{spelled}` {REFUSALS[name]}, which is not replayed")
    if value == "" and name in _NEVER_BLANK:
        raise Broken("curl refuses an empty " + ("URL" if name == "url" else f"`--{name}`"))
    if (name in _SECONDS or name in _COUNTS) and not _is_number(name, str(value)):
        raise Broken(f"`--{name}` takes a number, not {quoted(str(value))}")


def _is_number(name: str, value: str) -> bool:
    if name == "max-redirs" and value == "-1":
        return True
    digits = leading_digits(value)
    if not 0 < len(digits) < 16:
        return False
    rest = value[len(digits) :]
    # curl overlooks a unit after a time: `-m 5s` works.
    return not rest or (name in _SECONDS and (rest[0] != "." or bool(leading_digits(rest[1:]))))


def leading_digits(text: str) -> str:
    return text[: len(text) - len(text.lstrip("0123456789"))]


def seconds(text: str) -> float:
    whole = leading_digits(text)
    fraction = leading_digits(text[len(whole) + 1 :]) if text.startswith(".", len(whole)) else ""
    return float(f"{whole}.{fraction}")


def _unknown(word: str) -> Broken:
    name = word.partition("=")[0]
    fix = f"did you mean `--{nearest(name[2:60], sorted(NAMES))}`?" if name[:2] == "--" else None
    return Broken(f"curl has no option {quoted(name)}", fix)
