"""The text of a hunt's findings."""

import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from truegreen.core.findings import Detail, Finding
from truegreen.core.wording import counted
from truegreen.rejections.catalogue.entries import is_divergence
from truegreen.rejections.catalogue.regenerate import SiteRow
from truegreen.rejections.hunt.leads import Lead
from truegreen.rejections.report_text import shown
from truegreen.rejections.triggers.trial import AnswerPair

_CATCH_ALL = (
    "if this site passes on other errors, it hides all but one: "
    "add their types to `errors`, and their files to `sources`"
)


class HuntFinding(Finding, frozen=True, kw_only=True):
    """A finding with the whole input that shows it, for programs that read the JSON report."""

    site: str | None
    trigger: str
    endpoint: str | None


def describe(
    lead: Lead, pair: AnswerPair, row: SiteRow | None, details: tuple[Detail, ...]
) -> Finding:
    finding = replace(_about(pair, row), code=lead.kind, outcome="fail", details=details)
    text = finding.message
    if lead.kind == "subject-crashed":
        does = "hang" if pair.subject.failure == "timeout" else "crash"
        message = f"{text} makes the subject {does}, and the reference {pair.reference.verdict} it"
        fix = "accept or reject it; if this is how the subject rejects input, list it in `rejects`"
        return replace(finding, message=message, path=lead.path, line=lead.line, fix=fix)
    if row is None:
        message = f"{text} is rejected at no known site, but the reference accepts it"
        fix = (
            "accept it too; to tie it to a site, check `sources`, and give the site its own message"
        )
        return replace(finding, message=message, fix=fix)
    classify = f"truegreen rejections classify {shlex.quote(row.site.key)}"
    if lead.kind == "internal-reached":
        message = f"{text} reaches a site that is classified `internal` ({row.site.key})"
        rationale = Detail("rationale", str(row.entry.get("rationale")))
        fix = f"stop the input earlier, or run `{classify} --as rejection --trigger INPUT`"
        return replace(finding, message=message, fix=fix, details=(rationale, *details))
    # A site with no words of its own stands for every error that it passes on.
    hint = None if row.site.fragments else _CATCH_ALL
    if is_divergence(row.entry):
        message = f"{text} is rejected, and the reference accepts it, as tracked ({row.site.key})"
        return replace(
            finding, code="divergence-confirmed", outcome="xfail", message=message, fix=hint
        )
    message = f"{text} is rejected, but the reference accepts it ({row.site.key})"
    fix = "accept it too; `hunt --write` keeps the input, so that `parity` tests it from now on"
    return replace(finding, message=message, fix=f"{fix}\n{hint}" if hint else fix)


def wrong_acceptances(head: str, count: int, examples: Sequence[AnswerPair]) -> Finding:
    """Only a note, since a subject may be lenient on purpose."""
    such_as = ", ".join(shown(each.claim) for each in examples)
    message = (
        f"{head} accepts {counted(count, 'input')} that the reference rejects, such as {such_as}"
    )
    return replace(_about(examples[0], None), code="wrong-acceptance", message=message)


def never_rejects(head: str, pair: AnswerPair, details: tuple[Detail, ...]) -> Finding:
    message = f"the reference of {head} rejected no input, but failed on {shown(pair.claim)}"
    fix = "if this is how the reference rejects input, list it in its `rejects`"
    return Finding("hard-error", "unmeasured", message, fix=fix, details=details)


def unconfirmed(pair: AnswerPair, row: SiteRow | None) -> Finding:
    finding = _about(pair, row)
    message = f"{finding.message} made the two sides differ, but not when it was run again"
    return replace(finding, message=message, fix="if inputs leave state behind, set `reset`")


def _about(pair: AnswerPair, row: SiteRow | None) -> HuntFinding:
    path, line, key = (row.site.path, row.site.line, row.site.key) if row else (None, None, None)
    endpoint = pair.claim.endpoint
    text = f"{shown(pair.claim)} on {endpoint}" if endpoint else shown(pair.claim)
    return HuntFinding(
        "not-reproduced",
        "note",
        text,
        path,
        line,
        site=key,
        trigger=pair.trigger,
        endpoint=endpoint,
    )
