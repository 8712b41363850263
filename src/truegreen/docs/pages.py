"""Which pages a run reads."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from truegreen.core.files import decode, read_bytes, relative
from truegreen.core.findings import Finding, Refusal
from truegreen.core.git import project_files
from truegreen.core.globs import path_matcher
from truegreen.docs.settings import DocsSettings
from truegreen.markup.formats import SUFFIXES

# Fewer bytes than this are read again sooner than a cache is opened.
_WORTH_CACHING = 100_000


class Page(Struct, frozen=True):
    # Relative to the project root, with `/`.
    path: str
    content: bytes

    @property
    def text(self) -> str:
        return decode(self.content, self.path)


def read_page(root: Path, path: str) -> Page:
    page = Page(path, read_bytes(os.path.join(root, path), path))
    # A page that cannot be decoded is refused before anything is sent.
    decode(page.content, path)
    return page


def are_worth_caching(pages: Sequence[Page]) -> bool:
    return sum(len(page.content) for page in pages) >= _WORTH_CACHING


class Selection(Struct, frozen=True):
    pages: list[Page]
    # Whether a path is one of them, or would be if the page existed.
    covers: Callable[[str], bool]


def select_pages(root: Path, settings: DocsSettings) -> Selection:
    found = find_pages(root, settings)
    index, count = map(int, (settings.shard or "1/1").split("/"))
    chosen = found[index - 1 :: count]
    names = frozenset(chosen)

    def covers(path: str) -> bool:
        if path in names or os.path.lexists(root / path):
            return path in names
        return path_matcher(relative(root / each, root) for each in settings.paths or ".")(path)

    return Selection([read_page(root, path) for path in chosen], covers)


def idle_globs(root: Path, settings: DocsSettings, pages: Sequence[Page]) -> list[Finding]:
    """A slip in the glob of `[[docs.pages]]` would drop its options in silence."""
    notes = []
    for entry in settings.pages:
        matches = path_matcher(entry.globs)
        if not (any(matches(page.path) for page in pages) or any(map(matches, _doc_files(root)))):
            message = f"no page matches the glob {', '.join(entry.globs)} of [[docs.pages]]"
            notes.append(Finding("idle-glob", "note", message))
    return notes


def read_setup(root: Path, settings: DocsSettings) -> list[Page]:
    return [read_page(root, relative(root / path, root)) for path in settings.setup]


def find_pages(root: Path, settings: DocsSettings) -> list[str]:
    """Files, folders and globs in the order given; the pages of each in sorted order."""
    is_excluded = path_matcher(settings.exclude)
    candidates: list[str] | None = None
    found: list[str] = []
    for given in settings.paths or (".",):
        name = relative(root / given, root)
        if (root / given).is_file():
            found.append(name)
            continue
        if candidates is None:
            candidates = _doc_files(root)
        matching = list(filter(path_matcher([name]), candidates))
        if not matching:
            matching = _outside_the_listing(root, name)
        found += [path for path in matching if not is_excluded(path)]
    return list(dict.fromkeys(found))


def _doc_files(folder: Path) -> list[str]:
    return [path for path in project_files(folder) if path.lower().endswith(SUFFIXES)]


def _outside_the_listing(root: Path, name: str) -> list[str]:
    """A folder that was asked for by name is read even if it is ignored or outside the project."""
    if not os.path.isdir(root / name):
        raise Refusal("unreadable-file", "no such file or folder, and no page matches", path=name)
    return [relative(root / name / path, root) for path in _doc_files(root / name)]
