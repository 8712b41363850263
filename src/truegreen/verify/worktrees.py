"""The worktrees of a repository, found by path or by branch."""

import os
import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from truegreen.core.findings import Refusal
from truegreen.core.git import git, git_output

# A path may hold a newline, and `worktree list` has `-z` only since git 2.36.
_ENTRY = re.compile(
    r"^worktree (.*?)\n(?:(bare)|HEAD \w+(?:\nbranch refs/heads/([^\n]+))?)$",
    re.DOTALL | re.MULTILINE,
)


class Worktree(Struct, frozen=True):
    top: Path
    git_folder: Path
    common_folder: Path

    @property
    def folder(self) -> Path:
        """Where its record lives. git gives each linked worktree a name of its own."""
        is_main = self.git_folder == self.common_folder
        name = "main" if is_main else f"linked-{self.git_folder.name}"
        return self.common_folder / "truegreen/verify" / name

    @property
    def checkout_cache(self) -> Path:
        """Build caches for its scratch checkouts. Their files are always newer than any entry."""
        folder = self.git_folder / "truegreen/checkout-cache"
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def worktree_at(folder: Path) -> Worktree:
    questions = ["--show-toplevel", "--git-dir", "--git-common-dir"]
    answer = git(folder, "rev-parse", *questions)
    if answer.returncode:
        reason = os.fsdecode(answer.stderr).strip().removeprefix("fatal: ")
        raise Refusal(
            "not-a-git-worktree",
            f"{folder} is not in a git worktree: {reason}",
            fix="run it in a checkout, or name one: truegreen verify PATH",
        )
    paths = os.fsdecode(answer.stdout)[:-1].split("\n")
    if len(paths) != len(questions):  # A folder's name holds a newline.
        paths = [git_output(folder, "rev-parse", question)[:-1] for question in questions]
    return Worktree(*((folder / path).resolve() for path in paths))


def list_worktrees(folder: Path) -> dict[Path, str | None]:
    """The branch of each worktree that is still on disk."""
    found = {}
    entries = _ENTRY.findall(git_output(folder, "worktree", "list", "--porcelain"))
    for number, (path, is_bare, branch) in enumerate(entries):
        top = Path(path).resolve()
        if number == 0 and not is_bare:
            found[_main_top(top, folder)] = branch or None
        elif number and os.path.exists(top / ".git"):
            found[top] = branch or None
    return found


def _main_top(listed: Path, here: Path) -> Path:
    """For a submodule, or after `--separate-git-dir`, git lists the git folder in its place.

    Where nothing leads back from that folder it stays, so that the worktree is not passed over.
    """
    for folder in (here, listed):
        with suppress(Refusal):
            worktree = worktree_at(folder)
            if worktree.git_folder == worktree.common_folder:
                return worktree.top
    return listed


def folder_named(name: str, here: Path) -> Path:
    """A branch outranks a folder of the same name, which `./name` still reaches."""
    is_repository = git(here, "rev-parse", "--git-dir").returncode == 0
    known = list_worktrees(here) if is_repository else {}
    for top, branch in known.items():
        if branch == name.removeprefix("refs/heads/"):
            return top
    if name and os.path.isdir(here / name):
        return (here / name).resolve()
    names = ", ".join(branch or str(top) for top, branch in known.items())
    raise Refusal(
        "unknown-stream",
        f"`{name}` is neither a folder nor a branch that a worktree has checked out",
        fix=f"name one of: {names}" if names else "give the path of a worktree",
    )
