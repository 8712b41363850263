"""Telling, inside a pre-push hook, which commits are being pushed."""

import os
import re
import select
import stat
from contextlib import suppress

# githooks(5): `<local ref> <local id> <remote ref> <remote id>`, a line for each ref.
_PUSHED = re.compile(r"(.+) ([0-9a-f]{40,64}) (refs/\S+) [0-9a-f]{40,64}")
_WAIT_SECONDS = 0.5


def pushed_refs() -> list[str] | None:
    """The branches, tags and commits being pushed, or `None` if this is no pre-push hook."""
    # pre-commit has read git's input itself, and passes on the first ref.
    if "PRE_COMMIT_REMOTE_NAME" in os.environ:
        ref = os.environ.get("PRE_COMMIT_LOCAL_BRANCH") or os.environ.get("PRE_COMMIT_TO_REF")
        return [ref] if ref else None
    lines = [_PUSHED.fullmatch(line) for line in _hook_input().splitlines()]
    if not lines or not all(lines):
        return None
    return [
        found[1] if found[1] == "HEAD" or found[1].startswith("refs/heads/") else found[2]
        for found in lines
        # Zeros stand for a ref that is being deleted, and notes hold no code.
        if found and found[2].strip("0") and not found[3].startswith("refs/notes/")
    ]


def _hook_input() -> str:
    """git sets GIT_EXEC_PATH for its hooks, writes their input to a pipe at once, and closes it."""
    data = b""
    with suppress(OSError):
        is_hook = "GIT_EXEC_PATH" in os.environ and stat.S_ISFIFO(os.fstat(0).st_mode)
        while is_hook and len(data) < 2**24 and select.select([0], [], [], _WAIT_SECONDS)[0]:
            if not (more := os.read(0, 2**16)):
                break
            data += more
    return os.fsdecode(data)
