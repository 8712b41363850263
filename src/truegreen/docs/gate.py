"""The docs gate: replay the recipes, check the other claims, apply the ledger, and report."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress, Report, judge, no_progress
from truegreen.core.wording import counted
from truegreen.docs.claims.check import check_claims
from truegreen.docs.claims.routes.check import route_exists
from truegreen.docs.claims.routes.sources import KnownRoutes, known_routes
from truegreen.docs.ledger.baseline import Rerun
from truegreen.docs.ledger.ledger import Ledger, Scope
from truegreen.docs.model import Results
from truegreen.docs.pages import Page, Selection, read_setup, select_pages
from truegreen.docs.run.context import RunContext
from truegreen.docs.run.jobs import replay_in_parallel
from truegreen.docs.run.replay import Replay
from truegreen.docs.run.step_rules import idle_rules
from truegreen.docs.run.targets import MAIN, Targets
from truegreen.docs.run.triage import RouteExists, triage
from truegreen.docs.run.usual_ports import site_pages
from truegreen.docs.settings import KINDS, DocsSettings
from truegreen.docs.summary import closing_line, counts_of, transcript_of
from truegreen.docs.update.page_writer import update_pages
from truegreen.report.causes import causes_of

_DEFAULT_LEDGER = "docs/claims.yaml"
_NONE_HELD = Finding("nothing-checked", "unmeasured", "no claim was measured and found to hold")
# After one of these, the run is not to be trusted, so it writes no file.
UNTRUSTED = frozenset(
    {
        "no-target",
        "settle-failed",
        "nothing-checked",
        "control-failed",
        "target-unavailable",
        "job-died",
    }
)


class RunOptions(Struct, frozen=True):
    """What is asked of a run besides its verdict."""

    transcript: bool = False
    update: bool = False
    # With `update`: only show what it would write.
    dry_run: bool = False
    baseline: str | None = None
    # Stop after the step on this line.
    until_line: int | None = None


class DocsGate:
    """Checks any number of sets of pages, against targets that stay up in between."""

    def __init__(
        self,
        config: Config,
        settings: DocsSettings,
        targets: Targets,
        options: RunOptions,
    ) -> None:
        self._config = config
        self._settings = settings
        self._targets = targets
        self._options = options
        self._kinds = settings.only or KINDS
        setup = read_setup(config.root, settings) if "recipes" in self._kinds else []
        self._setup = {page.path: page for page in setup}
        self._selected: list[Page] | None = None
        self._replay = self._new_replay(targets)
        self._masking = self._replay.context.masking
        self._ledger = self._open_ledger()

    def select_pages(self) -> Selection:
        selection = select_pages(self._config.root, self._settings)
        self._selected = selection.pages
        return selection

    def check(
        self,
        pages: list[Page],
        covers: Callable[[str], bool],
        progress: Progress = no_progress,
        *,
        needs_recipes: bool = True,
    ) -> Report:
        """`covers` tells whether a page would be among `pages` if it existed."""
        in_scope = self._scope(pages, covers)
        results = self.replay(pages, progress)
        self._note_idle_rules(pages, results)
        is_idle = needs_recipes and self._replayed_none(pages, results)
        unexplained = is_idle and not results.blocking_codes
        self._check_other_claims(pages, results, progress)
        results.entries += [nothing_replayed(self._settings, pages)] if unexplained else []
        is_trusted = results.blocking_codes.isdisjoint(UNTRUSTED)
        rerun = partial(self._rerun, pages, progress)
        written = self._apply_ledger(results, in_scope, rerun, is_trusted)
        if self._options.update and is_trusted:
            written += self._update(pages, results)
        if not (written or results.blocking_codes) and (is_idle or not results.held):
            results.entries.append(
                nothing_replayed(self._settings, pages) if is_idle else _NONE_HELD
            )
        return self._report(results, len(pages), written)

    def replay(self, pages: Sequence[Page], progress: Progress) -> Results:
        """The steps alone, with no ledger applied. Their findings are not masked yet."""
        results = self._replay_pages(pages, progress)
        triage(results, self._router())
        return results

    def dry_run(self, pages: Sequence[Page], progress: Progress) -> Results:
        return self._replay.dry_run([x for x in pages if x.path not in self._setup], progress)

    def mask_finding(self, finding: Finding) -> Finding:
        return self._masking.mask_finding(finding)

    def close(self) -> None:
        self._replay.close()

    def _rerun(self, pages: Sequence[Page], progress: Progress) -> Results | None:
        """Replay on restarted targets, to see what varies. `None` if that cannot be done."""
        if not can_restart(self._settings):
            return None
        self._targets.restart()
        results = self.replay(pages, progress)
        return results if results.blocking_codes.isdisjoint(UNTRUSTED) else None

    def _open_ledger(self) -> Ledger | None:
        named, baseline = self._settings.ledger, self._options.baseline
        if not named and baseline is None and not (self._config.root / _DEFAULT_LEDGER).exists():
            return None
        return Ledger(self._config, named or _DEFAULT_LEDGER, baseline, self._masking.mask)

    def _new_replay(self, targets: Targets) -> Replay:
        context = RunContext(self._config, self._settings, targets.by_service)
        return Replay(context, list(self._setup.values()), self._site_pages)

    def _site_pages(self) -> Sequence[Page]:
        return site_pages(self._config, self._settings, self._selected)

    def _scope(self, pages: Sequence[Page], covers: Callable[[str], bool]) -> Scope:
        """Whether this run checks a kind of claim on a page, and so judges its ledger rows."""
        runs_setup = not self._replay.has_run_setup
        included = {path for page in pages for path in page.included}
        is_whole = cache(lambda: self._is_whole_site(pages))

        def in_scope(path: str, kind: str) -> bool:
            # The setup pages' recipes run in the first check, whichever pages it is for.
            is_setup = kind == "recipes" and path in self._setup
            if kind not in self._kinds:
                return False
            # Any page may include another part of a file.
            return runs_setup if is_setup else covers(path) or (path in included and is_whole())

        return in_scope

    def _replay_pages(self, pages: Sequence[Page], progress: Progress) -> Results:
        pages = [page for page in pages if page.path not in self._setup]
        if "recipes" not in self._kinds:
            # The description is still held against the requests that the pages would send.
            is_needed = "schemas" in self._kinds and self._settings.openapi
            steps = self._replay.dry_run(pages, progress).steps if is_needed else []
            return Results([replace(step, finding=None) for step in steps])
        targets, options = self._targets, self._options
        if self._settings.all and not targets.by_service:
            return _without_target(self._replay.dry_run(pages, progress))
        if min(self._settings.jobs, len(pages)) > 1:
            own = self._replay, targets
            return replay_in_parallel(pages, own, self._new_replay, progress, options.transcript)
        return self._replay.run(
            targets, pages, progress, transcript=options.transcript, until_line=options.until_line
        )

    def _router(self) -> RouteExists:
        """Asks a service for its routes only once a step needs them."""

        @cache
        def routes_of(service: str) -> KnownRoutes:
            # The description is the main target's.
            settings = self._settings if service == MAIN else replace(self._settings, openapi=None)
            return known_routes(self._config, settings, [self._targets.by_service[service]])

        return lambda step: route_exists(routes_of(step.service), step.method, step.target)

    def _note_idle_rules(self, pages: Sequence[Page], results: Results) -> None:
        """Only a run of all pages can tell that an entry of `[[docs.steps]]` covers nothing."""
        rules = self._settings.steps
        if len(results.rules_used) < len(rules) and results.steps and self._is_whole_site(pages):
            results.entries += idle_rules(rules, results.rules_used)

    def _is_whole_site(self, pages: Sequence[Page]) -> bool:
        paths, site = {page.path for page in pages}, self._site_pages()
        return not self._options.until_line and all(page.path in paths for page in site)

    def _replayed_none(self, pages: Sequence[Page], results: Results) -> bool:
        """Whether no step was answered. Those of a setup page count only if it is among `pages`."""
        asked = {page.path for page in pages}
        is_answered = (step.observed_status and step.page in asked for step in results.steps)
        return "recipes" in self._kinds and not any(is_answered)

    def _check_other_claims(self, pages: list[Page], results: Results, progress: Progress) -> None:
        targets = list(self._targets.by_service.values())
        tally = check_claims(
            self._config, self._settings, pages, self._kinds, targets, results, progress
        )
        results.add_claims(tally)

    def _apply_ledger(
        self, results: Results, in_scope: Scope, rerun: Rerun, is_trusted: bool
    ) -> list[str]:
        """Write the baseline if one is asked for, then excuse what the ledger lists."""
        if self._ledger is None:
            return []
        # A project gets only one baseline, so it is not spent on a run that lacks the routes.
        is_complete = is_trusted and "routes-unknown" not in results.blocking_codes
        written = self._ledger.write_baseline(results, rerun) if is_complete else []
        if self._options.update and not self._options.dry_run and is_trusted:
            written += self._ledger.rewrite_old_rows(results, rerun)
        self._ledger.apply(results, in_scope)
        return written

    def _update(self, pages: Sequence[Page], results: Results) -> list[str]:
        by_path = self._setup | {page.path: page for page in pages}
        root, dry_run = self._config.root, self._options.dry_run
        updated, diff = update_pages(root, self._settings, by_path, results.steps, dry_run=dry_run)
        for step in () if dry_run else updated:
            if old := step.finding:
                step.finding = Finding(
                    "updated", "note", f"rewritten: {old.message}", old.path, old.line
                )
        lines = self._masking.mask_lines(diff)
        results.extra["diff"] = "\n".join(lines)
        return lines + (self._ledger.lower_ceiling() if self._ledger and not dry_run else [])

    def _report(self, results: Results, pages: int, written: list[str]) -> Report:
        # A file that several pages include has its findings once.
        findings = [
            self._masking.mask_finding(finding) for finding in dict.fromkeys(results.findings)
        ]
        counts = counts_of(results, findings) | results.counts
        verdict = (
            "done" if written and not results.blocking_codes else judge(findings, results.held)
        )
        results.extra["causes"] = [cause.as_object() for cause in causes_of(findings)]
        results.extra["steps"] = [
            {"path": step.path, "line": step.line, "state": step.state, "form": step.form}
            for step in results.steps
        ]
        if self._options.transcript:
            results.extra["recipes"] = transcript_of(results.steps, self._masking)
        for target in self._targets.by_service.values():
            if target.worker:
                results.extra["python"] = target.worker.python
        summary = closing_line(counts, pages, "recipes" in self._kinds)
        return Report("docs", verdict, findings, counts, summary, written, results.extra)


def can_restart(settings: DocsSettings) -> bool:
    """Whether the run starts every target itself, so that it can replay from the same state."""
    targets = [each for each in (settings, *settings.services.values()) if each.kinds]
    return bool(targets) and not any(each.url for each in targets)


def _without_target(results: Results) -> Results:
    """Add the finding for the steps of a dry run that only lacked a target."""
    if ready := [step for step in results.steps if not step.problem]:
        message = f"{counted(len(ready), 'step')} could be sent, but there is no target"
        fix = "give --app MODULE:ATTR, --serve COMMAND or --url URL, or set one under [docs]"
        results.entries.append(Finding("no-target", "unmeasured", message, fix=fix))
    return results


def nothing_replayed(settings: DocsSettings, pages: Sequence[Page]) -> Finding:
    fix = "for docs that have no recipes, leave them out with `--only` or the key `only`"
    if not settings.all and any(b"curl " in page.content for page in pages):
        fix = "put `<!-- doccheck -->` above a block of curl commands, or pass --all"
    return Finding("nothing-checked", "unmeasured", "no recipe was replayed", fix=fix)
