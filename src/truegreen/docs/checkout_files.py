"""Reading a file that a page names. A page may see only what a reader's checkout would have."""

import os
from collections.abc import Container
from pathlib import Path

from truegreen.core.files import read_bytes
from truegreen.core.findings import Refusal
from truegreen.core.git import is_ignored


def read_in_project(root: Path, name: str, listed: Container[str] = ()) -> bytes:
    """Read the file `name`, which is relative to `root`.

    Raises `FileNotFoundError` if there is none, and `Refusal` for one outside the project, whether
    or not it exists, or one that git ignores. Git is not asked about the files in `listed`.
    """
    root = root.resolve()
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root):
        raise Refusal("unreadable-file", f"`{name}` lies outside the project, so it is not read")
    if not os.path.lexists(path):
        raise FileNotFoundError(name)
    real = path.relative_to(root).as_posix()
    if real not in listed and (".git" in real.lower().split("/") or is_ignored(root, path)):
        fix = "a reader's checkout would not have it; commit a sample for the docs"
        raise Refusal("unreadable-file", f"`{name}` is ignored by git, so it is not read", fix=fix)
    return read_bytes(path, name)
