"""The report as one HTML page, which loads nothing and runs no script."""

from collections.abc import Iterator
from pathlib import Path

from truegreen import __version__
from truegreen.core.findings import Report
from truegreen.report import Style
from truegreen.report.causes import is_grouped
from truegreen.report.elements import Markup, element
from truegreen.report.page import findings, sections
from truegreen.report.page.parts import label

_HEAD = Markup("""
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
""")
_MEANINGS = {
    "green": "At least one claim was measured, and all held.",
    "green-revised": "All held, but only with tests or config that the change itself revised.",
    "green-dirty": "All held, but on uncommitted changes, so no commit is certified.",
    "red": "A claim is false, or is written so that it cannot be checked.",
    "unmeasured": "Nothing failed, but green is not certified: something was not measured.",
    "refused": "The run was refused before anything was checked.",
    "done": "This command lists or writes, and certifies nothing.",
    "stale": "The record no longer describes this tree, so it certifies nothing.",
}


def render(report: Report, style: Style) -> str:
    # A stale record keeps the verdict that it had.
    verdict = "stale" if report.extra.get("stale") and "head" in report.extra else report.verdict
    parts = {title: body for title, body in _sections(report) if body}
    links = [element("a", title, href=f"#{title.lower()}") for title in parts]
    main = [
        element("section", element("h2", title), body, id=title.lower())
        for title, body in parts.items()
    ]
    styles = Markup(Path(__file__).with_name("page.css").read_text("utf-8"))
    title = element("title", f"{verdict}: truegreen {report.gate}")
    page = element(
        "html",
        element("head", _HEAD, title, element("style", styles)),
        element(
            "body",
            _header(report, verdict),
            element("nav", links) if links else None,
            element("main", main),
            element("footer", f"truegreen {__version__}"),
        ),
        lang="en",
    )
    # As ASCII it is the UTF-8 that it says it is, whatever the encoding of stdout.
    return f"<!doctype html>\n{page}\n".encode("ascii", "xmlcharrefreplace").decode()


def _header(report: Report, verdict: str) -> Markup:
    counts = [
        element("div", element("dt", name.replace("_", " ")), element("dd", f"{count:,}"))
        for name, each in report.counts.items()
        if (count := sum(each.values()) if isinstance(each, dict) else each)
    ]
    return element(
        "header",
        element("h1", f"truegreen {report.gate} ", label(verdict)),
        element("p", _MEANINGS[verdict], class_="quiet"),
        element("p", report.summary) if report.summary else None,
        element("dl", counts, class_="counts") if counts else None,
    )


def _sections(report: Report) -> Iterator[tuple[str, object]]:
    # The docs gate's `steps` are not a verify record's. Its recipes or its listing show them.
    extra = report.extra if report.gate == "verify" else report.extra | {"steps": None}
    if is_grouped(report):
        yield "Summary", findings.summarised(report.findings)
        yield "Findings", findings.listed_by_cause(report.findings)
    else:
        yield "Findings", findings.listed(report.findings)
    yield from ((title, draw(extra)) for title, key, draw in sections.ALL if extra.get(key))
    if report.listing and not (extra.get("steps") or extra.get("sites")):
        yield "Listing", element("pre", "\n".join(report.listing))
    yield "Codes", findings.explained(report.findings)
