"""Which of the files that a change touches decide the verdict, and for which steps."""

import os
import re
from pathlib import Path
from posixpath import basename, dirname, normpath
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.files import MAX_FILE_BYTES
from truegreen.core.git import git, git_output
from truegreen.core.globs import path_matcher
from truegreen.verify.project import Module, is_inside
from truegreen.verify.settings import VerifySettings
from truegreen.verify.toolchains import TOOLCHAINS, is_source
from truegreen.verify.toolchains.toolchain import INLINE_TESTS, TEST_LAYOUT, Toolchain
from truegreen.verify.tree import SourceTree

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
    # The steps whose config it changes.
    steps: frozenset[str] = frozenset()
    toolchain: str | None = None
    # Only for a mixed file: the tests inside it differ; some of the base's may no longer run.
    has_inline_tests: bool = False
    loses_tests: bool = False

    @property
    def folder(self) -> str:
        """The folder whose modules it can affect: its own, or the one above its test folder."""
        found = _SUPPORT.search(self.path) or _DATA.search(self.path)
        if found and found[0].endswith("/"):
            return self.path[: found.start()] or "."
        return dirname(self.path) or "."


def find_edits(
    tree: SourceTree,
    base: str,
    changed: set[str],
    settings: VerifySettings,
    collected: set[str],
) -> list[CheckEdit]:
    """`settings` are the base's. `collected` are the files in which a runner has found tests."""
    prefix, is_excluded = tree.prefix, path_matcher(settings.exclude)
    scripts, present = _scripts_of(settings, tree.modules), set(tree.paths)
    scripts |= {name: {"vet", "format"} for name in _ignore_files_that_hide(tree, changed)}
    names = {}
    for path in sorted(changed):
        if path.startswith(prefix):
            name = path.removeprefix(prefix)
        # Above the project root, only a tool's settings can matter.
        elif is_inside(tree.root, dirname(path) or ".") and not is_source(path):
            name = basename(path)
        else:
            continue
        if not is_excluded(name) and (name in scripts or _may_hold_checks(name)):
            names[path] = name
    edits = []
    for (path, name), before in zip(
        names.items(), read_blobs(tree.top, base, [*names]), strict=True
    ):
        after = _read(tree.top / path) if path in present else None
        if before == after:
            continue
        if name in scripts:
            edits.append(CheckEdit(path, "config", before, after, frozenset(scripts[name])))
        elif edit := _classify(CheckEdit(path, "mixed", before, after), name, name in collected):
            edits.append(edit)
    return _without_idle_doctests(edits, tree, base)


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
    is_likely = is_source(name) or _SUPPORT.search(name) or _DATA.search(name)
    return bool(is_likely) or any(_is_named(pattern, name) for pattern in patterns)


def _classify(edit: CheckEdit, name: str, is_collected: bool) -> CheckEdit | None:
    texts = [text for text in (edit.before, edit.after) if text is not None]
    for key, toolchain in TOOLCHAINS.items():
        for pattern, steps in toolchain.config_files.items():
            if _is_named(pattern, name):
                return replace(edit, kind="config", steps=frozenset(steps), toolchain=key)
        has_tests = name.endswith(toolchain.suffixes) and any(map(toolchain.titles_in, texts))
        if (is_collected and has_tests) or any(toolchain.is_test_file(name, t) for t in texts):
            return replace(edit, kind="tests" if has_tests else "support", toolchain=key)
    if _SUPPORT.search(name) or (_DATA.search(name) and not is_source(name)):
        return replace(edit, kind="support")
    for key, toolchain in TOOLCHAINS.items():
        if _is_named(toolchain.mixed_files, name) or name.endswith(toolchain.suffixes):
            return _as_mixed(replace(edit, toolchain=key), toolchain, basename(name))
    return None


def _as_mixed(edit: CheckEdit, toolchain: type[Toolchain], name: str) -> CheckEdit | None:
    texts = (edit.before or "", edit.after or "")
    old, new = (toolchain.checks_in(name, text) for text in texts)
    parts = {part for part in old if old[part] != new[part]}
    # A project can tell its runner to look for tests in any file.
    old_titles, new_titles = ({*toolchain.titles_in(text)} for text in texts)
    loses_tests = (
        (name.endswith(toolchain.suffixes) and not old_titles <= new_titles)
        or (edit.after is None and name in toolchain.manifests)
        or any(not _has_grown(old[p], new[p]) for p in parts & {INLINE_TESTS, TEST_LAYOUT})
    )
    steps, has_inline_tests = frozenset(parts - {INLINE_TESTS, TEST_LAYOUT}), INLINE_TESTS in parts
    edit = replace(edit, steps=steps, has_inline_tests=has_inline_tests, loses_tests=loses_tests)
    return edit if steps or has_inline_tests or loses_tests else None


def _has_grown(old: object, new: object) -> bool:
    return isinstance(old, set) and isinstance(new, set) and old <= new


def _without_idle_doctests(edits: list[CheckEdit], tree: SourceTree, base: str) -> list[CheckEdit]:
    """Examples in docstrings are tests only in a project that runs them."""
    doctests = [edit for edit in edits if edit.has_inline_tests and edit.toolchain == "python"]
    places = ("*.toml", "*.ini", "*.cfg", "*test*.py")
    if doctests and git(tree.top, "grep", "-qi", "doctest", base, "--", *places).returncode == 1:
        return [edit for edit in edits if edit not in doctests]
    return edits


def _ignore_files_that_hide(tree: SourceTree, changed: set[str]) -> list[str]:
    """The changed ignore files, if they match changed source: linters then pass over it."""
    names, hiding = set(tree.in_project(changed)), []
    sources = {path for path in changed.intersection(tree.paths) if is_source(path)}
    for kind in (".gitignore", ".ignore"):
        if sources and (edited := [name for name in names if basename(name) == kind]):
            options = ("--cached", "--others", "--ignored", f"--exclude-per-directory={kind}")
            if not sources.isdisjoint(git_output(tree.top, "ls-files", "-z", *options).split("\0")):
                hiding += edited
    return hiding


def _scripts_of(settings: VerifySettings, modules: list[Module]) -> dict[str, set[str]]:
    """The scripts that the steps run, with the steps of each. The product is not one."""
    lines = [(name, step.folder, step.command_line) for name, step in settings.all_steps.items()]
    for module in modules:
        own = TOOLCHAINS[module.toolchain](module).script_lines()
        lines += [(name, module.folder, line) for name, line in own.items()]
    scripts: dict[str, set[str]] = {}
    for step, folder, line in lines:
        for command in re.split(r"[;&|()\n]", line):
            program, *arguments = command.split() or [""]
            if _INTERPRETERS.fullmatch(basename(program)):
                program = next((word for word in arguments if not word.startswith("-")), "")
            program = "Makefile" if program == "make" else program
            if program and (not is_source(program) or re.search("test|lint|check", program)):
                scripts.setdefault(normpath(f"{folder}/{program}"), set()).add(step)
    return scripts
