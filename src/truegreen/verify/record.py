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


def _plain(value: object) -> Any:
    return msgspec.to_builtins(value)


def _row(step: StepRecord) -> str:
    where = step.toolchain if step.folder == "." else f"{step.toolchain} in {step.folder}"
    took = f"{step.seconds:.1f}s" if step.status != "not-configured" else ""
    return f"{step.name:<11}{step.status:<15}{took:>7}  {where}  {step.summary}".rstrip()


class RecordStore:
    """One stream's folder. Files that are missing or damaged read as `None`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record_path = folder / "record.json"

    def load(self, name: str, shape: type[T]) -> T | None:
        # The standard library's JSON can hold file names that are not UTF-8.
        try:
            return msgspec.convert(json.loads((self.folder / name).read_bytes()), shape)
        except (OSError, ValueError, RecursionError, msgspec.ValidationError):
            return None

    def save(self, name: str, value: object) -> None:
        write_atomic(self.folder / name, json.dumps(_plain(value)).encode() + b"\n")

    def record(self) -> Record | None:
        record = self.load(self.record_path.name, Record)
        return record if record and record == record.sealed() else None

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
