"""Reporting files that show requests in a format which is not read, such as AsciiDoc."""

import re
from itertools import chain
from pathlib import Path

from truegreen.core.files import read_bytes, relative
from truegreen.core.findings import Finding
from truegreen.core.git import project_files
from truegreen.core.globs import path_matcher
from truegreen.docs.clients import PROGRAMS
from truegreen.docs.read.unread import ADDRESS
from truegreen.docs.settings import DocsSettings
from truegreen.markup.formats import with_newlines

_OTHER_FORMATS = (
    *(".adoc", ".asciidoc", ".apib", ".html", ".htm", ".http", ".ipynb", ".mdoc", ".mediawiki"),
    *(".org", ".pod", ".qmd", ".rdoc", ".rest", ".rmd", ".textile", ".wiki"),
)
_REQUEST_LINE = r"(?m)^\W{0,8}(?:GET|POST|PUT|PATCH|DELETE) (?:https?://|/\S* HTTP/)"


def unread_pages(root: Path, settings: DocsSettings) -> list[Finding]:
    """With `all`, a finding for each file that shows requests in a format that is not read."""
    if not (settings.all and "recipes" in settings.checked_kinds):
        return []
    is_asked = path_matcher(relative(root / each, root) for each in settings.paths or ".")
    is_excluded = path_matcher(settings.exclude)
    paths = [path for path in project_files(root) if path.lower().endswith(_OTHER_FORMATS)]
    findings = []
    for path in paths[settings.shard_slice]:
        if is_asked(path) and not is_excluded(path) and (line := _first_request(root, path)):
            suffix = Path(path).suffix
            message = f"this page shows requests, but `{suffix}` files are not read"
            fix = f'to leave such pages out, add to [docs]: exclude = ["**/*{suffix}"]'
            findings.append(
                Finding("unread-example", "unmeasured", message, path, line, fix, cause=suffix)
            )
    return findings


def _first_request(root: Path, path: str) -> int | None:
    """The line of the first request in a file that is only searched, not parsed."""
    if (root / path).is_symlink() or not (root / path).is_file():
        return None
    text = with_newlines(read_bytes(root / path, path).decode(errors="replace"))
    calls = (offset for offset, _ in PROGRAMS.calls_in(text))
    with_address = (x for x in calls if re.search(ADDRESS, text[x : x + 300]))
    starts = chain(with_address, (found.end() for found in re.finditer(_REQUEST_LINE, text)))
    return next((text.count("\n", 0, start) + 1 for start in starts), None)
