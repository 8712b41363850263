"""The base: the commit that a change grew from, and against which it is judged."""

import re
import shlex
from pathlib import Path

from msgspec import Struct

from truegreen.core.git import git_answer, git_output

_DEFAULT_BRANCHES = (
    "refs/remotes/origin/HEAD",
    *(
        f"refs/{where}/{name}"
        for where in ("heads", "remotes/origin")
        for name in ("main", "master")
    ),
    *(
        f"refs/{where}/{name}"
        for where in ("heads", "remotes/origin")
        for name in ("trunk", "develop")
    ),
)


class Base(Struct, frozen=True):
    ref: str | None
    # `None` where the ref is missing, or shares no known history with the commit.
    commit: str | None
    # The commit is the default branch itself, with nothing that its upstream lacks.
    is_level: bool = False
    is_chosen: bool = False


def resolve_commit(top: Path, ref: str) -> str | None:
    return git_answer(top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")


def pinned(top: Path, ref: str) -> str:
    """`HEAD~3` means another commit after the next one, so what it means today is kept."""
    is_relative = re.search(r"^HEAD$|^@$|[~^]|@\{", ref)
    return (is_relative and resolve_commit(top, ref)) or ref


def find_base(top: Path, chosen: str | None, head: str | None, branch: str | None) -> Base:
    """The base of the commit `head`, which is the tip of `branch` if that is given."""
    if chosen:
        return Base(chosen, _merge_base(top, chosen, head), is_chosen=True)
    fields = "--format=%(refname) %(symref) %(upstream)"
    listed = git_output(top, "for-each-ref", fields, *_DEFAULT_BRANCHES).splitlines()
    refs = {ref: rest for ref, *rest in (line.split(" ") for line in listed)}
    ref = next((each for each in _DEFAULT_BRANCHES if each in refs), None)
    if ref is None:
        return Base(None, None)
    target, upstream = refs[ref]
    name = _branch_of(target or ref)
    commit = _merge_base(top, ref, head)
    may_be_default = branch in (name, None)
    # On the default branch, the change is whatever has not been pushed.
    if commit and commit == head and may_be_default and ref.startswith("refs/heads/"):
        upstream = upstream or f"refs/remotes/origin/{name}"
        if pushed := _merge_base(top, upstream, head):
            ref, commit = upstream, pushed
    return Base(ref, commit, is_level=bool(commit) and commit == head and may_be_default)


def changed_between(top: Path, old: str, new: str) -> set[str]:
    listed = git_output(top, "diff-tree", "-r", "-z", "--name-only", old, new, "--")
    return set(listed.split("\0")) - {""}


def changed_by(top: Path, commit: str) -> set[str] | None:
    """The paths that one commit changed, or `None` if a shallow clone lacks its parent."""
    header = git_output(top, "cat-file", "commit", commit).partition("\n\n")[0]
    parent = re.search(r"^parent (\w+)", header, re.MULTILINE)
    if parent is None:
        return set(git_output(top, "ls-tree", "-r", "-z", "--name-only", commit).split("\0"))
    return changed_between(top, parent[1], commit) if resolve_commit(top, parent[1]) else None


def has_other_history(top: Path) -> bool:
    """Whether there could be a base: a full repository with just one branch has none."""
    branches = git_output(top, "for-each-ref", "--count=2", "refs/heads", "refs/remotes")
    return len(branches.splitlines()) > 1 or _is_shallow(top)


def fetch_command(top: Path, base: Base) -> str:
    """The command most likely to make the base known."""
    fetch = "git fetch --unshallow" if _is_shallow(top) else "git fetch"
    branch = _branch_of(base.ref or "main")
    if branch == "HEAD" or re.fullmatch("[0-9a-f]{7,}", branch):
        return f"{fetch} origin"
    is_local = base.ref == branch
    return f"{fetch} origin " + shlex.quote(
        f"{branch}:{branch if is_local else f'refs/remotes/origin/{branch}'}"
    )


def _merge_base(top: Path, ref: str, head: str | None) -> str | None:
    return git_answer(top, "merge-base", "--", ref, head) if head else None


def _branch_of(ref: str) -> str:
    return re.sub("^(refs/(remotes|heads)/)?(origin/)?", "", ref)


def _is_shallow(top: Path) -> bool:
    return git_answer(top, "rev-parse", "--is-shallow-repository") == "true"
