"""Split an HTTPie or xh command into its options and its positional words."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from truegreen.core.step_errors import Broken, Unsupported, quoted

PROGRAMS = ("http", "https", "xh", "xhs")

_SHORT = {
    "j": "json",
    "f": "form",
    "x": "compress",
    "s": "style",
    "p": "print",
    "h": "headers",
    "m": "meta",
    "b": "body",
    "v": "verbose",
    "P": "history-print",
    "S": "stream",
    "o": "output",
    "d": "download",
    "c": "continue",
    "q": "quiet",
    "a": "auth",
    "A": "auth-type",
    "F": "follow",
    "I": "ignore-stdin",
}
_XH_SHORT = _SHORT | {"4": "ipv4", "6": "ipv6", "V": "version"}
_TAKE_A_VALUE = frozenset(
    {"boundary", "raw", "pretty", "style", "response-charset", "response-mime", "format-options"}
    | {"print", "history-print", "output", "session", "session-read-only", "auth", "auth-type"}
    | {"proxy", "max-redirects", "max-headers", "timeout", "verify", "ssl", "ciphers", "cert"}
    | {"cert-key", "cert-key-pass", "default-scheme"}
    | {"bearer", "http-version", "resolve", "interface", "unix-socket", "generate"}
)
LONG_NAMES = _TAKE_A_VALUE | {
    *_XH_SHORT.values(),
    *("multipart", "sorted", "unsorted", "all", "ignore-netrc", "offline", "check-status"),
    *("path-as-is", "chunked", "help", "manual", "traceback", "debug", "https", "curl"),
    "curl-long",
}
_XH_ONLY = frozenset(
    {"bearer", "http-version", "resolve", "interface", "unix-socket", "generate", "https"}
    | {"curl", "curl-long", "ipv4", "ipv6"}
)
_HTTPIE_ONLY = frozenset(
    {"boundary", "max-headers", "ciphers", "cert-key-pass", "sorted", "unsorted", "path-as-is"}
    | {"chunked", "manual", "traceback"}
)
# These options share one setting, so the last of them wins.
_SETS = {
    "json": ("body-type", "json"),
    "form": ("body-type", "form"),
    "multipart": ("body-type", "multipart"),
    "headers": ("print", "h"),
    "body": ("print", "b"),
    "meta": ("print", "m"),
}
_ABOUT_THE_PROGRAM = frozenset({"help", "manual", "version", "generate"})
_NOT_REPLAYED = {
    **dict.fromkeys(("offline", "curl", "curl-long"), "only prints the request"),
    **dict.fromkeys(("proxy", "resolve", "interface", "unix-socket"), "picks its own connection"),
    **dict.fromkeys(("cert", "cert-key"), "needs a client certificate"),
    "continue": "resumes an earlier download",
}


class Options(Struct, gc=False):
    program: str
    positionals: list[str] = []
    # By long name. A flag's value is empty.
    values: dict[str, str] = {}
    # How often each option is given, for `-vv` and `-xx`.
    counts: dict[str, int] = {}
    # The options that a `--no-OPTION` resets.
    negated: set[str] = set()

    @property
    def is_xh(self) -> bool:
        return self.program.startswith("xh")

    @property
    def is_request(self) -> bool:
        """False for a command such as `http --version`."""
        return _ABOUT_THE_PROGRAM.isdisjoint(self.values)

    def __contains__(self, name: str) -> bool:
        return name in self.values


def read_options(program: str, words: Sequence[str]) -> Options:
    """Options may stand anywhere among the positional words. Raises `Broken`.

    Before Python 3.12, HTTPie's argparse refused an option between the URL and a request item.
    Such a command works for most readers, so it is read.
    """
    options = Options(program)
    rest = iter(words)
    for word in rest:
        if word == "--":
            options.positionals += rest
        elif word.startswith("--"):
            _read_long(options, word, rest)
        elif word.startswith("-") and word != "-":
            _read_short(options, word, rest)
        else:
            options.positionals.append(word)
    if not options.is_xh:
        # HTTPie applies `--no-OPTION` last, wherever it stands.
        for name in options.negated:
            options.values.pop(_SETS.get(name, (name,))[0], None)
    return options


def refuse_what_is_not_replayed(options: Options) -> None:
    for name in options.values:
        if name in _NOT_REPLAYED:
            raise Unsupported(f"`--{name}` {_NOT_REPLAYED[name]}, which is not replayed")
    if any(re.fullmatch(r"\[[A-Za-z_][\w .]*\]*|\.{3}|…", word) for word in options.positionals):
        raise Unsupported("this is a synopsis, with parts left out")
    if "session" in options and "session-read-only" in options:
        raise Broken(f"`{options.program}` refuses `--session` with `--session-read-only`")


def number(options: Options, name: str, default: float) -> float:
    text = options.values.get(name)
    try:
        return default if text is None else float(text) if name == "timeout" else int(text)
    except ValueError:
        raise Broken(f"`--{name}` takes a number, not {quoted(text or '')}") from None


def _read_long(options: Options, word: str, rest: Iterator[str]) -> None:
    name, equals, value = word[2:].partition("=")
    known = LONG_NAMES - (_HTTPIE_ONLY if options.is_xh else _XH_ONLY)
    if name.startswith("no-") and name[3:] in known:
        options.negated.add(name[3:])
        options.values.pop(_SETS.get(name[3:], (name[3:],))[0], None)
        return
    if name not in known:
        # HTTPie accepts an abbreviation that fits one option only.
        fitting = [each for each in known if each.startswith(name)]
        if options.is_xh or len(fitting) != 1:
            raise _unknown(options, f"--{name}")
        name = fitting[0]
    if name in _TAKE_A_VALUE:
        _set(options, name, value if equals else _next_value(options, word, rest))
    elif equals:
        raise Broken(f"`--{name}` takes no value")
    else:
        _set(options, name, "")


def _read_short(options: Options, word: str, rest: Iterator[str]) -> None:
    names = _XH_SHORT if options.is_xh else _SHORT
    for end, letter in enumerate(word[1:], 2):
        if letter not in names:
            raise _unknown(options, f"-{letter}")
        if names[letter] in _TAKE_A_VALUE:
            attached = word[end:]
            value = attached.removeprefix("=") if attached else _next_value(options, word, rest)
            _set(options, names[letter], value)
            return
        _set(options, names[letter], "")


def _next_value(options: Options, word: str, rest: Iterator[str]) -> str:
    value = next(rest, None)
    if value is None or (value[:1] == "-" and value[1:2] not in "0123456789" and " " not in value):
        raise Broken(f"`{options.program}` refuses {quoted(word)} without a value")
    return value


def _set(options: Options, name: str, value: str) -> None:
    options.counts[name] = options.counts.get(name, 0) + 1
    name, value = _SETS.get(name, (name, value))
    options.values[name] = value


def _unknown(options: Options, option: str) -> Broken:
    return Broken(f"`{options.program}` has no option {quoted(option)}")
