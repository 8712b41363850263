"""Which pages a run reads, and loading them with the files that they include."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.files import decode, read_bytes, relative
from truegreen.core.findings import Finding, Refusal
from truegreen.core.git import project_files
from truegreen.core.globs import path_matcher
from truegreen.docs.checkout_files import read_in_project
from truegreen.docs.openapi.description import Description, load_description
from truegreen.docs.settings import DocsSettings
from truegreen.markup.blocks import Block, Marker
from truegreen.markup.formats import SUFFIXES, read_blocks
from truegreen.markup.include_syntax import IncludeRule
from truegreen.markup.includes import has_includes, read_with_includes

# Below this many bytes of pages, parsing them is faster than opening the cache.
_WORTH_CACHING = 100_000


class Page(Struct, frozen=True):
    """One file of the docs, loaded with the files that it includes."""

    # Relative to the project root, with `/`.
    path: str
    content: bytes
    # The content of each file that it includes, at any depth.
    included: dict[str, bytes] = {}
    # Its blocks, if they depend on other files: it includes some, or another page includes it.
    linked_blocks: list[Block] | None = None
    include_rules: tuple[IncludeRule, ...] = ()
    # Set for the file that `openapi` names, which has no blocks.
    description: Description | None = None

    @property
    def text(self) -> str:
        return decode(self.content, self.path)

    @property
    def blocks(self) -> list[Block]:
        """The blocks to run as this page, including those from the files that it includes.

        Blocks that already run as part of another page are left out.
        """
        if self.linked_blocks is None:
            return read_blocks(self.text, self.path)
        return self.linked_blocks

    @property
    def files(self) -> dict[str, bytes]:
        """The content of the page, and of all that it includes, by path."""
        return self.included | {self.path: self.content}

    @property
    def cache_key(self) -> bytes:
        """The bytes to cache this page's recipes by. They change whenever `blocks` would."""
        if self.linked_blocks is None:
            return self.content
        return b"\0" + msgspec.msgpack.encode(self.linked_blocks)

    def with_files(self, changed: dict[str, bytes]) -> "Page":
        """The page as it would be read if some of its `files` had other content."""
        files = self.files | changed
        return _with_includes(Page(self.path, files[self.path]), files.get, self.include_rules)


class _Loader:
    """Reads pages and what they include, each file once."""

    def __init__(self, root: Path, settings: DocsSettings) -> None:
        self._root = root
        self._rules = tuple(IncludeRule(each.pattern, each.file) for each in settings.includes)
        self._is_excluded = path_matcher(settings.exclude)
        self._reads_examples = not {"recipes", "schemas"}.isdisjoint(settings.checked_kinds)
        self._included: dict[str, bytes | None] = {}
        self._description = _description_path(root, settings)

    def load(self, path: str) -> Page:
        page = Page(path, read_bytes(os.path.join(self._root, path), path))
        if path == self._description:
            description = load_description(self._root, path, page.text)
            return replace(page, linked_blocks=[], description=description)
        # A page that cannot be decoded is refused now, before anything is sent.
        decode(page.content, path)
        if not self._reads_examples:
            return page
        return _with_includes(page, self._read_included, self._rules)

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(project_files(self._root))

    def _read_included(self, path: str) -> bytes | None:
        if path not in self._included:
            try:
                self._included[path] = read_in_project(self._root, path, self._listed)
            except FileNotFoundError:
                self._included[path] = None
        if self._included[path] is not None and self._is_excluded(path):
            raise Refusal("unreadable-file", f"`{path}` matches `exclude`, so it is not read")
        return self._included[path]


def _with_includes(
    page: Page, read: Callable[[str], bytes | None], rules: tuple[IncludeRule, ...]
) -> Page:
    text = page.text
    if not has_includes(text, page.path, rules):
        return page
    included = {}

    def read_text(path: str) -> str | None:
        if (content := read(path)) is None:
            return None
        included[path] = content
        return decode(content, path)

    blocks = read_with_includes(text, page.path, read_text, rules)
    return Page(page.path, page.content, included, blocks, rules)


def _without_repeats(root: Path, pages: list[Page]) -> list[Page]:
    """Remove from each page the blocks that already run where another page includes them.

    Pages that no other page includes keep their blocks first, and then those that include most. So
    even in a circle of includes, each example runs exactly once.
    """
    real = {path: _real(root, path) for path in {x for page in pages for x in page.included}}
    included = set(real.values())
    taken: set[object] = set()

    def place(block: Block) -> object:
        return real.get(block.path, block.path), block.line, type(block)

    kept = {}
    for page in sorted(pages, key=lambda each: (each.path in included, -len(each.included))):
        if page.path in included:
            blocks = page.blocks
            # A marker is dropped if the block after it is.
            own = [
                block
                for block, following in zip_longest(blocks, blocks[1:])
                if place(following if following and isinstance(block, Marker) else block)
                not in taken
            ]
            kept[page.path] = page = replace(page, linked_blocks=own)
        taken.update(place(block) for block in page.linked_blocks or () if block.path in real)
    return [kept.get(page.path, page) for page in pages]


