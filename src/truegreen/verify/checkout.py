"""Scratch checkouts: a commit's files in a temporary folder, as a repository of their own.

They borrow the objects of the user's repository, and write nothing to it but a small lock file.
They cannot live in its git folder: jest and vitest skip any path that has `.git` in it, and node
and cargo would find the worktree's packages in the folders above.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from truegreen.core.git import git_output
from truegreen.verify.base import resolve_commit
from truegreen.verify.ignored_sources import is_version_file
from truegreen.verify.worktrees import Worktree

_PREFIX = "truegreen-checkout-"
# With these, git writes every file, and leaves the repository's hooks and monitor alone.
_PLAIN_CHECKOUT = (
    *("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"),
    *("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=", "-c", "submodule.recurse=0"),
    "--literal-pathspecs",
)
# Ignored files beyond this are left out, the largest folders first.
MAX_IGNORED_BYTES = 256 * 2**20


class Checkout:
    """Paths are relative to the top, here and in the worktree that it was made from."""

    def __init__(self, source: Path, top: Path) -> None:
        self.top = top
        self._source = source
        self._git_folder, self._common_folder = (
            source / git_output(source, "rev-parse", question)[:-1]
            for question in ("--git-dir", "--git-common-dir")
        )

    def restore(self, commit: str, paths: Collection[str]) -> None:
        """Write these paths as `commit` has them."""
        if paths:
            names = os.fsencode("\0".join(paths))
            options = ("--pathspec-from-file=-", "--pathspec-file-nul")
            self._git("restore", f"--source={commit}", "--worktree", *options, stdin=names)

    def copy(self, paths: Collection[str]) -> None:
        """Write these paths as the worktree has them, and remove those that it lacks."""
        self.remove(paths)
        for path in filter(self._is_inside, paths):
            source, target = self._source / path, self.top / path
            if os.path.lexists(source):
                target.parent.mkdir(parents=True, exist_ok=True)
                _copy(source, target)

    def write(self, path: str, text: str) -> None:
        if self._is_inside(path) and not (self.top / path).is_symlink():
            (self.top / path).write_text(text, "utf-8", "surrogateescape")

    def remove(self, paths: Collection[str]) -> None:
        for path in filter(self._is_inside, paths):
            _remove(self.top / path)

    def borrow_ignored(self, *, only_packages: bool) -> None:
        """Link the worktree's installed packages, and copy what else it ignores, caches aside."""
        listed = git_output(
            self._source,
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        )
        sizes = {}
        # A folder whose files are all ignored is listed, and then each of them too.
        for path in (each.rstrip("/") for each in listed.split("\0") if each):
            source = self._source / path
            if os.path.lexists(self.top / path) or not self._is_inside(path):
                continue
            if not (self.top / path).parent.is_dir():
                continue
            if source.is_dir() and (source.name == "node_modules" or _is_environment(source)):
                self._link_packages(source, self.top / path)
            elif not only_packages or source.name.startswith(".pnp.") or is_version_file(source):
                sizes[path] = _size_to_copy(source)
        room = MAX_IGNORED_BYTES
        for path in sorted(sizes, key=sizes.__getitem__):
            if (room := room - sizes[path]) >= 0:
                with suppress(OSError):
                    _copy(self._source / path, self.top / path)

    def _link_packages(self, source: Path, target: Path) -> None:
        """A folder of links, so that what tools add or delete there stays in the checkout."""
        target.mkdir()
        for entry in source.iterdir():
            real = Path(os.path.realpath(entry))
            is_member = real.is_relative_to(self._source) and "node_modules" not in real.parts
            if entry.name.startswith("@") and entry.is_dir():
                self._link_packages(entry, target / entry.name)
            # A workspace links its members to each other. Those have to be the checkout's own.
            elif is_member and entry.is_symlink() and "node_modules" in entry.parts:
                (target / entry.name).symlink_to(self.top / real.relative_to(self._source))
            elif not entry.name.startswith((".cache", ".vite", ".tmp")):
                (target / entry.name).symlink_to(entry)

    def _is_inside(self, path: str) -> bool:
        """A commit can have a link where the worktree has a folder. Never follow it out."""
        return Path(os.path.realpath((self.top / path).parent)).is_relative_to(self.top)

    def _git(self, *arguments: str, stdin: bytes = b"") -> str:
        """Run in the user's repository, for its filters and its way to fetch missing files."""
        options = (*_PLAIN_CHECKOUT, f"--work-tree={self.top}", f"--git-dir={self._git_folder}")
        return git_output(
            self.top, *options, *arguments, stdin=stdin, index=self.top / ".git/index"
        )

    def fill(self, commit: str) -> None:
        """Make the repository, with the same refs, and write the files of `commit`."""
        common = self._common_folder
        self.top.mkdir(parents=True, exist_ok=True)
        hashes = ["--object-format=sha256"] if len(commit) > 40 else []
        git_output(self.top, "init", "--quiet", "--template=", *hashes)
        own = self.top / ".git"
        (own / "objects/info/alternates").write_bytes(os.fsencode(common / "objects") + b"\n")
        if (common / "shallow").exists():
            shutil.copy(common / "shallow", own)
        refs = git_output(self._source, "for-each-ref", "--format=%(objectname) %(refname)")
        (own / "packed-refs").write_bytes(os.fsencode(refs))
        (own / "HEAD").write_text(f"{commit}\n")
        self._git("read-tree", "--reset", "-u", commit)
        self._fill_submodules(commit)

    def _fill_submodules(self, commit: str) -> None:
        """Those that the worktree has fetched. Any other is for `setup` to fetch."""
        if not (self.top / ".gitmodules").exists():
            return
        for entry in git_output(self.top, "ls-tree", "-r", "-z", commit).split("\0"):
            if entry.startswith("160000 "):
                facts, _, path = entry.partition("\t")
                inner, source = facts.split()[2], self._source / path
                if (source / ".git").exists() and resolve_commit(source, inner):
                    Checkout(source, self.top / path).fill(inner)


