"""The docs gate: replay, the other claims and the ledger, as one report."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress, Report, Tally, judge, no_progress
from truegreen.core.wording import counted
from truegreen.docs.claims import check_claims
from truegreen.docs.pages import Page, read_setup
from truegreen.docs.replay.pages import Replay
from truegreen.docs.replay.results import Replayed
from truegreen.docs.settings import KINDS, DocsSettings
from truegreen.docs.summary import closing_line, counts_of, transcript_of
from truegreen.http.target import Target

if TYPE_CHECKING:
    from truegreen.docs.ledger.rows import Ledger

DEFAULT_LEDGER = "docs/claims.yaml"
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
        self._setup = read_setup(config.root, settings) if "recipes" in self._kinds else []
        self._ledger_path = settings.ledger or DEFAULT_LEDGER
        self._ledger = self._read_ledger()
        self._replay = self._new_replay(targets)
        self._evidence = self._replay.setting.evidence

    def check(
        self,
        pages: Sequence[Page],
        covers: Callable[[str], bool],
        progress: Progress = no_progress,
        *,
        needs_recipes: bool = True,
    ) -> Report:
        """`covers` tells whether a page would be among `pages` if it existed."""
        setup = {page.path for page in self._setup}
        replayed = self._replayed([page for page in pages if page.path not in setup], progress)
        targets = list(self._targets.values())
        tally = check_claims(
            self._config,
            self._settings,
            list(pages),
            self._kinds,
            targets,
            replayed.exercised,
            progress,
        )
        is_idle = needs_recipes and "recipes" in self._kinds and not replayed.counts["requests"]
        has_reason = any(each.outcome in ("fail", "unmeasured") for each in replayed.findings)
        tally.findings = replayed.findings + tally.findings
        is_trusted = not any(
            each.code in ("control-failed", "target-unavailable") for each in tally.findings
        )
        listing: list[str] = []
        if self._wishes.baseline and is_trusted and not (is_idle and not has_reason):
            listing += self._write_baseline(self._wishes.baseline, tally, replayed)
        if self._ledger:
            replayed_setup = {result.path for result in replayed.results} & setup
            self._apply_ledger(
                self._ledger, lambda doc: covers(doc) or doc in replayed_setup, tally, replayed
            )
        if self._wishes.update and is_trusted:
            listing += self._update(
                [*self._setup, *(page for page in pages if page.path not in setup)], tally, replayed
            )
        tally.held += sum(result.state == "pass" for result in replayed.results)
        is_explained = any(each.outcome in ("fail", "unmeasured") for each in tally.findings)
        if not listing and (
            (is_idle and not (has_reason and is_explained)) or not (tally.held or is_explained)
        ):
            tally.findings.append(
                nothing_replayed(self._settings, pages) if is_idle else _NONE_HELD
            )
        return self._report(tally, replayed, len(pages), listing)

    def close(self) -> None:
        self._replay.close()

    def _new_replay(self, targets: dict[str, Target]) -> Replay:
        wishes = self._wishes
        return Replay(
            self._config,
            self._settings,
            targets,
            self._setup,
            transcript=wishes.transcript,
            update=wishes.update,
        )

    def _replayed(self, pages: Sequence[Page], progress: Progress) -> Replayed:
        if "recipes" not in self._kinds:
            return Replayed(counts={"requests": 0})
        if min(self._settings.jobs, len(pages)) < 2:
            return self._replay.run(pages, progress)
        from truegreen.docs.jobs import replay_in_parallel

        return replay_in_parallel(
            self._config, self._settings, pages, self._replay, self._new_replay, progress
        )

    def _read_ledger(self) -> "Ledger | None":
        ledger = None
        is_required = self._settings.ledger and not self._wishes.baseline
        if is_required or (self._config.root / self._ledger_path).exists():
            from truegreen.docs.ledger.rows import read_ledger

            ledger = read_ledger(self._config, self._ledger_path)
        if self._wishes.baseline is not None:
            from truegreen.docs.ledger.baseline import refuse_second_baseline

            refuse_second_baseline(ledger, self._wishes.baseline)
        return ledger

    def _write_baseline(self, item: str, tally: Tally, replayed: Replayed) -> list[str]:
        from truegreen.docs.ledger.baseline import write_baseline
        from truegreen.docs.ledger.rows import read_ledger

        write_baseline(self._config, self._ledger_path, item, tally.findings, replayed.results)
        self._ledger = read_ledger(self._config, self._ledger_path)
        return [f"wrote {counted(len(self._ledger.rows), 'row')} to {self._ledger_path}"]

    def _apply_ledger(
        self, ledger: "Ledger", covers: Callable[[str], bool], tally: Tally, replayed: Replayed
    ) -> None:
        from truegreen.docs.ledger.debts import judge_rows
        from truegreen.docs.ledger.judging import Scope, apply_rows

        rows = list(filter(Scope(covers, self._kinds).includes, ledger.rows))
        tally.findings = apply_rows(ledger, rows, tally.findings, replayed.results)
        tally.add(judge_rows(self._config, ledger, rows))

    def _update(self, pages: Sequence[Page], tally: Tally, replayed: Replayed) -> list[str]:
        from truegreen.docs.ledger.debts import lower_ceiling
        from truegreen.docs.update.pages import update_pages

        drifted = [result for result in replayed.results if result.edits]
        updated, diff = update_pages(self._config.root, self._settings, pages, drifted)
        notes = {
            id(each.finding): Finding(
                "updated", "note", f"rewritten: {each.finding.message}", each.path, each.line
            )
            for each in updated
            if each.finding
        }
        tally.findings = [notes.get(id(finding), finding) for finding in tally.findings]
        listing = [self._evidence.mask(line) for line in diff.splitlines()]
        tally.extra["diff"] = "\n".join(listing)
        if self._ledger and lower_ceiling(self._config, self._ledger):
            listing.append(
                f"lowered the ceiling in {self._ledger_path} to {len(self._ledger.rows)}"
            )
        return listing

    def _report(self, tally: Tally, replayed: Replayed, pages: int, written: list[str]) -> Report:
        findings = [self._evidence.mask_finding(finding) for finding in tally.findings]
        counts = counts_of(replayed, findings) | tally.counts
        verdict = judge(findings, tally.held or len(written))
        if self._wishes.transcript:
            tally.extra["recipes"] = transcript_of(replayed.results, self._evidence)
        if python := next(
            (each.worker.python for each in self._targets.values() if each.worker), None
        ):
            tally.extra["python"] = python
        summary = closing_line(counts, pages, "recipes" in self._kinds)
        return Report(
            "docs",
            "done" if written and verdict == "green" else verdict,
            findings,
            counts,
            summary,
            written,
            tally.extra,
        )


def nothing_replayed(settings: DocsSettings, pages: Sequence[Page]) -> Finding:
    fix = "`--only anchors,routes,defaults,counts` checks docs that have no recipes"
    if not settings.all and any(b"curl " in page.content for page in pages):
        fix = "put `<!-- doccheck -->` above a block of curl commands, or pass --all"
    return Finding("nothing-checked", "unmeasured", "no recipe was replayed", fix=fix)
