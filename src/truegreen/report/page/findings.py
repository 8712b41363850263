"""The page's findings, their summary by cause, and what their codes mean."""

from collections.abc import Sequence

from truegreen.core.findings import Finding
from truegreen.core.wording import some_of
from truegreen.report.causes import Cause, causes_of
from truegreen.report.elements import Markup, element
from truegreen.report.explanations import explanations
from truegreen.report.page.parts import code, evidence, folded, label, table
from truegreen.report.terminal import worst_first


def listed(findings: Sequence[Finding]) -> list[Markup]:
    return [_finding(each, each.blocks_green) for each in worst_first(findings)]


def summarised(findings: Sequence[Finding]) -> Markup | None:
    """A row for each cause, which links to its findings in `listed_by_cause`."""
    rows = [
        (
            label(cause.outcome),
            element("a", f"{len(cause.findings):,} {cause.code}", href=f"#cause-{number}"),
            [cause.summary, element("div", code(some_of(cause.places, 2)), class_="quiet")],
            cause.fix,
        )
        for number, cause in enumerate(causes_of(findings), 1)
    ]
    return table(("Outcome", "Findings", "Cause", "Fix"), rows) if rows else None


def listed_by_cause(findings: Sequence[Finding]) -> list[Markup]:
    groups = [_group(cause, number) for number, cause in enumerate(causes_of(findings), 1)]
    return groups + listed([each for each in findings if not each.blocks_green])


def explained(findings: Sequence[Finding]) -> Markup | None:
    if not findings:
        return None
    import pyromark

    texts: dict[str, list[Markup]] = {each.code: [] for each in findings}
    for each in explanations():
        if each.code in texts:
            texts[each.code].append(Markup(pyromark.html(each.text)))
    entries = [
        (element("dt", code(name), id=f"code-{name}"), element("dd", text))
        for name, text in sorted(texts.items())
    ]
    return element("dl", entries, class_="codes")


def _group(cause: Cause, number: int) -> Markup:
    """Only the first finding of a cause starts open, unless they are red."""
    drawn = [
        _finding(each, is_open=index == 0 or each.outcome == "fail")
        for index, each in enumerate(cause.findings)
    ]
    return element("div", drawn, id=f"cause-{number}", class_="cause")


def _finding(finding: Finding, is_open: bool) -> Markup:
    first_line, _, rest = finding.message.partition("\n")
    return folded(
        [label(finding.outcome), " ", code(finding.place), " ", element("span", first_line)],
        element("pre", rest) if rest else None,
        evidence("source", finding.source),
        [evidence(each.title, each.text) for each in finding.details],
        finding.fix and element("p", element("b", "Fix: "), finding.fix, class_="fix"),
        element("p", element("a", code(finding.code), href=f"#code-{finding.code}")),
        is_open=is_open,
    )
