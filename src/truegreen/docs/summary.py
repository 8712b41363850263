"""A run's results as the report's counts, closing line and transcript."""

from collections import Counter
from typing import Any

from truegreen.core.findings import Finding
from truegreen.core.wording import counted
from truegreen.docs.model import Results, StepResult
from truegreen.docs.run.masking import Masking
from truegreen.docs.settings import KINDS


def counts_of(run: Results, findings: list[Finding]) -> dict[str, Any]:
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
        "examples": examples_by_form(run),
        "examples_checked": len(answered),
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


def examples_by_form(run: Results) -> dict[str, int]:
    return dict(run.examples.most_common())


def examples_line(counts: dict[str, Any]) -> str:
    """Such as "2 of 107 examples checked (105 httpie, 2 curl)"."""
    total = counted(sum(counts["examples"].values()), "example")
    forms = ", ".join(f"{count:,} {form}" for form, count in counts["examples"].items())
    if "examples_checked" not in counts:
        return f"{total} ({forms})"
    return f"{counts['examples_checked']:,} of {total} checked ({forms})"


def closing_line(counts: dict[str, Any], pages: int, has_recipes: bool) -> str:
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
    if has_recipes and counts["examples"]:
        parts.append(examples_line(counts))
    if counts["not_compared"]:
        parts.append(f"{counted(counts['not_compared'], 'output')} not compared")
    parts += [counted(counts[kind], kind[:-1]) for kind in KINDS[1:] if counts.get(kind)]
    return "; ".join(parts)


def transcript_of(results: list[StepResult], masking: Masking) -> list[dict[str, Any]]:
    return [
        {
            "path": result.path,
            "line": result.line,
            "form": result.form,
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
