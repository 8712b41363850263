"""The debt rule: a known failure is tracked, recent, and one of a bounded number."""

import datetime as dt
from collections.abc import Iterator, Sequence
from contextlib import closing

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Outcome, Tally
from truegreen.core.wording import counted
from truegreen.debts.settings import DebtSettings
from truegreen.debts.tracker import Tracker, Unreachable, normalised


class Debt(Struct, frozen=True):
    """One known failure, and where it is written down."""

    # An issue number or a board id.
    item: str
    # As written: an ISO date, or a timestamp such as git's `%cI`.
    since: str | None
    path: str
    line: int | None = None

    def finding(self, code: str, outcome: Outcome, message: str, fix: str) -> Finding:
        return Finding(code, outcome, message, self.path, self.line, fix)


class Ceiling(Struct, frozen=True):
    """The most debts that there may be, and where that is written down."""

    limit: int
    path: str
    line: int | None = None

    def lowered(self, count: int) -> int:
        """What a tool may write in its place."""
        return min(self.limit, count)

    def findings(self, count: int) -> list[Finding]:
        if count <= self.limit:
            return []
        message = f"{counted(count, 'known failure')}, but the ceiling is {self.limit}"
        fix = "fix one, or raise the ceiling by hand, where a review will see it"
        return [Finding("ceiling-exceeded", "fail", message, self.path, self.line, fix)]


def today() -> dt.date:
    """In UTC, so that a laptop and CI agree on a debt's age."""
    return dt.datetime.now(dt.UTC).date()


def judge_debts(
    config: Config, debts: Sequence[Debt], ceiling: Ceiling | None, *, needs_tracker: bool
) -> Tally:
    """All that is wrong with these debts, and in `extra["debts"]` the time that each has left.

    Whether a debt still happens is for its gate to measure. None counts as a claim that held.
    """
    settings = config.section("debts", DebtSettings)
    findings = ceiling.findings(len(debts)) if ceiling else []
    listed = []
    for debt in debts:
        start = _start(debt.since)
        days_left = None if start is None else settings.max_age_days - (today() - start).days
        findings += _age_findings(debt, start, settings.max_age_days)
        listed.append(
            {"id": debt.item, "path": debt.path, "since": debt.since, "days_left": days_left}
        )
    if debts and (tracker := _open_tracker(config, settings)):
        with closing(tracker):
            findings += _tracker_findings(debts, tracker)
    elif needs_tracker:
        fix = "set `board` or `github` under [debts]"
        findings += [
            debt.finding("no-tracker", "unmeasured", f"no tracker to look up {debt.item} in", fix)
            for debt in debts
        ]
    return Tally(findings, extra={"debts": listed})


def _start(since: str | None) -> dt.date | None:
    try:
        moment = dt.datetime.fromisoformat((since or "").strip())
        return (moment.astimezone(dt.UTC) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError):
        return None


def _age_findings(debt: Debt, start: dt.date | None, max_age: int) -> Iterator[Finding]:
    fix = "write the day on which the debt began, as YYYY-MM-DD"
    if start is None:
        problem = f"has the unreadable date {debt.since!r}" if debt.since else "has no date"
    # East of Greenwich, the date on the wall is ahead for part of the day.
    elif start > max(today(), dt.date.today()):
        problem = f"is dated {start}, in the future"
    elif (age := (today() - start).days) > max_age:
        problem = f"is {counted(age, 'day')} old, and max_age_days is {max_age}"
        fix = "fix what it excuses, then delete it"
    else:
        return
    yield debt.finding("debt-expired", "fail", f"the debt {debt.item} {problem}", fix)


def _open_tracker(config: Config, settings: DebtSettings) -> Tracker | None:
    if settings.board:
        from truegreen.debts.board import Board

        return Board(config.root, settings.board)
    if settings.github:
        from truegreen.debts.github import GitHub

        return GitHub(settings.github)
    return None


def _tracker_findings(debts: Sequence[Debt], tracker: Tracker) -> Iterator[Finding]:
    objections: dict[str, str | None] = {}
    for debt in debts:
        item = normalised(debt.item)
        try:
            if item not in objections:
                objections[item] = tracker.objection(item)
        except Unreachable as error:
            message = f"cannot tell whether {debt.item} is open: {error}"
            yield debt.finding("tracker-unreachable", "unmeasured", message, "check [debts]")
            continue
        if objections[item]:
            message = f"the tracking item {debt.item} {objections[item]}"
            fix = "fix the failure and delete the debt, or track it under an open item"
            yield debt.finding("debt-closed", "fail", message, fix)
