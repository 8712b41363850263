"""Holding the ledger to the debt rule: the age of each row, its tracking item, and the ceiling."""

import datetime as dt
import re

from truegreen.core.config import Config
from truegreen.core.files import read_bytes, write_atomic
from truegreen.core.findings import Tally
from truegreen.core.git import find_git_root, git
from truegreen.debts.rule import Ceiling, Debt, judge_debts, today
from truegreen.docs.ledger.file_format import LedgerFile, Row


def judge_rows(config: Config, ledger: LedgerFile, rows: list[Row]) -> Tally:
    """Check the age and the item of each of `rows`, and the whole ledger against its ceiling."""
    pending = [row for row in rows if row.board.lower() == "pending"]
    committed = (
        _commit_dates(config, ledger.path) if any(row.since is None for row in pending) else {}
    )
    debts = [
        Debt(
            row.id,
            committed.get(row.line, str(today())) if row.since is None else row.since,
            ledger.path,
            row.line,
        )
        for row in pending
    ]
    tally = judge_debts(config, debts, None, needs_tracker=False)
    if ledger.ceiling is not None:
        tally.findings += Ceiling(ledger.ceiling, ledger.path, ledger.ceiling_line).findings(
            len(ledger.rows)
        )
    return tally


def lower_ceiling(config: Config, ledger: LedgerFile) -> bool:
    """Set the ceiling to the number of rows, if that is lower. Returns whether it was."""
    if ledger.ceiling is None or ledger.ceiling <= len(ledger.rows):
        return False
    content = read_bytes(config.root / ledger.path, ledger.path)
    lines = content.splitlines(keepends=True)
    index = ledger.ceiling_line - 1
    # The number may stand on a later line, after comments.
    written = rb"""(ceiling["']?\s*:(?>\s|#.*)*+["']?)\+?\d\w*"""
    rest, found = re.subn(written, rb"\g<1>%d" % len(ledger.rows), b"".join(lines[index:]), count=1)
    write_atomic(config.root / ledger.path, b"".join(lines[:index]) + rest)
    return bool(found)


def _commit_dates(config: Config, path: str) -> dict[int, str]:
    """When each line of the file was committed. git gives the present for a new line."""
    file = config.root / path
    if find_git_root(file.parent) is None:
        return {}
    blame = git(file.parent, "blame", "-w", "--line-porcelain", "--", file.name).stdout
    times = re.findall(rb"(?m)^author-time (\d+)$", blame)
    return {
        line: dt.datetime.fromtimestamp(int(time), dt.UTC).isoformat()
        for line, time in enumerate(times, 1)
    }
