"""The docs gate: replay, the other claims and the ledger, as one report."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress, Report, Tally, judge, no_progress
from truegreen.docs.claims.check import check_claims
from truegreen.docs.pages import Page, read_setup
from truegreen.docs.replay.evidence import Evidence
from truegreen.docs.replay.results import Replayed
from truegreen.docs.settings import KINDS, DocsSettings
from truegreen.docs.summary import closing_line, counts_of, transcript_of
from truegreen.http.target import Target

if TYPE_CHECKING:
    from truegreen.docs.ledger.keeper import Keeper
    from truegreen.docs.replay.pages import Replay

_DEFAULT_LEDGER = "docs/claims.yaml"
_NONE_HELD = Finding("nothing-checked", "unmeasured", "no claim was measured and found to hold")


class Wishes(Struct, frozen=True):
    """What is asked of a run besides its verdict."""

    transcript: bool = False
    update: bool = False
    baseline: str | None = None


class DocsGate:
    """Checks any number of sets of pages against targets that stay up in between."""

    def __init__(
        self, config: Config, settings: DocsSettings, targets: dict[str, Target], wishes: Wishes
    ) -> None:
        self._config = config
        self._settings = settings
        self._targets = targets
        self._wishes = wishes
        self._kinds = settings.only or KINDS
        setup = read_setup(config.root, settings) if "recipes" in self._kinds else []
        self._setup = {page.path: page for page in setup}
        self._ledger = self._open_ledger()
        self._replay = self._new_replay(targets) if self._needs_replay() else None
        self._evidence = self._replay.setting.evidence if self._replay else Evidence((), "$BASE")

    def check(
        self,
        pages: list[Page],
        covers: Callable[[str], bool],
        progress: Progress = no_progress,
        *,
        needs_recipes: bool = True,
    ) -> Report:
        """`covers` tells whether a page would be among `pages` if it existed."""
        runs_setup = self._replay is not None and self._replay.setting.after_setup is None

        def is_judged(doc: str, kind: str) -> bool:
            """A setup page's recipes run before the first page, whichever pages are asked for."""
            is_setup = kind == "recipes" and doc in self._setup
            return kind in self._kinds and (runs_setup if is_setup else covers(doc))

        replayed = self._replayed(
            [page for page in pages if page.path not in self._setup], progress
        )
        results = replayed.results
        tally = Tally(list(replayed.findings), sum(result.state == "pass" for result in results))
        tally.add(self._other_claims(pages, replayed, progress))
        # A setup page that was not asked for does not stand in for those that were.
        asked = {page.path for page in pages}
        is_idle = (
            needs_recipes
            and "recipes" in self._kinds
            and not any(result.observed_status and result.path in asked for result in results)
        )
        is_idle_for_no_reason = is_idle and not _objections(replayed.findings)
        may_write = not is_idle_for_no_reason and _objections(tally.findings).isdisjoint(
            ("control-failed", "target-unavailable")
        )
        # There is only one baseline, so it is not spent on a run that could not list the routes.
        may_adopt = may_write and "routes-unknown" not in _objections(tally.findings)
        written = self._ledger.adopt(tally, results) if self._ledger and may_adopt else []
        if self._ledger:
            self._ledger.apply(tally, results, is_judged)
        if self._wishes.update and may_write:
            written += self._update(pages, tally, replayed)
        is_silent = not (written or _objections(tally.findings))
        if is_idle_for_no_reason or (is_idle and is_silent):
            tally.findings.append(nothing_replayed(self._settings, pages))
        elif is_silent and not tally.held:
            tally.findings.append(_NONE_HELD)
        return self._report(tally, replayed, len(pages), written)

    def close(self) -> None:
        if self._replay:
            self._replay.close()

    def _open_ledger(self) -> "Keeper | None":
        named, baseline = self._settings.ledger, self._wishes.baseline
        if not named and baseline is None and not (self._config.root / _DEFAULT_LEDGER).exists():
            return None
        from truegreen.docs.ledger.keeper import Keeper

        return Keeper(self._config, named or _DEFAULT_LEDGER, baseline)

    def _needs_replay(self) -> bool:
        """It is slow to load. Besides running recipes, it knows the secrets and checks its keys."""
        settings = self._settings
        secrets = settings.env, settings.vars
        checked = settings.fail_if, settings.hosts, settings.foreign_hosts, settings.services
        return "recipes" in self._kinds or any((*secrets, *checked))

    def _new_replay(self, targets: dict[str, Target]) -> "Replay":
        from truegreen.docs.replay.pages import Replay

        setup, wishes = list(self._setup.values()), self._wishes
        return Replay(
            self._config,
            self._settings,
            targets,
            setup,
            transcript=wishes.transcript,
            update=wishes.update,
        )

    def _replayed(self, pages: Sequence[Page], progress: Progress) -> Replayed:
        if self._replay is None or "recipes" not in self._kinds:
            return Replayed()
        if min(self._settings.jobs, len(pages)) < 2:
            return self._replay.run(pages, progress)
        from truegreen.docs.jobs import replay_in_parallel

        return replay_in_parallel(
            self._config, self._settings, pages, self._replay, self._new_replay, progress
        )

    def _other_claims(self, pages: list[Page], replayed: Replayed, progress: Progress) -> Tally:
        targets = list(self._targets.values())
        return check_claims(
            self._config, self._settings, pages, self._kinds, targets, replayed.exercised, progress
        )

    def _update(self, pages: Sequence[Page], tally: Tally, replayed: Replayed) -> list[str]:
        from truegreen.docs.update.pages import update_pages

        by_path = self._setup | {page.path: page for page in pages}
        drifted = [result for result in replayed.results if result.edits]
        updated, diff = update_pages(self._config.root, self._settings, by_path, drifted)
        settled = {id(result.finding) for result in updated}
        tally.findings = [
            Finding("updated", "note", f"rewritten: {each.message}", each.path, each.line)
            if id(each) in settled
            else each
            for each in tally.findings
        ]
        lines = [self._evidence.mask(line) for line in diff]
        tally.extra["diff"] = "\n".join(lines)
        return lines + (self._ledger.tighten() if self._ledger else [])

    def _report(self, tally: Tally, replayed: Replayed, pages: int, written: list[str]) -> Report:
        findings = [self._evidence.mask_finding(finding) for finding in tally.findings]
        counts = counts_of(replayed, findings) | tally.counts
        verdict = "done" if written and not _objections(findings) else judge(findings, tally.held)
        if self._wishes.transcript:
            tally.extra["recipes"] = transcript_of(replayed.results, self._evidence)
        for target in self._targets.values():
            if target.worker:
                tally.extra["python"] = target.worker.python
        summary = closing_line(counts, pages, "recipes" in self._kinds)
        return Report("docs", verdict, findings, counts, summary, written, tally.extra)


def nothing_replayed(settings: DocsSettings, pages: Sequence[Page]) -> Finding:
    fix = "for docs that have no recipes, leave them out with `--only` or the key `only`"
    if not settings.all and any(b"curl " in page.content for page in pages):
        fix = "put `<!-- doccheck -->` above a block of curl commands, or pass --all"
    return Finding("nothing-checked", "unmeasured", "no recipe was replayed", fix=fix)


def _objections(findings: Iterable[Finding]) -> set[str]:
    """The codes of what keeps a run from green."""
    return {each.code for each in findings if each.outcome in ("fail", "unmeasured")}
