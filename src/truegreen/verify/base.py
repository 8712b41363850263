"""The commit that a stream grew from, which says whose format drift is whose."""

import re
import shlex
from pathlib import Path

from msgspec import Struct

from truegreen.core.git import git, git_output

_DEFAULT_BRANCHES = (
    "refs/remotes/origin/HEAD",
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
)


class Base(Struct, frozen=True):
    ref: str | None
    # `None` where the ref is missing, or shares no known history with HEAD.
    commit: str | None


def pinned(top: Path, ref: str) -> str:
    """`HEAD~3` means another commit after the next one, so what it means today is kept."""
    if not re.search(r"^HEAD$|^@$|[~^]|@\{", ref):
        return ref
    return _answer(top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}") or ref


def find_base(top: Path, chosen: str | None) -> Base:
    ref = chosen or _default_branch(top)
    return Base(ref, _answer(top, "merge-base", "--", ref, "HEAD") if ref else None)


def committed_since(top: Path, commit: str) -> set[str]:
    listed = git_output(top, "diff-tree", "-r", "-z", "--name-only", commit, "HEAD", "--")
    return set(listed.split("\0"))


def fetch_command(top: Path, base: Base) -> str:
    """The command most likely to make the base known."""
    is_shallow = _answer(top, "rev-parse", "--is-shallow-repository") == "true"
    fetch = "git fetch --unshallow" if is_shallow else "git fetch"
    branch = re.sub("^(refs/(remotes|heads)/)?(origin/)?", "", base.ref or "main")
    if branch == "HEAD" or re.fullmatch("[0-9a-f]{7,}", branch):
        return f"{fetch} origin"
    is_local = base.ref == branch
    return f"{fetch} origin " + shlex.quote(
        f"{branch}:{branch if is_local else f'refs/remotes/origin/{branch}'}"
    )


def _default_branch(top: Path) -> str | None:
    present = git_output(top, "for-each-ref", "--format=%(refname)", *_DEFAULT_BRANCHES).split()
    return next((ref for ref in _DEFAULT_BRANCHES if ref in present), None)


def _answer(top: Path, *question: str) -> str | None:
    answer = git(top, *question)
    return None if answer.returncode else answer.stdout.decode().strip()
