"""Source files that the tests loaded and that git ignores, so that the commit lacks them."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from truegreen.core.git import git
from truegreen.verify.snapshot import file_contents
from truegreen.verify.toolchains import is_source

# Installed packages, hidden folders such as `.venv`, and where build tools usually write.
_NOT_WRITTEN_BY_HAND = re.compile(
    r"(?:^|/)(?:\.[^/]+|node_modules|site-packages|vendor|build|dist|out|target|_?generated)/"
)
_SAYS_GENERATED = re.compile(rb"\bgenerated\b|do not edit|sourceMappingURL", re.IGNORECASE)


def ignored_sources(
    top: Path, loaded: Iterable[str], known: Collection[str], built: dict[str, str], began_ns: int
) -> tuple[list[str], dict[str, str]]:
    """Of the `loaded` files that git ignores: those written by hand, and those that a build made.

    A build made a file that was written since `began_ns`, or that still holds what `built` says
    from an earlier run. A file that says it is generated is in neither group.
    """
    inside = {os.path.normpath(path).removeprefix(f"{top}/") for path in loaded}
    hand_written, made = [], {}
    for path in sorted(inside):
        if path in known or os.path.isabs(path) or _NOT_WRITTEN_BY_HAND.search(path):
            continue
        if not is_source(path) or not (top / path).is_file():
            continue
        contents = file_contents(top / path)
        if (top / path).stat().st_mtime_ns > began_ns or built.get(path) == contents:
            made[path] = contents
        # git stops at a path inside a submodule, so each is asked about by itself.
        elif (
            not _says_generated(top / path)
            and git(top, "check-ignore", "-q", f"./{path}").returncode == 0
        ):
            hand_written.append(path)
    return hand_written, made


def is_version_file(path: Path) -> bool:
    """Whether it is the module in which an install, as with setuptools-scm, wrote the version."""
    is_named = path.suffix == ".py" and path.stem.strip("_") in ("version", "about")
    return is_named and path.is_file() and _says_generated(path)


def _says_generated(path: Path) -> bool:
    data = path.read_bytes()
    return _SAYS_GENERATED.search(data[:600] + data[-200:]) is not None
