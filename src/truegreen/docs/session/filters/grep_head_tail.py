"""`grep`, `head` and `tail`."""

import getopt
import re

from truegreen.core.messages import to_bytes, to_text
from truegreen.core.step_errors import Unsupported
from truegreen.docs.session.filters.sandbox import Filter, FilterFailed, Sandbox, Unmatched

_LONG_FOR_GREP = {
    "--ignore-case": "-i",
    "--invert-match": "-v",
    "--only-matching": "-o",
    "--extended-regexp": "-E",
    "--fixed-strings": "-F",
    "--count": "-c",
    "--color": "-a",
    "--color=auto": "-a",
    "--color=never": "-a",
    "--line-buffered": "-a",
}
_CLASSES = {
    "alpha": "A-Za-z",
    "digit": "0-9",
    "alnum": "A-Za-z0-9",
    "xdigit": "0-9A-Fa-f",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r"\s",
    "blank": r" \t",
}


def end_filter(name: str, arguments: list[str]) -> Filter:
    """Build the filter for `head` or `tail`."""
    written = " ".join(arguments) or "-n 10"
    found = re.fullmatch(
        r"(?:-n ?|--lines[= ]|(-c ?|--bytes[= ])|-(?=\d))([+-]?)(\d{1,9})", written
    )
    if found is None:
        raise Unsupported(f"`{name} {written}` is not replayed")
    sign, count = found[2], int(found[3])
    if name == "head":
        kept = slice(-count or None) if sign == "-" else slice(count)
    else:
        kept = (
            slice(max(count - 1, 0), None) if sign == "+" else slice(-count, None if count else 0)
        )
    if found[1]:
        return lambda data: data[kept]
    return lambda data: b"".join(re.findall(rb".*\n|.+", data)[kept])


def grep_filter(arguments: list[str], sandbox: Sandbox, is_tested: bool = False) -> Filter:
    """Build the filter for `grep`. With `-q`, no match is an error, unless it `is_tested`."""
    try:
        short = [_LONG_FOR_GREP.get(each, each) for each in arguments]
        pairs, operands = getopt.gnu_getopt(short, "ivoEFPcwxqsae:m:A:B:C:")
        numbers = {flag: int(value) for flag, value in pairs if flag[1] in "mABC"}
    except (getopt.GetoptError, ValueError) as error:
        raise Unsupported(f"this use of grep is not replayed: {error}") from None
    flags = {flag for flag, _ in pairs}
    patterns = [value for flag, value in pairs if flag == "-e"] or operands[:1]
    if not patterns or len(operands) > ("-e" not in flags):
        raise Unsupported("grep is replayed only with a pattern, and on its input")
    # Perl's `\K` leaves what is before it out of the match. An empty group marks the place.
    if "-P" in flags:
        patterns = [re.sub(r"(?<!\\)\\K", "(?P<kept>)", each) for each in patterns]
    pattern = _pattern(patterns, flags)
    # POSIX takes the longest match, and Python the first alternative that matches.
    is_longest = "-o" in flags and "-P" not in flags

    def run(data: bytes) -> bytes:
        lines = to_text(data).removesuffix("\n").split("\n") if data else []
        matches: list[list[str]] = sandbox.call("search", pattern, lines, is_longest)
        hits = [n for n, found in enumerate(matches) if bool(found) != ("-v" in flags)]
        hits = hits[: numbers.get("-m")]
        if "-q" in flags and not (hits or is_tested):
            raise FilterFailed("`grep -q` finds no match")
        if "-c" in flags:
            printed = [str(len(hits))]
        elif "-o" in flags:
            printed = [each for hit in hits for each in matches[hit] if each]
        else:
            printed = _with_context(lines, hits, numbers)
        output = b"" if "-q" in flags else to_bytes("".join(f"{line}\n" for line in printed))
        return output if hits else Unmatched(output)

    return run


def _with_context(lines: list[str], hits: list[int], numbers: dict[str, int]) -> list[str]:
    before, after = (numbers.get(flag, numbers.get("-C", 0)) for flag in ("-B", "-A"))
    # grep prints `--` between groups even with `-C 0`.
    is_grouped = bool(numbers.keys() - {"-m"})
    printed: list[str] = []
    done = 0
    for hit in hits:
        start = max(hit - before, done)
        printed += ["--"] if printed and start > done and is_grouped else []
        done = hit + after + 1
        printed += lines[start:done]
    return printed


def _pattern(patterns: list[str], flags: set[str]) -> str:
    if "-F" in flags:
        patterns = list(map(re.escape, patterns))
    elif "-P" not in flags:
        patterns = [_from_posix(each, "-E" in flags) for each in patterns]
    edges = ("^", "$") if "-x" in flags else (r"(?<!\w)", r"(?!\w)") if "-w" in flags else ("", "")
    pattern = "(?i)" * ("-i" in flags) + f"{edges[0]}(?:{'|'.join(patterns)}){edges[1]}"
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise Unsupported(f"grep's pattern is not replayed: {error}") from None
    return pattern


def _from_posix(pattern: str, is_extended: bool) -> str:
    """A basic or an extended POSIX expression in Python's syntax."""

    def translated(found: re.Match[str]) -> str:
        token = found[0]
        if token[0] == "[":
            return "[" + re.sub(r"\[:(\w+):\]|[\\\[]", _in_brackets, token[1:])
        if token[-1] in "+?(){}|":
            # In a basic expression the backslash makes these special, not plain.
            return token[-1] if (len(token) == 1) == is_extended else "\\" + token[-1]
        if token in ("^", "$"):
            return token if is_extended or _is_anchor(found) else "\\" + token
        if token[-1] in "<>":
            return r"\b(?=\w)" if token[-1] == "<" else r"\b(?!\w)"
        return token[-1] if token[-1].isalpha() and token[-1] not in "wWsSbB" else token

    return re.sub(r"\[\^?\]?(?>\[:\w+:\]|[^\]])*+\]|\\.|[+?(){}|^$]", translated, pattern)


def _is_anchor(found: re.Match[str]) -> bool:
    """Whether a `^` or `$` in a basic expression is an anchor: only at its end of a branch."""
    if found[0] == "^":
        return found.string[: found.start()][-2:] in ("", r"\(", r"\|")
    return found.string[found.end() :][:2] in ("", r"\)", r"\|")


def _in_brackets(found: re.Match[str]) -> str:
    if found[1] and found[1] not in _CLASSES:
        raise Unsupported(f"grep's class `{found[0]}` is not replayed")
    return _CLASSES[found[1]] if found[1] else "\\" + found[0]
