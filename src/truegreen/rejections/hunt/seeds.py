"""The inputs that a hunt starts from, and the words that it takes from the source."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from truegreen.core.cache import Analyses
from truegreen.core.files import read_bytes, read_text
from truegreen.core.findings import Refusal
from truegreen.core.git import project_files
from truegreen.rejections.hunt.tokens import TokenKinds, tokens_of
from truegreen.rejections.sites import Scan, Site
from truegreen.source.language import language, language_name
from truegreen.source.model import Unparsable, last_name

_LONGEST_LITERAL = 1000
# Reading more would take a large share of a hunt. The tests nearest the sources come first.
_MOST_TEST_BYTES = 8 * 2**20
_LINES_BEFORE_A_SITE = 20
_CONSTANT = re.compile(
    r'''(?P<prose>"""(?s:.*?)"""|(?:^|\s)(?:#|//) .*)|'''
    r"""(?P<quoted>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`\n]*`)"""
    r"|(?P<number>\b\d{1,20}\b)|\b[A-Z][A-Z_]+\b"
)


def read_corpus(paths: Sequence[str | os.PathLike[str]], root: Path) -> list[str]:
    """Each line of a file is one input. In a folder, each file is one, less its last line end."""
    inputs = []
    for given in paths:
        path, shown_as = root / given, os.path.relpath(root / given, root)
        if path.is_dir():
            files = [x for x in sorted(path.rglob("*")) if x.is_file() and _is_visible(x, path)]
            texts = (_text(each, os.path.relpath(each, root)) for each in files)
            found = [text.removesuffix("\n") for text in texts]
        else:
            found = [line for line in _text(path, shown_as).split("\n") if line.strip()]
        if not found:
            raise Refusal("bad-usage", "this corpus holds no input", path=shown_as)
        inputs += found
    return inputs


def literals_of_tests(root: Path, sources: Sequence[str], kinds: TokenKinds) -> list[str]:
    """The strings in the project's Python and Go tests, the most varied first."""
    near = os.path.commonpath(sources) if sources else ""
    paths = sorted(filter(_is_test, project_files(root)))
    paths.sort(key=lambda path: -len(os.path.commonpath([near, path])))
    contents, size = {}, 0
    for path in paths:
        with suppress(Refusal):
            contents[path] = read_bytes(root / path, path)
            size += len(contents[path])
        if size > _MOST_TEST_BYTES:
            break
    found = Analyses(root, "test literals", contents.items(), _literals, list[str]).results
    return _by_novelty({each for literals in found.values() for each in literals}, kinds)


def words_by_site(root: Path, sites: Sequence[Site]) -> dict[str, list[str]]:
    """The strings and numbers in each site's guards, in its message, and in the lines above it."""
    lines = {path: _source(root, path).split("\n") for path in {site.path for site in sites}}
    found = {}
    for site in sites:
        above = lines[site.path][max(site.line - _LINES_BEFORE_A_SITE, 0) : site.end_line]
        callers = [each for caller in site.evidence.callers for each in caller.guard[-2:]]
        # The innermost guard decides most, so its words are listed, and drawn, more often.
        code = [*site.evidence.guard, *site.evidence.guard[-1:] * 3, *callers[:20], *above]
        found[site.key] = [*_words("\n".join(code)), *_function_names(site)]
    return found


def words_of_sources(root: Path, scan: Scan) -> list[str]:
    """The strings and numbers in whole files: a guard may name a table that stands elsewhere."""
    words = {word for path in scan.files for word in _words(_source(root, path))}
    return sorted(words.union(*map(_function_names, scan.sites)))


def _function_names(site: Site) -> list[str]:
    """A command is often dispatched to a function of the same name."""
    functions = [site.function, *(caller.function for caller in site.evidence.callers)]
    return [name for name in dict.fromkeys(map(last_name, functions)) if name.isalnum()]


def _words(code: str) -> Iterator[str]:
    for found in _CONSTANT.finditer(code):
        if found["number"]:
            yield from (str(int(found[0]) + step) for step in (-1, 0, 1))
        elif found["quoted"]:
            text = re.sub(r"\\(.)", _unescaped, found[0][1:-1])
            # A long string is a message, of which only words in capitals are likely to be input.
            yield from filter(str.isupper, text.split()) if len(text) > 20 or not text else [text]
        elif not found["prose"]:
            yield found[0].replace("_", " ")


def _unescaped(escape: re.Match[str]) -> str:
    return {"n": "\n", "t": "\t", "r": "\r"}.get(escape[1], escape[1])


def _by_novelty(inputs: Iterable[str], kinds: TokenKinds) -> list[str]:
    """Shortest first, but those with a new token, then a new pair of tokens, ahead of the rest."""
    seen: set[object] = set()
    ranks: tuple[list[str], ...] = ([], [], [])
    for text in sorted(inputs, key=lambda text: (len(text), text)):
        tokens = kinds.of(tokens_of(text))
        pairs = list(pairwise(tokens))
        ranks[seen.issuperset(tokens) + seen.issuperset(tokens + pairs)].append(text)
        seen.update(tokens, pairs)
    return [text for rank in ranks for text in rank]


def _literals(path: str, content: bytes) -> list[str]:
    try:
        found = language(language_name(path) or "").literals(content)
    except (Unparsable, RecursionError):
        return []
    return [each for each in found if len(each) <= _LONGEST_LITERAL]


def _is_test(path: str) -> bool:
    if not (name := language_name(path)):
        return False
    *folders, file_name = path.split("/")
    if {"vendor", "site-packages", "node_modules"}.intersection(folders):
        return False
    return language(name).is_test(file_name) or not {"test", "tests"}.isdisjoint(folders)


def _is_visible(file: Path, folder: Path) -> bool:
    return not any(part.startswith(".") for part in file.relative_to(folder).parts)


def _text(path: Path, shown_as: str) -> str:
    return re.sub(r"\r\n?", "\n", read_text(path, shown_as))


def _source(root: Path, path: str) -> str:
    return read_bytes(root / path, path).decode(errors="replace")
