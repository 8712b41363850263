"""Judging each relative link: it holds, is broken, or only a site generator could tell."""

import posixpath
import re
import unicodedata
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from truegreen.core.files import read_bytes
from truegreen.core.findings import Finding, Refusal, Tally
from truegreen.core.globs import path_matcher
from truegreen.core.messages import to_text
from truegreen.core.wording import counted
from truegreen.docs.claims.links.file_tree import Tree
from truegreen.docs.claims.links.site_generators import PageSite, is_template, names_a_file
from truegreen.docs.claims.page_claims import Link, PageClaims, claims_of
from truegreen.docs.pages import Page
from truegreen.docs.settings import DocsSettings
from truegreen.markup.formats import HTML_SUFFIXES, SUFFIXES

_HAVE_ANCHORS = SUFFIXES + HTML_SUFFIXES
# GitHub's fragment for lines of a file: `L10` or `L10-L20`.
_LINES = r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?"
# On GitHub, a link such as `../../actions` leads to another tab of the repository.
_GITHUB_TABS = r"\.\./(?:actions|workflows|blob|raw|tree|releases|archive|wiki|compare)/"


def check_links(
    root: Path, settings: DocsSettings, pages: list[Page], claims: dict[str, PageClaims]
) -> Tally:
    """Check the links of `pages`. A page with no links need not be in `claims`."""
    checker = _Checker(Tree(root, (page.path for page in pages)), settings, claims)
    for page in pages:
        if page.path in claims:
            checker.check(page)
    return checker.tally()


