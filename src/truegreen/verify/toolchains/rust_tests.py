"""The tests inside a Rust source file: `#[cfg(test)]` items, `#[test]` functions and doctests."""

import re
from collections.abc import Iterator

_NOT_CODE = re.compile(
    r"""//.*|/\*(?s:.*?)\*/|\b[bc]?r(#*)"(?s:.*?)"\1|"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\\n]|\\.[^'\n]*)'"""
)
_INNER_ATTRIBUTES = re.compile(r"(?:\s*#!\[[^\]]*\])*")
_FOR_TESTS = re.compile(r"#\[\s*(?:(?:\w+::)*(?:rs)?test\b|cfg\(\s*(?:all\(\s*)?test\b)")
_MODULE = re.compile(r"\bmod\s+(\w+)\s*$")
_DOC_COMMENT = re.compile(r"(?:^[ \t]*//[/!].*\n)+", re.MULTILINE)
_FENCED = re.compile(r"^ *```.*\n(?s:.*?)^ *```", re.MULTILINE)

# The path of inline modules around an item, and where it starts and ends in the file.
Span = tuple[tuple[str, ...], int, int]


def inline_tests(text: str) -> list[str]:
    spans, _ = _find_tests(text)
    return [text[start:end].strip() for _, start, end in spans] + _doctests(text)


def with_tests_of(text: str, donor: str) -> str:
    """`text` with the donor's test items in place of its own, and the doctests that it lacks."""
    own, module_ends = _find_tests(text)
    edits = [(start, end, "") for _, start, end in own]
    for path, start, end in _find_tests(donor)[0]:
        position = module_ends.get(path, len(text))
        edits.append((position, position, f"\n{donor[start:end]}\n"))
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[0]):
        pieces += [text[done:start], replacement]
        done = end
    pieces.append(text[done:])
    # A doctest is compiled as a crate of its own, so any item can carry it.
    present = set(_doctests(text))
    for number, block in enumerate(each for each in _doctests(donor) if each not in present):
        comment = "".join(f"/// {line}\n" for line in block.split("\n"))
        pieces.append(f"\n{comment}#[cfg(doctest)]\npub struct ChangedDoctest{number + 1};\n")
    return "".join(pieces)


def _doctests(text: str) -> list[str]:
    comments = _DOC_COMMENT.findall(text) if "```" in text else []
    prose = (re.sub(r"(?m)^[ \t]*//[/!] ?", "", comment) for comment in comments)
    return [block for each in prose for block in _FENCED.findall(each)]


def _find_tests(text: str) -> tuple[list[Span], dict[tuple[str, ...], int]]:
    """The test items, and where each inline module that is not one of them ends."""
    code = _NOT_CODE.sub(lambda found: " " * len(found[0]), text)
    spans: list[Span] = []
    module_ends: dict[tuple[str, ...], int] = {}
    waiting: list[Span] = [((), 0, len(code))]
    while waiting:
        path, first, last = waiting.pop()
        module_ends[path] = last
        for start, body, end in _items(code, first, last):
            if _FOR_TESTS.search(code, start, body):
                spans.append((path, start, end))
            elif code[body] == "{" and (module := _MODULE.search(code, start, body)):
                waiting.append(((*path, module[1]), body + 1, end - 1))
    return spans, module_ends


def _items(code: str, start: int, last: int) -> Iterator[tuple[int, int, int]]:
    """For each item: its start, its first `{` or `;` outside brackets, and its end."""
    skipped = _INNER_ATTRIBUTES.match(code, start, last)
    start, body, depth = skipped.end() if skipped else start, None, 0
    for mark in re.compile(r"[{\[(;)\]}]").finditer(code, start, last):
        if depth == 0 and body is None and mark[0] in "{;":
            body = mark.start()
        depth += (mark[0] in "{[(") - (mark[0] in "}])")
        continues = mark[0] == "}" and code[mark.end() : mark.end() + 1] == ";"
        if depth == 0 and body is not None and mark[0] in "};" and not continues:
            yield start, body, mark.end()
            start, body = mark.end(), None
