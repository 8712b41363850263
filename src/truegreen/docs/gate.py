"""The docs gate: replay the recipes, check the other claims, apply the ledger, and report."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress, Report, judge, no_progress
from truegreen.core.wording import counted
from truegreen.docs.claims.check import WrittenClaims, check_claims, read_written_claims
from truegreen.docs.model import Results
from truegreen.docs.pages import Page
from truegreen.docs.recipe_stage import UNTRUSTED, RecipeStage, RunOptions
from truegreen.docs.run.targets import Targets
from truegreen.docs.settings import DocsSettings
from truegreen.docs.summary import closing_line, counts_of, transcript_of
from truegreen.markup.formats import format_of
from truegreen.report.causes import causes_of

if TYPE_CHECKING:
    from truegreen.docs.ledger.baseline import Rerun
    from truegreen.docs.ledger.ledger import Ledger, Scope

_DEFAULT_LEDGER = "docs/claims.yaml"
_NONE_HELD = Finding("nothing-checked", "unmeasured", "no claim was measured and found to hold")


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
        self._kinds = settings.checked_kinds
        self.recipes = RecipeStage(config, settings, targets, options)
        self._setup, self._masking = self.recipes.setup, self.recipes.masking
        self._ledger = self._open_ledger()

    def check(
        self,
        pages: list[Page],
        covers: Callable[[str], bool],
        progress: Progress = no_progress,
        *,
        needs_recipes: bool = True,
    ) -> Report:
        """Replay the pages, check their other claims, apply the ledger, and build the report.

        `covers` tells whether a page would be among `pages` if it existed, so that the ledger rows
        of a deleted page are judged too. With `needs_recipes`, a run in which no step is answered
        cannot be green.
        """
        in_scope = self._scope(pages, covers)
        # The links need no target, so they are checked while the targets start.
        written_claims = read_written_claims(self._config, self._settings, pages, progress)
        results = self.recipes.run(pages, progress)
        is_idle = needs_recipes and self._replayed_none(pages, results)
        self._check_other_claims(written_claims, results, progress, is_idle)
        is_trusted = results.blocking_codes.isdisjoint(UNTRUSTED)
        rerun = partial(self.recipes.rerun, pages, progress)
        written = self._apply_ledger(results, in_scope, rerun, is_trusted)
        if self._options.update and is_trusted:
            written += self._update(pages, results)
        if not (written or results.blocking_codes) and (is_idle or not results.held):
            nothing = nothing_replayed(self._settings, pages) if is_idle else _NONE_HELD
            results.entries.append(nothing)
        return self._report(results, len(pages), written)

    def close(self) -> None:
        self.recipes.close()

    def _open_ledger(self) -> "Ledger | None":
        named, baseline = self._settings.ledger, self._options.baseline
        if not named and baseline is None and not (self._config.root / _DEFAULT_LEDGER).exists():
            return None
        from truegreen.docs.ledger.ledger import Ledger

        return Ledger(self._config, named or _DEFAULT_LEDGER, baseline, self._masking.mask)

    def _scope(self, pages: Sequence[Page], covers: Callable[[str], bool]) -> "Scope":
        """Build the test for which ledger rows to judge: those whose page and kind are checked."""
        runs_setup = not self.recipes.has_run_setup
        included = {path for page in pages for path in page.included}
        is_whole = cache(lambda: self.recipes.is_whole_site(pages))

        def in_scope(path: str, kind: str) -> bool:
            # The setup pages' recipes run in the first check, whichever pages it is for.
            is_setup = kind == "recipes" and path in self._setup
            if kind not in self._kinds:
                return False
            # Other pages may include other parts of a file, so its rows need a run of all pages.
            return runs_setup if is_setup else covers(path) or (path in included and is_whole())

        return in_scope

    def _replayed_none(self, pages: Sequence[Page], results: Results) -> bool:
        """Whether no step was answered. Those of a setup page count only if it is among `pages`."""
        asked = {page.path for page in pages}
        is_answered = (step.observed_status and step.page in asked for step in results.steps)
        return "recipes" in self._kinds and not any(is_answered)

    def _check_other_claims(
        self, written: WrittenClaims, results: Results, progress: Progress, is_idle: bool
    ) -> None:
        """Check routes, schemas and cited values, and add the findings to `results`.

        `is_idle` means that no step was answered. If the replay gave no reason for that, a
        `nothing-checked` finding is added, so that other claims alone cannot make the run green.
        """
        is_unexplained = is_idle and not results.blocking_codes
        targets = list(self._targets.by_service.values())
        tally = check_claims(self._config, self._settings, written, targets, results, progress)
        results.add_claims(tally)
        if is_unexplained:
            results.entries.append(nothing_replayed(self._settings, written.pages))

    def _apply_ledger(
        self, results: Results, in_scope: "Scope", rerun: "Rerun", is_trusted: bool
    ) -> list[str]:
        """Write the baseline if one is asked for, then excuse what the ledger lists."""
        if self._ledger is None:
            return []
        # A second baseline is refused, so the first must not come from a run that could not list
        # the routes: it would lack the rows for wrong ones.
        is_complete = is_trusted and "routes-unknown" not in results.blocking_codes
        written = self._ledger.write_baseline(results, rerun) if is_complete else []
        if self._options.update and not self._options.dry_run and is_trusted:
            written += self._ledger.rewrite_old_rows(results, rerun)
        self._ledger.apply(results, in_scope)
        return written

    def _update(self, pages: Sequence[Page], results: Results) -> list[str]:
        """Rewrite the pages of red steps from the live answers. Returns the lines to print."""
        # This loads PyYAML, which other runs do without.
        from truegreen.docs.update.page_writer import update_pages

        by_path = self._setup | {page.path: page for page in pages}
        root, dry_run = self._config.root, self._options.dry_run
        updated, diff = update_pages(root, self._settings, by_path, results.steps, dry_run=dry_run)
        for step in () if dry_run else updated:
            if old := step.finding:
                step.finding = Finding(
                    "updated", "note", f"rewritten: {old.message}", old.path, old.line
                )
        if left := sum(step.state == "fail" for step in results.steps) - len(updated):
            message = f"{counted(left, 'red step')} cannot be rewritten without harm to the example"
            fix = "correct each by hand; `truegreen explain not-updated` lists the reasons"
            results.entries.append(Finding("not-updated", "note", message, fix=fix))
        lines = self._masking.mask_lines(diff)
        results.extra["diff"] = "\n".join(lines)
        return lines + (self._ledger.lower_ceiling() if self._ledger and not dry_run else [])

    def _report(self, results: Results, pages: int, written: list[str]) -> Report:
        # A finding in a file that several pages include is reported only once.
        findings = [
            _with_own_markers(self._masking.mask_finding(finding))
            for finding in dict.fromkeys(results.findings)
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


def _with_own_markers(finding: Finding) -> Finding:
    """Write the markers in a fix as its page's format does. Markdown's would break an MDX page."""
    if not (finding.path and finding.fix):
        return finding
    marker = format_of(finding.path).comment % r"\1"
    return replace(finding, fix=re.sub(r"<!-- (doccheck.*?) -->", marker, finding.fix))


def nothing_replayed(settings: DocsSettings, pages: Sequence[Page]) -> Finding:
    """The finding for a run that replayed no recipe, with the likeliest fix."""
    fix = "for docs that have no recipes, leave them out with `--only` or the key `only`"
    if not settings.all and any(b"curl " in page.content for page in pages):
        fix = "put `<!-- doccheck -->` above a block of curl commands, or pass --all"
    return Finding("nothing-checked", "unmeasured", "no recipe was replayed", fix=fix)
