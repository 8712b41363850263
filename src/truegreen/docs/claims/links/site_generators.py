"""The files that a link may mean on a site built by MkDocs, Hugo, Docusaurus or the like."""

import os
import posixpath
import re
from pathlib import Path

from truegreen.core.files import relative
from truegreen.core.patterns import lazy_pattern
from truegreen.docs.claims.links.file_tree import Tree
from truegreen.docs.claims.page_claims import Link
from truegreen.docs.pages import Page
from truegreen.markup.formats import SUFFIXES

_GENERATOR_FILES = lazy_pattern(
    r"mkdocs\.ya?ml|zensical\.toml|(?:docusaurus|astro|next)\.config\.\w+|hugo\.\w+|archetypes"
    r"|_config\.ya?ml|(?:docs|mint|docfx)\.json|book\.toml|conf\.py|\.vitepress|\.vuepress"
    r"|_sidebar\.md|\.gitbook\.yaml|_quarto\.yml"
)
_INDEXES = ("README.md", "readme.md", "index.md", "index.mdx", "_index.md", "index.rst")
_FILE_NAME = lazy_pattern(r"\.(?!html?$)[A-Za-z]\w{0,7}$")


def is_template(link: Link) -> bool:
    """Whether a generator fills it in: a template, `@site/`, `:ref:`, or Sphinx's `logo.*`."""
    return re.search(r"\{[{%}]|\$\{|^[@~$]|^:\w+:`|\.\*$", str(link)) is not None


def names_a_file(link: Link) -> bool:
    """Whether the link names a source file, and not a URL such as `../guide/` or `a.html`."""
    return _FILE_NAME.search(link.path) is not None


class PageSite:
    """Whether a page belongs to a generated site, and how its links resolve there."""

    def __init__(self, tree: Tree, page: Page) -> None:
        self._tree = tree
        self._page = page.path
        self._folders = tree.folders_above(page.path)
        self._generator_files = [
            name
            for folder in self._folders
            for name in filter(_GENERATOR_FILES.fullmatch, tree.listing(folder))
        ]
        self.is_generated = (
            bool(self._generator_files)
            or page.path.lower().endswith(".mdx")
            or re.match(rb"(?:\xef\xbb\xbf)?(?:---|\+\+\+)\s", page.content) is not None
        )

    def candidates(self, link: Link) -> list[str]:
        """The files and folders that the link could mean."""
        if not link.path:
            return [self._page]
        places = [posixpath.normpath(f"{base}/{link.path}") for base in self._bases(link)]
        on_disk = [] if self.is_generated and link.path[0] == "/" else places.copy()
        if self.is_generated and link.path[0] != "/" and not link.path.lower().endswith(SUFFIXES):
            places += self._by_address(link)
        if not names_a_file(link):
            stems = [re.sub(r"\.html?$", "", place) for place in places]
            places += [stem + suffix for stem in stems for suffix in SUFFIXES]
        found = [
            place for place in dict.fromkeys(places) if self._tree.is_folder(place) is not None
        ]
        indexes = [index for place in found for index in self._indexes(place)]
        # A site has no page at the address of a folder without an index.
        return indexes + [
            place for place in found if place in on_disk or not self._tree.is_folder(place)
        ]

    def _bases(self, link: Link) -> list[str]:
        """The folders that the link may be relative to."""
        if link.path.startswith("/"):
            if not self.is_generated:
                return [self._tree.top, "."]
            return [
                posixpath.join(folder, assets)
                for folder in self._folders
                for assets in (".", "static", "public")
                if assets == "." or assets in self._tree.listing(folder)
            ]
        bases = self._folders[:1]
        if os.path.islink(file := f"{self._tree.root}/{self._page}"):
            bases.append(relative(Path(file).resolve().parent, self._tree.root))
        if link.path[0] != "." and any("docusaurus" in name for name in self._generator_files):
            bases += self._folders
        return bases

    def _by_address(self, link: Link) -> list[str]:
        """Resolve the link against the page's URL instead of its file.

        `guide.md` is served at `guide/`, one folder deeper, and `..` stops at the site's root.
        """
        is_index = posixpath.basename(self._page) in _INDEXES
        address = self._folders[0] if is_index else posixpath.splitext(self._page)[0]
        places = [posixpath.normpath(f"{address}/{link.path}")]
        for root in self._folders:
            if posixpath.basename(root) in ("docs", "content"):
                within = posixpath.normpath(f"{address.removeprefix(root)}/{link.path}")
                places += [root + within, posixpath.normpath(f"{root}/../static{within}")]
        return places

    def _indexes(self, folder: str) -> list[str]:
        names = self._tree.listing(folder)
        return [posixpath.normpath(f"{folder}/{name}") for name in _INDEXES if name in names]
