"""What is known of a commit without running anything: a record of its contents, or a git note."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from truegreen import __version__
from truegreen.core.config import Config
from truegreen.core.files import relative
from truegreen.core.findings import Finding, Refusal, Report
from truegreen.core.git import git_answer, git_output
from truegreen.verify.base import Base, find_base, resolve_commit
from truegreen.verify.freshness import no_record, on_tree, short, why_base_differs, with_staleness
from truegreen.verify.record import Record, RecordStore, decode_record, encode
from truegreen.verify.settings import read_settings
from truegreen.verify.snapshot import commit_contents_id
from truegreen.verify.worktrees import Worktree, worktree_at

NOTES_REF = "refs/notes/truegreen"


class Commit(Struct, frozen=True):
    """A commit that a user has named, and the project in it."""

    worktree: Worktree
    root: str
    id: str
    # The branch whose tip it is, if the user named one.
    branch: str | None
    contents: str

    @property
    def store(self) -> RecordStore:
        """Shared by the worktrees, and by every commit with the same contents."""
        folder = self.worktree.common_folder / "truegreen/verify/commits" / self.contents[:24]
        return RecordStore(folder).for_project(self.root)

    @property
    def base_key(self) -> str:
        """Under what name its `--base` is remembered."""
        return self.branch or self.id

    def base(self) -> Base:
        chosen = RecordStore(self.worktree.folder).chosen_base(self.base_key)
        return find_base(self.worktree.top, chosen, self.id, self.branch)


def find_commit(config: Config, ref: str) -> Commit:
    worktree = worktree_at(config.root)
    top = worktree.top
    commit = resolve_commit(top, ref)
    if commit is None:
        fix = "name a branch, a tag or a commit that this clone has; it may need `git fetch`"
        raise Refusal("unknown-commit", f"`{ref}` is not a commit", fix=fix)
    name = (
        git_answer(top, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", ref)
        or ""
    )
    branch = name.removeprefix("refs/heads/") if name.startswith("refs/heads/") else None
    return Commit(
        worktree, relative(config.root, top), commit, branch, commit_contents_id(top, commit)
    )


def measured_record(commit: Commit, config: Config) -> tuple[Record | None, str | None]:
    """The best record that this clone has of the commit's contents, and why it is stale, if it is.

    The worktree's own record will do, unless the project has a `setup`, which that run skipped.
    """
    records = [commit.store.record(commit.root)]
    if not read_settings(config).setup:
        records.append(
            RecordStore(commit.worktree.folder).for_project(commit.root).record(commit.root)
        )
    found: tuple[Record | None, str | None] = (None, None)
    for record in records:
        if record is None or record.contents != commit.contents or record.ignored:
            continue
        reason = why_base_differs(record, commit.base())
        if record.tools.get("truegreen") != __version__:
            reason = "the version of truegreen has changed since the run"
        if reason is None:
            return on_tree(record, commit.id, {}), None
        found = found if found[0] else (record, reason)
    return found


def status_of_commit(config: Config, ref: str, trust_notes: bool) -> Report:
    commit = find_commit(config, ref)
    record, reason = measured_record(commit, config)
    noted = None if record and not reason else _noted_record(commit)
    if noted:
        return _as_reported(noted, trust_notes)
    if record:
        return with_staleness(record, reason)
    reason = f"there is no record or note of {short(commit.id)}; notes come with `{_FETCH_NOTES}`"
    return no_record(reason, f"truegreen verify --commit {short(commit.id)}", {"head": commit.id})


_FETCH_NOTES = f"git fetch origin {NOTES_REF}:{NOTES_REF}"


def attach_note(top: Path, record: Record) -> None:
    """A note has a line for each project in the commit. The logs stay on this machine."""
    assert record.head
    steps = [replace(step, log=None) for step in record.steps]
    stream = record.stream if record.stream != record.worktree else record.head
    portable = replace(record, steps=steps, stream=stream, worktree="").sealed()
    others = [each for each in _read_note(top, record.head) if each.root != record.root]
    text = b"".join(encode(each.sealed()) for each in (*others, portable))
    # A CI job often has no identity, and git wants one for the commit that holds the notes.
    identity = ["-c", "user.name=truegreen", "-c", "user.email=truegreen@localhost"]
    identity = [] if git_answer(top, "var", "GIT_COMMITTER_IDENT") else identity
    command = ["notes", f"--ref={NOTES_REF}", "add", "--force", "--file=-", record.head]
    git_output(top, *identity, *command, stdin=text)


def _read_note(top: Path, commit: str) -> list[Record]:
    text = git_answer(top, "notes", f"--ref={NOTES_REF}", "show", commit) or ""
    records = (decode_record(line.encode(errors="replace")) for line in text.splitlines())
    return [record for record in records if record]


def _noted_record(commit: Commit) -> Record | None:
    """git can copy a note to a rebased commit, so the note has to be of these very contents."""
    for record in _read_note(commit.worktree.top, commit.id):
        if (record.root, record.contents, record.tree) == (commit.root, commit.contents, "clean"):
            return on_tree(record, commit.id, {})
    return None


def _as_reported(record: Record, is_trusted: bool) -> Report:
    report = record.report()
    report.extra |= {"stale": False, "reason": None, "reported": True}
    report.listing.insert(0, f"reported in a note of {record.time}, not measured here:")
    message = "the verdict comes from a git note, which anyone who can push could have written"
    if is_trusted:
        report.findings.append(Finding("reported", "note", message))
    else:
        fix = f"run `truegreen verify --commit {short(record.head)}`, or pass --trust-notes"
        report.findings.append(Finding("reported", "unmeasured", message, fix=fix))
        report.summary = f"reported, not measured: {record.summary}"
        report.exit_override = 3
    return report
