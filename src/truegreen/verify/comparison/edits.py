"""Which of the files that a change touches decide the verdict, and for which steps."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from posixpath import basename, dirname, normpath
from typing import Literal

from msgspec import Struct

from truegreen.core.files import MAX_FILE_BYTES
from truegreen.core.git import git
from truegreen.core.globs import path_matcher
from truegreen.verify.settings import VerifySettings
from truegreen.verify.toolchains import TOOLCHAINS, is_source
from truegreen.verify.toolchains.toolchain import TEST_LAYOUT, Toolchain

# What tests read or import, in any language. A folder that could also hold a product's code, such
# as `snapshots`, counts only for the files in it that are not source.
_SUPPORT = re.compile(
    r"(?:^|/)(?:tests?|__tests__|test_?(?:data|utils?|helpers?)|__(?:fixtures|snapshots|mocks)__)/"
    r"|\.(?:snap|snapshot|ambr|golden)$"
)
_DATA = re.compile(r"(?:^|/)(?:specs?|fixtures?|snapshots?|goldens?|expected|cassettes)/")
_INTERPRETERS = re.compile(r"(?:ba|z|da)?sh|node|python[\d.]*|tsx|ruby|perl")

# A file of tests; one that tests use; a config file; one that has both checks and something else.
Kind = Literal["tests", "support", "config", "mixed"]


class CheckEdit(Struct, frozen=True):
    """A changed file that holds checks. Its texts are `None` where the file does not exist."""

    # Relative to the top of the worktree.
    path: str
    kind: Kind
    before: str | None
    after: str | None
    # Steps, `INLINE_TESTS` or `TEST_LAYOUT`. Empty for tests and their support.
    parts: frozenset[str] = frozenset()
    toolchain: str | None = None

    @property
    def folder(self) -> str:
        """The folder whose modules it can affect: its own, or the one above its test folder."""
        found = _SUPPORT.search(self.path) or _DATA.search(self.path)
        is_in_test_folder = found and found[0].endswith("/")
        return (
            self.path[: found.start()] if is_in_test_folder and found else dirname(self.path)
        ) or "."


def find_edits(
    top: Path,
    prefix: str,
    base: str,
    changed: Iterable[str],
    present: Collection[str],
    settings: VerifySettings,
) -> list[CheckEdit]:
    """`prefix` leads to the project root, and `settings` are the base's."""
    is_excluded, scripts = path_matcher(settings.exclude), _scripts_of(settings)
    names = {}
    for path in sorted(changed):
        # Above the project root, only a tool's settings can matter.
        if path.startswith(prefix) and not is_excluded(path[len(prefix) :]):
            names[path] = path[len(prefix) :]
        elif not path.startswith(prefix) and prefix.startswith(f"{dirname(path)}/".lstrip("/")):
            names[path] = basename(path)
    names = {
        path: name for path, name in names.items() if name in scripts or _may_hold_checks(name)
    }
    edits = []
    for (path, name), before in zip(names.items(), read_blobs(top, base, [*names]), strict=True):
        after = _read(top / path) if path in present else None
        if name in scripts and before != after:
            edits.append(CheckEdit(path, "config", before, after, frozenset(scripts[name])))
        elif before != after and (edit := _classify(path, name, before, after)):
            edits.append(edit)
    return edits


def read_blobs(top: Path, commit: str, paths: list[str]) -> list[str | None]:
    """The text of each path in a commit, or `None` if it is no file there."""
    asked = [path for path in paths if "\n" not in path]
    names = os.fsencode("".join(f"{commit}:{path}\n" for path in asked))
    output = git(top, "cat-file", "--batch", stdin=names).stdout if asked else b""
    texts, position = {}, 0
    for path in asked:
        end = output.find(b"\n", position)
        found = re.fullmatch(rb"\w+ (\w+) (\d+)", output[position:end])
        position = end + 1 + (int(found[2]) + 1 if found else 0)
        if found and found[1] == b"blob":
            texts[path] = _text(output[end + 1 : position - 1])
    return [texts.get(path) for path in paths]


def _read(path: Path) -> str | None:
    if path.is_symlink():
        return os.readlink(path)
    if not path.is_file():
        return None
    with open(path, "rb") as file:
        return _text(file.read(MAX_FILE_BYTES))


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def _is_named(pattern: str, name: str) -> bool:
    return re.search(rf"(?:^|/)(?:{pattern})$", name) is not None


def _may_hold_checks(name: str) -> bool:
    """By the name alone, so that no other file is read."""
    patterns = (p for each in TOOLCHAINS.values() for p in (each.mixed_files, *each.config_files))
    is_likely = "test" in name or "spec" in name or _SUPPORT.search(name) or _DATA.search(name)
    return bool(is_likely) or any(_is_named(pattern, name) for pattern in patterns)


def _classify(path: str, name: str, before: str | None, after: str | None) -> CheckEdit | None:
    for key, toolchain in TOOLCHAINS.items():
        for pattern, steps in toolchain.config_files.items():
            if _is_named(pattern, name):
                return CheckEdit(path, "config", before, after, frozenset(steps), key)
        texts = [text for text in (before, after) if text is not None]
        if any(toolchain.is_test_file(name, text) for text in texts):
            has_tests = any(map(toolchain.titles_in, texts))
            return CheckEdit(
                path, "tests" if has_tests else "support", before, after, toolchain=key
            )
    if _SUPPORT.search(name) or (_DATA.search(name) and not is_source(name)):
        return CheckEdit(path, "support", before, after)
    for key, toolchain in TOOLCHAINS.items():
        if _is_named(toolchain.mixed_files, name):
            parts = _changed_parts(toolchain, basename(name), before, after)
            return CheckEdit(path, "mixed", before, after, parts, key) if parts else None
    return None


def _changed_parts(
    toolchain: type[Toolchain], name: str, before: str | None, after: str | None
) -> frozenset[str]:
    old, new = (toolchain.checks_in(name, text or "") for text in (before, after))
    parts = {part for part in old if old[part] != new[part]}
    is_module_lost = after is None and name in toolchain.manifests
    return frozenset(parts | {TEST_LAYOUT} if is_module_lost else parts)


def _scripts_of(settings: VerifySettings) -> dict[str, set[str]]:
    """The files that the config's commands run as programs, with the steps of each."""
    scripts: dict[str, set[str]] = {}
    for name, step in settings.all_steps.items():
        for command in re.split(r"[;&|\n]", step.command_line):
            program, *arguments = command.split() or [""]
            if _INTERPRETERS.fullmatch(basename(program)):
                program = next((word for word in arguments if not word.startswith("-")), "")
            for file in ("Makefile", "makefile") if program == "make" else filter(None, [program]):
                scripts.setdefault(normpath(f"{step.folder}/{file}"), set()).add(name)
    return scripts
