"""`match = "auto"`: deciding whether a step's failure proves the page wrong, or has another cause.

It runs after the replay and sends nothing, because the evidence lies in other steps: the writes
before it, the steps that have a credential, and the target's answer for an unknown path.
"""

from collections.abc import Container
from itertools import groupby

from truegreen.core.findings import Finding
from truegreen.docs.model import Discrepancy, Results, StepResult
from truegreen.docs.verdicts.creating_steps import CreatingSteps
from truegreen.docs.verdicts.earlier_writes import (
    OtherPagesWrites,
    blocking_write,
    failed_login,
    is_pending_write,
)
from truegreen.docs.verdicts.failure_report import finding_with_only
from truegreen.docs.verdicts.named_records import missing_records
from truegreen.docs.verdicts.rate_body import rate_alternatives, rate_body, rate_other_formats
from truegreen.docs.verdicts.rate_outcome import rate_outcome
from truegreen.docs.verdicts.run_evidence import RouteExists, RunEvidence


def triage(
    results: Results, route_exists: RouteExists, setup: Container[str], *, is_fresh: bool
) -> None:
    """Rate the failures of unmarked steps again, in place.

    `setup` are the setup pages. With `is_fresh`, only their writes reach another page.
    """
    steps = results.steps
    if not any(step.is_auto and (step.discrepancies or step.facts.signatures) for step in steps):
        return
    missing = missing_records(steps, setup, is_fresh=is_fresh)
    evidence = RunEvidence(results, route_exists, missing)
    providers = CreatingSteps(steps, setup, missing)
    elsewhere = OtherPagesWrites()
    for _, its_steps in groupby(steps, lambda step: step.page):
        page, pending = list(its_steps), list[StepResult]()
        if any(step.discrepancies for step in page):
            rate_alternatives(page)
            rate_other_formats(page)
        for step in page:
            if (
                step.is_auto
                and step.observed_status
                and (step.discrepancies or step.state == "pass")
            ):
                _rate_step(step, evidence, pending, providers, elsewhere)
            if not is_fresh or step.page in setup:
                elsewhere.add(step)
            if is_pending_write(step):
                pending.append(step)


def _rate_step(
    step: StepResult,
    evidence: RunEvidence,
    pending: list[StepResult],
    providers: CreatingSteps,
    elsewhere: OtherPagesWrites,
) -> None:
    """Decide which of a step's discrepancies stay red, and word its finding again.

    `pending` are the earlier writes on its page that may not have taken effect.
    """
    if not step.discrepancies and evidence.is_fallback_page(step):
        message = "the answer is the HTML page that the target gives for any unknown path"
        step.discrepancies = [Discrepancy("body", "route", True, message, "body-mismatch")]
        step.finding = Finding("", "fail", "", step.path, step.line)
    if not step.discrepancies:
        return
    first, reds = step.discrepancies[0], sum(each.is_red for each in step.discrepancies)
    if first.is_about_outcome:
        rate_outcome(step, first, evidence)
    else:
        rate_body(step, evidence)
    login = None if first.is_about_outcome else failed_login(step, pending)
    for each in step.discrepancies:
        if write := (each.is_red and login) or blocking_write(step, each, pending):
            _block(each, write)
        elif each.awaits_write and (write := elsewhere.setting(step, each)):
            each.unmeasure("sample-differs", f"{write.path}:{write.line} has changed `{each.key}`")
            each.fix = "set fresh = true, so that no page sees what another has written"
        elif each.awaits_write and (write := elsewhere.unsettled(step, each)):
            _block(each, write)
        elif each.code == "needs-data" and (provider := providers.of(step)):
            step.provider = provider.page, provider.line
            each.fix = f"{provider.path}:{provider.line} would create it: add its page to `setup`"
    if sum(each.is_red for each in step.discrepancies) < reds:
        step.edits = []
    step.finding = finding_with_only(step, step.discrepancies)
    step.state = "fail" if step.finding.outcome == "fail" else "unmeasured"


def _block(found: Discrepancy, write: StepResult) -> None:
    """Put a discrepancy down to an earlier write."""
    place, status = f"{write.path}:{write.line}", write.observed_status
    if status == 202:
        found.unmeasure("blocked", "an earlier write was answered 202, and may not be done")
        found.fix = 'wait for such writes: under [docs], settle = { get = "/PATH", until = "JQ" }'
    else:
        what = "failed" if status else "was not sent"
        found.unmeasure("blocked", f"the write at {place} {what}")
        found.fix = f"fix the step at {place} first"
