"""How a worktree differs from its commit, including what `git status` can be told to hide."""

import hashlib
import os
import re
import stat
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct

from truegreen.core.git import git, git_output

# Settings by which git would take a monitor's word, or part of a file's status, for its contents.
_LOOK_AT_EVERYTHING = (
    *("-c", "core.fsmonitor=", "-c", "core.trustctime=true", "-c", "core.checkStat=default"),
    "--no-replace-objects",
)
_STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=no", "--ignore-submodules=dirty"),
)
# In `ls-files -v`, a lower-case tag is assume-unchanged and `S` is skip-worktree.
_UNWATCHED = re.compile(r"\0[a-zS] (1[02]\d+) (\w+) \d\t([^\0]+)")
_SUBMODULE = re.compile(r"\0. 160000 (\w+) \d\t([^\0]+)")
_UNTRACKED = re.compile(r"\0\? ([^\0]+)")
_TRACKED = re.compile(r"\0[^?][^\t\0]+\t([^\0]+)")
_ENTRY = re.compile(r"\0[^?] (\d+) (\w+) \d\t([^\0]+)")
_FILE, _PROGRAM, _LINK = "100644", "100755", "120000"


class Snapshot(Struct, frozen=True):
    """Paths are relative to the top of the worktree."""

    head: str | None
    branch: str | None
    # What each path that differs from HEAD holds now.
    changes: dict[str, str]
    untracked: frozenset[str]
    listing: str

    def paths(self) -> list[str]:
        return sorted({*_TRACKED.findall(self.listing), *self.untracked})


def take_snapshot(top: Path) -> Snapshot:
    with ThreadPoolExecutor() as pool:
        status = pool.submit(git_output, top, *_LOOK_AT_EVERYTHING, *_STATUS)
        listing = "\0" + git_output(top, *_LOOK_AT_EVERYTHING, *_list_files(top))
    headers, changed, suspects = _read_status(status.result())
    for mode, blob, path in _UNWATCHED.findall(listing):
        suspects.setdefault(path, (mode, blob))
    others = {path for path in _UNTRACKED.findall(listing) if not _is_worktree(top, path)}
    untracked = frozenset(path.rstrip("/") for path in others - _harmless(top, others, listing))
    changed |= untracked | _differing(top, suspects)
    changes = {path: file_contents(top / path) for path in changed}
    for commit, path in _SUBMODULE.findall(listing):
        if path not in changes and (top / path / ".git").exists():
            inner = take_snapshot(top / path)
            if inner.changes or inner.head != commit:
                changes[path] = _summary(inner)
    head, branch = headers["branch.oid"], headers["branch.head"]
    return Snapshot(
        None if head == "(initial)" else head,
        None if branch == "(detached)" else branch,
        dict(sorted(changes.items())),
        untracked,
        listing,
    )


def contents_id(top: Path, snapshot: Snapshot, without: Collection[str] = ()) -> str:
    """A hash of the files as git would commit them. `commit_contents_id` gives the same."""
    entries = {path: f"{mode} {blob}" for mode, blob, path in _ENTRY.findall(snapshot.listing)}
    changes = snapshot.changes
    blobs = _blobs(top, [path for path in changes if changes[path].startswith((_FILE, _PROGRAM))])
    algorithm = "sha256" if len(snapshot.head or "") > 40 else "sha1"
    for path, contents in changes.items():
        if path in blobs:
            contents = f"{contents[:6]} {blobs[path]}"
        elif contents.startswith(_LINK):
            contents = file_contents(top / path, algorithm)
        entries[path] = contents
    return _hash_of(
        {p: each for p, each in entries.items() if each != "deleted" and p not in without}
    )


def commit_contents_id(top: Path, commit: str) -> str:
    listed = git_output(top, "--no-replace-objects", "ls-tree", "-r", "-z", commit)
    entries = re.findall(r"(\d+) \w+ (\w+)\t([^\0]+)\0", listed)
    return _hash_of({path: f"{mode} {blob}" for mode, blob, path in entries})


def _hash_of(entries: dict[str, str]) -> str:
    text = "\0".join(f"{entries[path]} {path}" for path in sorted(entries))
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def _list_files(top: Path) -> list[str]:
    """`--exclude-standard` without `.git/info/exclude`, and with every `.gitignore` shown."""
    configured = os.fsdecode(git(top, "config", "--path", "core.excludesFile").stdout)[:-1]
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    rules = (top / (configured or f"{home}/git/ignore"), Path(__file__).with_name("ignore-rules"))
    return [
        *("ls-files", "-z", "-v", "--stage", "--cached", "--others"),
        *("--exclude-per-directory=.gitignore", "--exclude=!.gitignore"),
        *(f"--exclude-from={path}" for path in rules if os.path.isfile(path)),
    ]


