"""Filling in triggers from the input that the project's own tests use."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Detail, Finding, Progress, Report
from truegreen.core.process import describe_exit
from truegreen.core.secrets import Masker
from truegreen.core.wording import counted
from truegreen.rejections.catalogue.entries import Claim
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.classify import add_trigger, is_open
from truegreen.rejections.report_text import shown
from truegreen.rejections.settings import HarvestSettings, RejectionSettings
from truegreen.rejections.sites import Site
from truegreen.rejections.triggers.attribution import Subject
from truegreen.rejections.triggers.instrumented_tests import WatchedRun, watch_tests
from truegreen.rejections.update import edit_catalogue, nothing_written

# pytest's exit code when it ran to the end and a test failed.
_TESTS_FAILED = 1


class _Unanswered(Exception):
    """The subject is down, so no other candidate can be tried either."""


def harvest(
    config: Config, settings: RejectionSettings, pytest_arguments: Sequence[str], progress: Progress
) -> Report:
    watches = _watches(config, settings)
    inventory = Inventory(config.root, settings, progress)
    if inventory.gaps:
        return nothing_written(inventory.gaps)
    progress("running the tests")
    sites = {row.site.key: row.site for row in inventory.rows if row.head in watches}
    run = watch_tests(config, watches, list(sites.values()), pytest_arguments)
    findings = list(_run_findings(run))
    if not run.calls:
        return nothing_written(findings)
    claims: dict[tuple[str, str], Claim] = {}
    for head in watches:
        findings += _replay(config, inventory, head, run, claims, progress)

    # The catalogue is read again, since it may have been edited while the tests ran.
    def fill_in(fresh: Inventory) -> list[Finding]:
        notes = []
        for row in fresh.rows:
            if (claim := claims.get((row.head, row.site.key))) and is_open(row):
                add_trigger(row, claim.trigger or "", claim.endpoint)
                message = f"{row.site.key} is reached by {shown(claim)}"
                notes.append(Finding("harvested", "note", message, row.site.path, row.site.line))
        return notes

    report = edit_catalogue(config, settings, fill_in, progress)
    count = sum(finding.code == "harvested" for finding in report.findings)
    report.findings += findings
    report.counts.update(harvested=count, calls=run.calls)
    report.summary = (
        f"{counted(count, 'trigger')} harvested for `parity` to prove; {report.summary}"
    )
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


def _replay(
    config: Config,
    inventory: Inventory,
    head: str,
    run: WatchedRun,
    claims: dict[tuple[str, str], Claim],
    progress: Progress,
) -> Iterator[Finding]:
    """Adds to `claims` what reaches its site without the test's fixtures and patches."""
    rows = [row for row in inventory.rows if row.head == head and is_open(row)]
    sites = [row.site for row in rows if (head, row.site.key) in run.candidates]
    if not sites:
        return
    settings = inventory.settings.heads[head]
    others = [name for name in settings.endpoint_names if name != settings.default_endpoint]
    with Subject(config, inventory, head) as subject:
        trial = _Trial(subject, settings.harvest.separator or "", [None, *others])
        for number, site in enumerate(sites, 1):
            progress(f"{head}: replaying {number} of {len(sites)}")
            try:
                claim = trial.best(site, run.candidates[head, site.key])
            except _Unanswered as outage:
                yield outage.args[0]
                return
            if claim:
                claims[head, site.key] = claim
            else:
                message = f"a test reaches {site.key}, but its input alone does not"
                yield Finding("not-harvested", "note", message, site.path, site.line)


class _Trial:
    def __init__(self, subject: Subject, separator: str, endpoints: list[str | None]) -> None:
        self._subject = subject
        self._separator = separator
        self._endpoints = endpoints

    def best(self, site: Site, candidates: list[list[str]]) -> Claim | None:
        """The shortest candidate that reaches the site, less the calls it can do without."""
        for calls in sorted(candidates, key=lambda each: (len(each), len("".join(each)), each)):
            if claim := self._reaching(site, calls):
                for at in reversed(range(len(calls) - 1)):
                    fewer = calls[:at] + calls[at + 1 :]
                    if shorter := self._reaching(site, fewer):
                        calls, claim = fewer, shorter
                return claim
        return None

    def _reaching(self, site: Site, calls: list[str]) -> Claim | None:
        for endpoint in self._endpoints:
            claim = Claim("rejection", self._separator.join(calls), endpoint)
            reach = self._subject.reach(site, claim)
            if reach.result == "reached":
                return claim
            if reach.answer.is_lasting:
                raise _Unanswered(self._subject.finding(site, claim, reach))
        return None
