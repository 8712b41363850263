"""Showing the line that a finding is about."""

from functools import cache

from msgspec.structs import replace

from truegreen.core.findings import Finding
from truegreen.docs.pages import Page
from truegreen.markup.reading import with_newlines

# A longer line is left out. Cut short, it could show a part of a secret that nothing would mask.
_LONGEST_LINE = 400


def with_sources(findings: list[Finding], pages: list[Page]) -> list[Finding]:
    by_path = {page.path: page for page in pages}

    @cache
    def lines_of(path: str) -> list[str]:
        return with_newlines(by_path[path].text).split("\n")

    def quoted(finding: Finding) -> Finding:
        if finding.path not in by_path or not finding.line or finding.outcome == "note":
            return finding
        source = lines_of(finding.path)[finding.line - 1]
        return replace(finding, source=source) if len(source) <= _LONGEST_LINE else finding

    return list(map(quoted, findings))
