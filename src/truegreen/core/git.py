"""Asking git, also from inside a hook."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from truegreen.core.findings import Refusal

if TYPE_CHECKING:
    from subprocess import CompletedProcess

# `git rev-parse --local-env-vars`. Hooks export these, and they override `git -C`. The two that
# carry settings, GIT_CONFIG_COUNT and GIT_CONFIG_PARAMETERS, stay: git keeps them for a submodule.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
_NEVER_PROJECT_FILES = frozenset({"node_modules", "__pycache__", "site-packages"})


def clean_environment() -> dict[str, str]:
    """The process environment, less what would point a child's git at another repository."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


def git(
    folder: Path, *arguments: str, stdin: bytes = b"", index: Path | None = None
) -> "CompletedProcess[bytes]":
    """Run git in `folder`. With `index`, it uses that file in place of the repository's index."""
    import subprocess

    environment = clean_environment() | ({"GIT_INDEX_FILE": str(index)} if index else {})
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        return subprocess.run(command, input=stdin, capture_output=True, env=environment)
    except FileNotFoundError:
        raise Refusal("missing-tool", "git is not on PATH", fix="install git") from None


def git_output(folder: Path, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> str:
    """What a git command that has to succeed prints."""
    result = git(folder, *arguments, stdin=stdin, index=index)
    if result.returncode:
        reason = os.fsdecode(result.stderr).strip()
        raise Refusal("git-failed", f"git {' '.join(arguments)[:80]} failed: {reason}")
    return os.fsdecode(result.stdout)


def git_answer(folder: Path, *arguments: str) -> str | None:
    """What a git command prints, stripped, or `None` if it fails."""
    result = git(folder, *arguments)
    return None if result.returncode else os.fsdecode(result.stdout).strip()


def find_git_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def is_ignored(root: Path, path: Path) -> bool:
    if find_git_root(root) is None:
        return False
    return git(path.parent, "check-ignore", "-q", "--", path.name).returncode != 1


def project_files(root: Path) -> list[str]:
    """The files below `root` that git does not ignore, sorted, relative and with `/`."""
    if find_git_root(root) is None or git(root, "check-ignore", "-q", ".").returncode == 0:
        return sorted(_walk(root))
    listed = git_output(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted(name for name in set(listed.split("\0")) if os.path.isfile(f"{root}/{name}"))


def _walk(root: Path) -> list[str]:
    """With no git to ask, leave out hidden folders and installed packages."""
    found, waiting = [], [""]
    while waiting:
        prefix = waiting.pop()
        with suppress(OSError), os.scandir(f"{root}/{prefix}") as entries:
            for entry in entries:
                name = entry.name
                if not entry.is_dir():
                    found.append(prefix + name)
                elif name[0] != "." and name not in _NEVER_PROJECT_FILES and not entry.is_symlink():
                    waiting.append(f"{prefix}{name}/")
    return found
