"""`rejections harvest`: takes triggers from the input that the project's own tests use."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Detail, Finding, Progress, Report
from truegreen.core.process import describe_exit
from truegreen.core.secrets import Masker
from truegreen.core.wording import counted
from truegreen.rejections.catalogue.entries import Claim, class_of
from truegreen.rejections.catalogue.regenerate import Inventory, SiteRow
from truegreen.rejections.classify import is_open, keep_trigger, set_trigger
from truegreen.rejections.report_text import shown
from truegreen.rejections.settings import HarvestSettings, RejectionSettings
from truegreen.rejections.sites import Site
from truegreen.rejections.triggers.instrumented_tests import WatchedRun, watch_tests
from truegreen.rejections.triggers.trial import BackendDown, Trial
from truegreen.rejections.update import edit_catalogue, nothing_written

# pytest's exit code when it ran to the end and a test failed.
_TESTS_FAILED = 1
# For each site.
_MOST_WRONG = 5


class _Harvested(Struct):
    # The reference rejects this too, or else confirmed no candidate.
    agreed: Claim | None = None
    wrong: list[Claim] = []


def harvest(
    config: Config, settings: RejectionSettings, pytest_arguments: Sequence[str], progress: Progress
) -> Report:
    watches = _watches(config, settings)
    inventory = Inventory(config, settings, progress)
    if inventory.gaps:
        return nothing_written(inventory.gaps)
    progress("running the tests")
    sites = {row.site.key: row.site for row in inventory.rows if row.head in watches}
    run = watch_tests(config, watches, list(sites.values()), pytest_arguments)
    findings = list(_run_findings(run))
    if not run.calls:
        return nothing_written(findings)
    results: dict[tuple[str, str], _Harvested] = {}
    for head in watches:
        findings += _replay(config, inventory, head, run, results, progress)

    # The catalogue is read again, since it may have been edited while the tests ran.
    def fill_in(fresh: Inventory) -> list[Finding]:
        pairs = [(row, results.get((row.head, row.site.key))) for row in fresh.rows]
        return [note for row, result in pairs if result for note in _store(row, result)]

    report = edit_catalogue(config, settings, fill_in, progress)
    count = sum(finding.code == "harvested" for finding in report.findings)
    report.findings += findings
    report.counts.update(harvested=count, calls=run.calls)
    report.summary = f"{counted(count, 'trigger')} harvested; {report.summary}"
    if any(finding.outcome == "unmeasured" for finding in findings):
        report.verdict = "unmeasured"
    return report


def _watches(config: Config, settings: RejectionSettings) -> dict[str, HarvestSettings]:
    watches = {
        name: replace(head.harvest, watch=watch)
        for name, head in settings.heads.items()
        if head.subject and (watch := head.harvest.watch or head.subject.call)
    }
    if not watches:
        fix = (
            'give a head a `call` subject, or a subject and harvest = { watch = "module:function" }'
        )
        raise config.refusal("rejections.heads", "there is no Python function to watch", fix)
    return watches


def _run_findings(run: WatchedRun) -> Iterator[Finding]:
    masker = Masker()
    output = (Detail("pytest's output", masker.mask(run.output)),)
    for problem, traceback in run.problems.items():
        details = (Detail("traceback", masker.mask(traceback)),)
        message = f"calls could not be watched: {masker.mask(problem)}"
        yield Finding("harvest-incomplete", "unmeasured", message, details=details)
    if run.exit_code not in (0, _TESTS_FAILED):
        message = f"pytest {describe_exit(run.exit_code)}"
        yield Finding("harvest-incomplete", "unmeasured", message, details=output)
    elif not run.has_reported:
        message = "pytest did not run to its end under the project's interpreter"
        fix = "see that pytest is installed there, or name another interpreter with `python`"
        yield Finding("harvest-incomplete", "unmeasured", message, fix=fix, details=output)
    elif not run.calls:
        message = "no test passed any text to the watched function"
        fix = "name the function that the tests call, with harvest = { watch = ... }"
        yield Finding("harvest-incomplete", "unmeasured", message, fix=fix, details=output)
    elif run.exit_code:
        yield Finding("tests-failed", "note", "some of the project's tests failed", details=output)


def _store(row: SiteRow, result: _Harvested) -> Iterator[Finding]:
    site = row.site
    # If the reference accepts all that reaches a site, one such input is the site's trigger.
    if (claim := result.agreed or next(iter(result.wrong), None)) and is_open(row):
        set_trigger(row, claim)
        message = f"{site.key} is reached by {shown(claim)}"
        yield Finding("harvested", "note", message, site.path, site.line)
    for claim in result.wrong:
        if keep_trigger(row, claim):
            message = f"the reference accepts {shown(claim)}, so `parity` will be red ({site.key})"
            yield Finding("disagreement-kept", "note", message, site.path, site.line)


def _replay(
    config: Config,
    inventory: Inventory,
    head: str,
    run: WatchedRun,
    results: dict[tuple[str, str], _Harvested],
    progress: Progress,
) -> Iterator[Finding]:
    """Run each candidate without its test's fixtures and patches, and add those that hold."""
    rows = [
        row
        for row in inventory.rows
        if row.head == head and (head, row.site.key) in run.candidates
        if is_open(row) or class_of(row.entry) == "rejection"
    ]
    if not rows:
        return
    with Trial(config, inventory, head, needs_reference=False) as trial:
        replay = _Replay(trial)
        for number, row in enumerate(rows, 1):
            progress(f"{head}: replaying {number} of {len(rows)}")
            site = row.site
            try:
                result = results[head, site.key] = replay.at(site, run.candidates[head, site.key])
            except BackendDown as down:
                yield down.finding
                return
            if is_open(row) and not (result.agreed or result.wrong):
                message = f"a test reaches {site.key}, but its input alone does not"
                yield Finding("not-harvested", "note", message, site.path, site.line)
    if replay.outage:
        message = f"the reference was not asked, so wrong rejections may be missed: {replay.outage}"
        yield Finding("reference-not-asked", "note", message)