@contextmanager
def scratch_checkout(worktree: Worktree, source: Path, commit: str) -> Iterator[Checkout]:
    """A checkout of a commit of the repository at `source`, on behalf of a run in `worktree`."""
    name = _PREFIX + os.urandom(8).hex()
    folder = Path(os.path.realpath(tempfile.gettempdir()), name)
    claims = worktree.common_folder / "truegreen/checkouts"
    claims.mkdir(parents=True, exist_ok=True)
    # The claim names the folder. Its lock lasts as long as this process, however that ends.
    with open(claims / name, "xb", buffering=0) as claim:
        fcntl.flock(claim, fcntl.LOCK_EX)
        claim.write(os.fsencode(folder))
        try:
            folder.mkdir(mode=0o700)
            checkout = Checkout(source, folder / (source.name or "project"))
            checkout.fill(commit)
            yield checkout
        finally:
            _remove(folder)
            (claims / name).unlink(missing_ok=True)


def remove_abandoned_checkouts(worktree: Worktree) -> None:
    """Those of runs that were killed."""
    for path in (worktree.common_folder / "truegreen/checkouts").glob(f"{_PREFIX}*"):
        with suppress(OSError), open(path, "rb") as claim:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            folder = Path(os.fsdecode(claim.read()))
            if folder.name == path.name:
                _remove(folder)
                path.unlink()


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        # Go's module cache, and some tests, leave folders that their owner cannot write to.
        for folder, _, _ in os.walk(path):
            os.chmod(folder, 0o700)
        shutil.rmtree(path, ignore_errors=True)


def _copy(source: Path, target: Path) -> None:
    """With a new modification time, by which build tools tell that a file has changed."""
    if source.is_dir() and not source.is_symlink():
        skipped = shutil.ignore_patterns("__pycache__", ".git")
        shutil.copytree(source, target, True, skipped, shutil.copy, dirs_exist_ok=True)
    else:
        shutil.copy(source, target, follow_symlinks=False)


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


def _size_to_copy(path: Path) -> int:
    """Its size, counted no further than the limit. A cache or another checkout is over it."""
    size, too_much = 0, MAX_IGNORED_BYTES + 1
    if path.name in ("__pycache__", ".tox", ".nox"):
        return too_much
    if path.is_symlink() or not path.is_dir():
        return path.lstat().st_size
    for folder, folders, names in os.walk(path):
        if size > MAX_IGNORED_BYTES or {"CACHEDIR.TAG", ".git"} & {*names, *folders}:
            return too_much
        with suppress(OSError):
            size += sum(4096 + os.lstat(f"{folder}/{name}").st_size for name in names)
    return size