class _Checker:
    """Checks links page by page, and reads each linked file once."""

    def __init__(self, tree: Tree, settings: DocsSettings, claims: dict[str, PageClaims]) -> None:
        self._tree = tree
        self._settings = settings
        self._is_ignored = path_matcher(settings.ignore_links)
        self._claims = dict(claims)
        self._anchors: dict[str, frozenset[str]] = {}
        self._loose_anchors: dict[str, dict[str, str]] = {}
        self._candidates: dict[tuple[str, bool, str], list[str]] = {}
        self._line_counts: dict[str, int] = {}
        self._heading_lines = cache(self._find_heading_lines)
        self._findings: list[Finding] = []
        self._held = 0
        self._unchecked: list[tuple[str, Link]] = []

    def check(self, page: Page) -> None:
        site = None
        for link in self._claims[page.path].links:
            try:
                if link.path[:1] != "/" and self._leads_to(link.target, link.fragment):
                    self._held += 1
                else:
                    site = site or PageSite(self._tree, page)
                    self._look_further(page, link, site)
            except Refusal as refusal:
                message = f"cannot look for `{link}`: {refusal}"
                place = page.path, link.line or None
                self._findings.append(Finding("unreadable-file", "unmeasured", message, *place))

    def tally(self) -> Tally:
        counts = {"anchors": self._held + len(self._findings)}
        # A broken `[name]: target` is reported once, however often the page uses it.
        findings = list(dict.fromkeys(self._findings))
        if not self._unchecked:
            return Tally(findings, self._held, counts)
        counts["anchors_unchecked"] = len(self._unchecked)
        path, link = self._unchecked[0]
        message = (
            f"{counted(len(self._unchecked), 'link')} not checked (in `ignore_links`, or only a "
            f"site generator can resolve them); the first is `{link}`"
        )
        note = Finding("anchors-unchecked", "note", message, path, link.line or None)
        return Tally([*findings, note], self._held, counts)

    def _leads_to(self, target: str, fragment: str) -> bool:
        """Whether `target` exists and has the `fragment`."""
        is_folder = self._tree.is_folder(target)
        if is_folder is None:
            return False
        if not fragment or fragment.lower() == "top":
            return True
        if is_folder:
            return fragment == "readme"
        if target.lower().endswith(_HAVE_ANCHORS):
            return self._has_anchor(target, fragment) or self._has_lines(target, fragment) is True
        # In other files, such as a PDF, only line numbers can be checked.
        return self._has_lines(target, fragment) is not False

    def _has_anchor(self, page: str, fragment: str) -> bool:
        anchors = self._anchors_of(page)
        if fragment in anchors:
            return True
        # GitHub prefixes each id, and also tries a fragment in lower case.
        is_github = self._settings.slugs != "mkdocs" and page.lower().endswith(SUFFIXES)
        bare = fragment.removeprefix("user-content-")
        return is_github and (bare in anchors or bare.lower() in anchors)

    def _has_lines(self, file: str, fragment: str) -> bool | None:
        """Whether the file has the lines named. `None` if the fragment names no lines."""
        lines = re.fullmatch(_LINES, fragment)
        if lines is None:
            return None
        if file not in self._line_counts:
            self._line_counts[file] = len(self._read(file).splitlines())
        return all(0 < int(line) <= self._line_counts[file] for line in lines.groups() if line)

    def _anchors_of(self, page: str) -> frozenset[str]:
        if page not in self._anchors:
            if page not in self._claims:
                style = self._settings.slugs or "github"
                self._claims[page] = claims_of(page, self._read(page), style)
            self._anchors[page] = frozenset(self._claims[page].anchors.split("\n"))
        return self._anchors[page]

    def _read(self, file: str) -> bytes:
        if self._tree.is_outside(file):
            raise Refusal("unreadable-file", "it leads out of the repository", path=file)
        return read_bytes(self._tree.root / file, file)

    def _look_further(self, page: Page, link: Link, site: PageSite) -> None:
        """Judge a link that leads nowhere when taken as a plain path."""
        if is_template(link) or self._is_ignored(link.target.lstrip("/")):
            self._unchecked.append((page.path, link))
            return
        candidates = self._candidates_of(link, page, site)
        if any(self._leads_to(each, link.fragment) for each in candidates):
            self._held += 1
            return
        if candidates:
            problem = self._missing_fragment(link, candidates[0], site)
        else:
            problem = self._missing_file(link, site)
        if problem is None:
            self._unchecked.append((page.path, link))
            return
        line = link.line or _first_line_with(link, page)
        cause = str(replace(link, path=link.target))
        message, fix = f"`{link}`: {problem[0]}", problem[1]
        self._findings.append(
            Finding("broken-anchor", "fail", message, page.path, line, fix, cause=cause)
        )

    def _candidates_of(self, link: Link, page: Page, site: PageSite) -> list[str]:
        if not link.path.startswith("/"):
            return site.candidates(link)
        # Many pages of a folder link to the same address.
        key = posixpath.dirname(page.path), site.is_generated, link.path
        if key not in self._candidates:
            self._candidates[key] = site.candidates(link)
        return self._candidates[key]

    def _missing_fragment(
        self, link: Link, file: str, site: PageSite
    ) -> tuple[str, str | None] | None:
        """The message and the fix, or `None` if only a site generator can judge the link."""
        if self._tree.is_folder(file):
            return None if site.is_generated else (f"{file} is a folder with no README", None)
        if self._has_lines(file, link.fragment) is False:
            return f"{file} has {counted(self._line_counts[file], 'line')}", None
        if file not in self._loose_anchors:
            self._loose_anchors[file] = {_loose(each): each for each in sorted(self._anchors[file])}
        similar = self._loose_anchors[file].get(_loose(link.fragment))
        # Unless `slugs` names the generator, we do not know how it treats punctuation.
        may_differ = site.is_generated and not self._settings.slugs
        if self._claims[file].has_includes or (similar and may_differ):
            return None
        if site.is_generated and _loose(link.fragment) in self._heading_lines(file):
            return None
        return f"{file} has no such heading or id", f"link to `#{similar}`" if similar else None

    def _find_heading_lines(self, file: str) -> set[str]:
        """The loose anchor of each line that looks like a subheading, even within code or HTML.

        Generators disagree on where such a block ends, so theirs may be a heading.
        """
        lines = re.findall(rb"(?m)^#{2,6} (.*)", self._read(file))
        return {_loose(to_text(line)) for line in lines} - set(self._loose_anchors[file])

    def _missing_file(self, link: Link, site: PageSite) -> tuple[str, str | None] | None:
        """The message and the fix, or `None` if only a site generator can judge the link."""
        is_page = link.path.lower().endswith(SUFFIXES)
        if link.path.startswith("/"):
            first = posixpath.normpath(f"{self._tree.top}/{link.path.split('/')[1]}")
            is_in_repository = names_a_file(link) and self._tree.is_folder(first)
            if is_page or (is_in_repository and not site.is_generated):
                return "there is no such file in the repository", None
            return None
        if self._tree.is_above(link.target):
            is_file = names_a_file(link) and not re.search(_GITHUB_TABS, link.target)
            return ("it leads out of the repository", None) if is_file else None
        if (site.is_generated or self._settings.slugs == "mkdocs") and not names_a_file(link):
            return None
        folder, name = posixpath.split(link.target)
        same = [each for each in self._tree.listing(folder or ".") if each.lower() == name.lower()]
        return f"{link.target} does not exist", f"its name is `{same[0]}`" if same else None


def _loose(anchor: str) -> str:
    """The anchor without case or punctuation, to find a near miss by."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", anchor.lower()))


def _first_line_with(link: Link, page: Page) -> int:
    position = page.content.find((link.path or f"#{link.fragment}").encode())
    return page.content.count(b"\n", 0, max(position, 0)) + 1