def _harmless(top: Path, untracked: set[str], listing: str) -> set[str]:
    """The ignored `.gitignore` files, less those that hide themselves among tracked files.

    Caches and virtual environments hide themselves too, but in folders of their own.
    """
    names = "".join(f"./{path}\0" for path in untracked if f"/{path}".endswith("/.gitignore"))
    if not names:
        return set()
    answer = git(top, "check-ignore", "-z", "-v", "--stdin", stdin=os.fsencode(names)).stdout
    fields = os.fsdecode(answer).replace("\0./", "\0").split("\0")[:-1]
    return {
        path
        for source, rule, path in zip(fields[::4], fields[2::4], fields[3::4], strict=True)
        if rule[:1] != "!"
        and not source.endswith("info/exclude")
        and not (source == path and f"\t{path.removesuffix('.gitignore')}" in listing)
    }


def _read_status(status: str) -> tuple[dict[str, str], set[str], dict[str, tuple[str, str]]]:
    """Its headers, the paths that surely changed, and the mode and blob of those that may have."""
    headers, changed, suspects = {}, set(), {}
    for entry in status.split("\0"):
        if entry.startswith("# "):
            name, _, value = entry[2:].partition(" ")
            headers[name] = value
        elif entry.startswith("u "):
            changed.add(entry.split(" ", 10)[10])
        elif entry.startswith("1 "):
            _, state, _, _, mode, mode_now, _, blob, path = entry.split(" ", 8)
            # git calls a file modified for its size alone, which an `eol` attribute changes.
            if state == ".M" and mode == mode_now:
                suspects[path] = (mode, blob)
            else:
                changed.add(path)
    return headers, changed, suspects


def _differing(top: Path, suspects: dict[str, tuple[str, str]]) -> set[str]:
    """The paths that do not hold their blob, either byte for byte or after git's filters."""
    differing, unsure = set(), []
    for path, (mode, blob) in suspects.items():
        found = file_contents(top / path, "sha1" if len(blob) == 40 else "sha256")
        mode_now, _, blob_now = found.partition(" ")
        if mode_now not in ((_LINK,) if mode == _LINK else (_FILE, _PROGRAM)) or (
            blob_now != blob and mode == _LINK
        ):
            differing.add(path)
        elif blob_now != blob:
            unsure.append(path)
    return differing | {p for p, blob in _blobs(top, unsure).items() if blob != suspects[p][1]}


def _blobs(top: Path, paths: list[str]) -> dict[str, str]:
    """The name that git would give to each file, after its filters. Nothing is stored."""
    names = b"".join(_quoted(path) + b"\n" for path in paths)
    blobs = git_output(top, "hash-object", "--stdin-paths", stdin=names).split() if paths else []
    return dict(zip(paths, blobs, strict=True))


def _quoted(path: str) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path))
    return b'"%s"' % escaped


def file_contents(path: Path, algorithm: str = "sha256") -> str:
    """A mode and a blob's name as git would write them, or a word for what has neither."""
    try:
        status = os.lstat(path)
        header = hashlib.new(algorithm, b"blob %d\0" % status.st_size)
        if stat.S_ISLNK(status.st_mode):
            header.update(os.readlink(os.fsencode(path)))
            return f"{_LINK} {header.hexdigest()}"
        if not stat.S_ISREG(status.st_mode):
            return _summary(take_snapshot(path)) if (path / ".git").exists() else "not-a-file"
        with open(path, "rb") as file:
            digest = hashlib.file_digest(file, lambda: header).hexdigest()
        return f"{_PROGRAM if status.st_mode & stat.S_IXUSR else _FILE} {digest}"
    except (FileNotFoundError, NotADirectoryError):
        return "deleted"
    except PermissionError:
        return "unreadable"


def _summary(repository: Snapshot) -> str:
    facts = ascii((repository.head, repository.changes)).encode()
    return f"repository {hashlib.sha256(facts).hexdigest()}"


def _is_worktree(top: Path, path: str) -> bool:
    """A linked worktree that is kept inside this one is verified by itself."""
    link = Path(top, path, ".git") if path.endswith("/") else None
    return link is not None and link.is_file() and b"/worktrees/" in link.read_bytes()
