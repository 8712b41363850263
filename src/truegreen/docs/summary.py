"""A run's results as the report's counts, closing line and transcript."""

from collections import Counter
from typing import Any

from truegreen.core.findings import Finding
from truegreen.core.wording import counted
from truegreen.docs.model import Results, StepResult
from truegreen.docs.run.masking import Masking
from truegreen.docs.settings import KINDS


def counts_of(run: Results, findings: list[Finding]) -> dict[str, int]:
    results = run.steps
    codes = Counter(result.finding.code for result in results if result.finding)
    answered = [result for result in results if result.observed_status is not None]
    bodies = sum(result.is_body_compared for result in answered)
    statuses = sum(
        not each.is_body_compared and each.expected.printed_status is not None for each in answered
    )
    return {
        "markers": run.markers,
        "steps": len(results),
        "verdicts": sum(result.expected.claims for result in results),
        "requests": run.requests,
        "xfails": sum(finding.outcome == "xfail" for finding in findings),
        "skipped": sum(
            each.state == "skipped" and not (each.finding and each.finding.code == "foreign")
            for each in results
        ),
        "foreign": codes["foreign"],
        "not_compared": sum(finding.code == "response-not-compared" for finding in findings),
        "bodies_compared": bodies,
        "statuses_claimed": statuses,
        "only_2xx": len(answered) - bodies - statuses,
    }


def closing_line(counts: dict[str, int], pages: int, has_recipes: bool) -> str:
    parts = [counted(pages, "page")]
    if has_recipes:
        judged = counts["bodies_compared"] + counts["statuses_claimed"] + counts["only_2xx"]
        kinds = {
            "with a body compared": counts["bodies_compared"],
            "with a status claimed": counts["statuses_claimed"],
            "only held to 2xx": counts["only_2xx"],
        }
        others = {
            "skipped": counts["skipped"],
            "foreign": counts["foreign"],
            "not answered": counts["steps"] - judged - counts["skipped"] - counts["foreign"],
        }
        named = [
            f"{count:,} {kind}"
            for kind, count in (kinds | others).items()
            if count or kind in kinds
        ]
        parts.append(
            counted(counts["steps"], "step") + (f": {', '.join(named)}" if counts["steps"] else "")
        )
    if counts["not_compared"]:
        parts.append(f"{counted(counts['not_compared'], 'output')} not compared")
    parts += [counted(counts[kind], kind[:-1]) for kind in KINDS[1:] if counts.get(kind)]
    return "; ".join(parts)


def transcript_of(results: list[StepResult], masking: Masking) -> list[dict[str, Any]]:
    return [
        {
            "path": result.path,
            "line": result.line,
            "command": masking.shown(result.source),
            "outcome": result.state,
            "request": result.request and masking.mask(result.request),
            "response": result.response and masking.mask(result.response),
            "diff": next(
                (
                    masking.mask(each.text)
                    for each in (result.finding.details if result.finding else ())
                    if each.title == "diff"
                ),
                None,
            ),
        }
        for result in results
    ]