class _Replay:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._separator = trial.head.harvest.separator or ""
        self._asks_reference = trial.head.reference is not None
        # Why the reference could not be asked. Harvesting goes on with the subject alone.
        self.outage: str | None = None

    def at(self, site: Site, candidates: list[list[str]]) -> _Harvested:
        """The shortest candidate that reaches the site, and a few that are wrongly rejected."""
        result, unconfirmed = _Harvested(), None
        for calls in sorted(candidates, key=lambda each: (len(each), len("".join(each)), each)):
            has_enough = len(result.wrong) == _MOST_WRONG
            if (result.agreed and has_enough) or (unconfirmed and not self._asks_reference):
                break
            if (claim := self._reaching(site, calls)) is None:
                continue
            verdict = self._reference_verdict(claim)
            if verdict == "rejects":
                result.agreed = result.agreed or self._shortened(site, calls, claim, verdict)
            elif verdict == "none":
                unconfirmed = unconfirmed or self._shortened(site, calls, claim, verdict)
            elif not has_enough:
                claim = self._shortened(site, calls, claim, verdict)
                result.wrong += [claim] if claim not in result.wrong else []
        return replace(result, agreed=result.agreed or unconfirmed)

    def _shortened(self, site: Site, calls: list[str], claim: Claim, verdict: str) -> Claim:
        """Drop the earlier calls that the trigger can do without."""
        for at in reversed(range(len(calls) - 1)):
            fewer = calls[:at] + calls[at + 1 :]
            shorter = self._reaching(site, fewer)
            if shorter and self._reference_verdict(shorter) == verdict:
                calls, claim = fewer, shorter
        return claim

    def _reaching(self, site: Site, calls: list[str]) -> Claim | None:
        trigger = self._separator.join(calls)
        found = self._trial.aim_at(site, trigger) if self._trial.allows(trigger) else None
        return found if isinstance(found, Claim) else None

    def _reference_verdict(self, claim: Claim) -> str:
        try:
            return self._trial.ask_reference(claim).verdict if self._asks_reference else "none"
        except BackendDown as down:
            self._asks_reference, self.outage = False, down.finding.message
            return "none"
