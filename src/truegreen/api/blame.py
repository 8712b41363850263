"""Whether a change is the reason that verify could not certify a worktree."""

import re
from pathlib import Path

from truegreen.api.verify import verify_commit, verify_status
from truegreen.core.config import Config, load_config
from truegreen.core.findings import Refusal, Report
from truegreen.core.git import git
from truegreen.verify.base import find_base
from truegreen.verify.record import RecordStore
from truegreen.verify.snapshot import take_snapshot
from truegreen.verify.worktrees import worktree_at

# Causes that lie outside the files, so that no change is to blame for them.
_OUTSIDE_CAUSES = frozenset(
    {"base-unknown", "killed", "tree-changed", "system-error", "unwritable-file", "git-failed"}
)


def is_caused_by_change(report: Report, folder: Path, chosen: str | None = None) -> bool:
    """True for a hang, no tests or a broken config that the base does not have.

    To know, the base is verified too, once. Also true if the change began to import ignored source.
    """
    ignored = report.extra.get("ignored", {})
    causes = set()
    if report.verdict in ("unmeasured", "refused"):
        causes = {each.code for each in report.findings if each.blocks_green} - _OUTSIDE_CAUSES
    if not (causes or ignored):
        return False
    worktree = worktree_at(folder)
    now = take_snapshot(worktree.top)
    chosen = chosen or RecordStore(worktree.folder).chosen_base(now.branch)
    base = find_base(worktree.top, chosen, now.head, now.branch).commit or now.head
    if base is None or (base == now.head and not now.changes):
        return False
    names = "|".join(re.sub(r"\W", ".", Path(path).stem) for path in ignored)
    if names and git(worktree.top, "diff", "--name-only", f"-G{names}", base, "--").stdout:
        return True
    return bool(causes and causes - _causes_on(base, folder))


def _causes_on(base: str, folder: Path) -> set[str]:
    try:
        config = load_config(folder)
    except Refusal:
        config = Config(folder)
    # The worktree's config may be what is broken. Only its choice of interpreter is needed.
    config = Config(config.root, {k: v for k, v in config.table.items() if k == "python"})
    report = verify_status(config, commit=base)
    if report.extra.get("stale", True) or report.extra.get("reported"):
        report = verify_commit(config, base)
    return {each.code for each in report.findings if each.blocks_green}