def _real(root: Path, path: str) -> str:
    """`path` with symbolic links resolved."""
    return relative(Path(os.path.realpath(root / path)), Path(os.path.realpath(root)))


def are_worth_caching(pages: Sequence[Page]) -> bool:
    return sum(len(page.content) for page in pages) >= _WORTH_CACHING


class Selection(Struct, frozen=True):
    """The pages that a run checks."""

    pages: list[Page]
    # Whether a path is one of them, or would be if the page existed.
    covers: Callable[[str], bool]


def select_pages(root: Path, settings: DocsSettings) -> Selection:
    """Load the pages that the settings choose, and keep this shard's share."""
    loader = _Loader(root, settings)
    # Every shard loads every page, since any of them may include one of its own.
    found = _without_repeats(root, list(map(loader.load, find_pages(root, settings))))
    chosen = found[settings.shard_slice]
    names = frozenset(page.path for page in chosen)

    def covers(path: str) -> bool:
        if path in names or os.path.lexists(root / path):
            return path in names
        return path_matcher(relative(root / each, root) for each in settings.paths or ".")(path)

    return Selection(chosen, covers)


def idle_globs(root: Path, settings: DocsSettings, pages: Sequence[Page]) -> list[Finding]:
    """Note each `[[docs.pages]]` whose glob matches no page, as its options then do nothing."""
    notes = []
    for entry in settings.pages:
        matches = path_matcher(entry.globs)
        if not (any(matches(page.path) for page in pages) or any(map(matches, _doc_files(root)))):
            message = f"no page matches the glob {', '.join(entry.globs)} of [[docs.pages]]"
            notes.append(Finding("idle-glob", "note", message))
    return notes


def read_setup(root: Path, settings: DocsSettings) -> list[Page]:
    loader = _Loader(root, settings)
    return [loader.load(relative(root / path, root)) for path in settings.setup]


def find_pages(root: Path, settings: DocsSettings) -> list[str]:
    """List the paths of the pages: in the order of `paths`, and sorted within a folder or glob."""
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
        found += matching
    if description := _description_path(root, settings):
        found.append(description)
    return _once_each(root, [path for path in found if not is_excluded(path)], is_excluded)


def _description_path(root: Path, settings: DocsSettings) -> str | None:
    """The file that `openapi` names, if it is read as a page. That needs `all`."""
    is_page = settings.all and settings.openapi and (root / settings.openapi).is_file()
    return relative(root / (settings.openapi or ""), root) if is_page else None


def _once_each(root: Path, paths: list[str], is_excluded: Callable[[str], bool]) -> list[str]:
    """Drop repeats, and each symbolic link to a page that is already there or is excluded."""
    by_file: dict[str, str] = {}
    real_folders = {folder: _real(root, folder) for folder in set(map(os.path.dirname, paths))}
    for path in paths:
        folder, name = os.path.split(path)
        is_link = os.path.islink(os.path.join(root, path))
        real = _real(root, path) if is_link else os.path.normpath(f"{real_folders[folder]}/{name}")
        if real == path or not (real in by_file or is_excluded(real)):
            by_file[real] = path
    return list(by_file.values())


def _doc_files(folder: Path) -> list[str]:
    return [path for path in project_files(folder) if path.lower().endswith(SUFFIXES)]


def _outside_the_listing(root: Path, name: str) -> list[str]:
    """List the pages of a folder that the user named, even if ignored or outside the project."""
    if not os.path.isdir(root / name):
        raise Refusal("unreadable-file", "no such file or folder, and no page matches", path=name)
    return [relative(root / name / path, root) for path in _doc_files(root / name)]


def site_pages(
    config: Config, settings: DocsSettings, selected: Sequence[Page] | None = None
) -> Sequence[Page]:
    """All the pages of the docs that a run belongs to, also if it checks only some of them.

    They are those that the config selects, if it names a target, and else those that were given.
    `selected` are the pages of `settings`, if they are loaded already.
    """
    configured = config.section("docs", DocsSettings)
    site = replace(configured if configured.kinds else settings, shard=None)
    is_same = (site.paths, site.exclude, None) == (settings.paths, settings.exclude, settings.shard)
    if selected is not None and is_same:
        return selected
    try:
        return select_pages(config.root, site).pages
    except Refusal:
        # A page that cannot be read stops only a run that checks it.
        return selected or []
