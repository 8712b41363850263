"""The record of a run, and the files beside it."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from truegreen.core.files import write_atomic
from truegreen.core.findings import Finding, Progress, Refusal, Report, Verdict

T = TypeVar("T")

FORMAT_VERSION = 1
# The findings that turn a green into `green-revised`.
REVISED = ("test-revised", "gate-revised")

Status = Literal[
    "pass",
    "fail",
    "not-configured",
    "no-test-files",
    "timeout",
    "killed",
    "unrunnable",
    "base-unknown",
    "unmeasured",
]


class StepRecord(Struct, frozen=True):
    name: str
    toolchain: str
    # The module, relative to the project root.
    folder: str
    status: Status
    seconds: float
    summary: str = ""
    commands: list[str] = []
    tests_executed: int = 0
    log: str | None = None


class Record(Struct, frozen=True, kw_only=True):
    gate: str = "verify"
    verdict: Verdict
    summary: str
    counts: dict[str, int]
    findings: list[Finding]
    format_version: int
    stream: str
    worktree: str
    # The project root, relative to the worktree.
    root: str
    head: str | None
    tree: Literal["clean", "dirty"]
    fingerprint: str
    base: str | None
    base_ref: str | None
    # What the paths that differed from HEAD held before the run, and what its steps left behind.
    changes: dict[str, str]
    created: dict[str, str]
    tests_executed: int
    steps: list[StepRecord]
    tools: dict[str, str]
    time: str
    # A hash of every file's path, mode and contents, which is the same once they are committed.
    contents: str = ""
    # Source files that the tests loaded and that git ignores, and what each held.
    ignored: dict[str, str] = {}
    # The base's config accepts `green-revised`; the run had `--prove`.
    allow_revised: bool = False
    proved: bool = False
    # A checksum of all the rest, so that damage which leaves valid JSON still shows.
    seal: str = ""

    def sealed(self) -> "Record":
        return msgspec.structs.replace(self, seal=digest(msgspec.structs.replace(self, seal="")))

    def report(self) -> Report:
        """A report whose JSON form is this record."""
        common = ("gate", "verdict", "summary", "counts", "findings")
        extra = {name: value for name, value in _plain(self).items() if name not in common}
        # Rows that say nothing would swamp the list of a repository with many modules.
        shown = (s for s in self.steps if s.status != "not-configured" or s.folder == ".")
        listing = [_row(step) for step in shown]
        return Report(
            self.gate, self.verdict, [*self.findings], self.counts, self.summary, listing, extra
        )


def digest(value: object) -> str:
    return sha256(json.dumps(_plain(value), sort_keys=True).encode()).hexdigest()


def encode(value: object) -> bytes:
    """As a line of JSON. The standard library's can hold file names that are not UTF-8."""
    return json.dumps(_plain(value)).encode() + b"\n"


def decode_record(data: bytes) -> Record | None:
    """`None` if it is damaged. The seal covers the fields as written, by whichever release."""
    try:
        fields = json.loads(data)
        record = msgspec.convert(fields, Record)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return None
    is_whole = record.seal == digest(fields | {"seal": ""})
    return record if is_whole and record.format_version <= FORMAT_VERSION else None


def _plain(value: object) -> Any:
    return msgspec.to_builtins(value)


def _row(step: StepRecord) -> str:
    where = step.toolchain if step.folder == "." else f"{step.toolchain} in {step.folder}"
    took = f"{step.seconds:.1f}s" if step.status != "not-configured" else ""
    return f"{step.name:<10} {step.status:<15}{took:>7}  {where}  {step.summary}".rstrip()


class RecordStore:
    """The folder of one record. Files that are missing or damaged read as `None`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record_path = folder / "record.json"

    def for_project(self, root: str) -> "RecordStore":
        """A project below the top of the worktree has a record of its own."""
        return self if root == "." else RecordStore(self.folder / f"in-{digest(root)[:16]}")

    def load(self, name: str, shape: type[T]) -> T | None:
        try:
            return msgspec.convert(json.loads((self.folder / name).read_bytes()), shape)
        except (OSError, ValueError, RecursionError, msgspec.ValidationError):
            return None

    def save(self, name: str, value: object) -> None:
        write_atomic(self.folder / name, encode(value))

    def record(self, root: str | None = None) -> Record | None:
        """The record, if it is of the project in `root`."""
        # Release 0.1.0 kept a worktree's last record in the top's folder, whatever its project.
        is_inner = self.folder.name.startswith("in-") and not self.folder.exists()
        try:
            record = decode_record(
                ((self.folder.parent if is_inner else self.folder) / "record.json").read_bytes()
            )
        except OSError:
            return None
        return record if record and root in (None, record.root) else None

    def recorded_roots(self) -> list[str]:
        records = (
            RecordStore(folder).record() for folder in (self.folder, *self.folder.glob("in-*"))
        )
        return sorted({record.root for record in records if record})

    def withdraw(self) -> Record | None:
        """Remove the record and its logs, so that a run that is killed leaves none. Returns it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        previous = self.record()
        for path in (self.record_path, *self.folder.glob("*.log"), *self.folder.glob(".*.tmp")):
            path.unlink(missing_ok=True)
        return previous

    def chosen_base(self, branch: str | None) -> str | None:
        """The last `--base`. It does not follow the worktree to another branch."""
        return (self.load("bases.json", dict[str, str]) or {}).get(branch or "")

    def choose_base(self, branch: str | None, ref: str) -> None:
        bases = self.load("bases.json", dict[str, str]) or {}
        self.save("bases.json", bases | {branch or "": ref})

    @contextmanager
    def locked(self, progress: Progress) -> Iterator[None]:
        """The kernel drops the lock when its holder dies, so none is ever left behind."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = open(self.folder / "lock", "wb")  # noqa: SIM115
        except OSError as error:
            message = f"cannot keep a record in {self.folder}: {error.strerror}"
            raise Refusal("unwritable-file", message) from None
        with lock:
            progress("waiting for another run on this worktree")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield
            except OSError as error:
                raise Refusal("system-error", str(error)) from None
