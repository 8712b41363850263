"""The page's findings, and what their codes mean."""

from collections.abc import Sequence

from truegreen.core.findings import Finding
from truegreen.report.elements import Markup, element
from truegreen.report.explanations import explanations
from truegreen.report.page.parts import code, evidence, folded, label
from truegreen.report.terminal import worst_first


def listed(findings: Sequence[Finding]) -> list[Markup]:
    return [_finding(each) for each in worst_first(findings)]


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


def _finding(finding: Finding) -> Markup:
    first_line, _, rest = finding.message.partition("\n")
    return folded(
        [label(finding.outcome), " ", code(finding.place), " ", element("span", first_line)],
        element("pre", rest) if rest else None,
        evidence("source", finding.source),
        [evidence(each.title, each.text) for each in finding.details],
        finding.fix and element("p", element("b", "Fix: "), finding.fix, class_="fix"),
        element("p", element("a", code(finding.code), href=f"#code-{finding.code}")),
        is_open=finding.outcome in ("fail", "unmeasured"),
    )
