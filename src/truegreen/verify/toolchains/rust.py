"""Rust: `cargo build`, clippy, `cargo test` and rustfmt."""

import json
import re
from pathlib import Path
from posixpath import relpath
from typing import Any

from truegreen.core.globs import path_matcher
from truegreen.verify.format_drift import Drift, drift_named
from truegreen.verify.results.cargo_output import read_cargo_output
from truegreen.verify.results.judge import judge_tests
from truegreen.verify.results.model import Results
from truegreen.verify.step_run import CommandOutput, StepRun
from truegreen.verify.toolchains.manifests import (
    files_in_depfiles,
    graft_toml,
    read_if_there,
    read_toml,
    toml_table,
    value_at,
)
from truegreen.verify.toolchains.rust_tests import inline_tests, with_tests_of
from truegreen.verify.toolchains.toolchain import INLINE_TESTS, TEST_LAYOUT, Toolchain

_PLAIN_TEXT = {
    "CARGO_TERM_COLOR": "never",
    "CARGO_TERM_QUIET": "false",
    "CARGO_TERM_VERBOSE": "false",
    "CARGO_TERM_PROGRESS_WHEN": "never",
    # Outranks `[env]` in cargo's config. Tests' output would break into the lines that we read.
    "RUST_TEST_NOCAPTURE": "0",
}
_TEST_ATTRIBUTE = re.compile(rb"^\s*#\[(?:\w+::)*test\b", re.MULTILINE)
_UNFORMATTED = r"(/.*\.rs)$|\s*--> (/.*\.rs):\d+"
# The keys of a Cargo.toml that decide each step, and those that decide which tests are built.
_MANIFEST_CHECKS = {
    "vet": ("lints", "workspace.lints"),
    "test": ("test", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "profile.test"),
}
_MANIFEST_LAYOUT = ("workspace.members", "workspace.exclude", "features.default", "bin")


class Rust(Toolchain):
    program = "cargo"
    manifests = ("Cargo.toml",)
    suffixes = (".rs",)
    test_files = r"(?:^|/)tests/[^/]*\.rs$|[/_]tests?\.rs$"
    test_titles = r"#\[(?:\w+::)*test\b[^{;]*?\bfn (\w+)"
    config_files = {
        r"\.?clippy\.toml": ("vet",),
        r"\.?rustfmt\.toml": ("format",),
        r"\.cargo/config(?:\.toml)?": ("build", "vet", "test"),
    }
    mixed_files = r"Cargo\.toml|.*\.rs"

    @classmethod
    def checks_in(cls, name: str, text: str) -> dict[str, object]:
        if name.endswith(".rs"):
            # A module that is no longer declared, or is put behind a condition, loses its tests.
            modules = re.findall(r"^(?:[ \t]*#\[.*\n)*.*\bmod \w+;", text, re.M)
            conditions = re.findall(r"^#!\[cfg\(.*", text, re.MULTILINE)
            tests = set(inline_tests(text))
            layout = {(*conditions, each) for each in [*modules, *["tests"] * bool(tests)]}
            return {INLINE_TESTS: tests, TEST_LAYOUT: layout}
        table, parts = toml_table(text), _MANIFEST_CHECKS | {TEST_LAYOUT: _MANIFEST_LAYOUT}
        return {part: [value_at(table, key) for key in keys] for part, keys in parts.items()}

    @classmethod
    def graft(cls, name: str, text: str, donor: str) -> str:
        if name.endswith(".rs"):
            return with_tests_of(text, donor)
        return graft_toml(text, donor, (key for keys in _MANIFEST_CHECKS.values() for key in keys))

    @staticmethod
    def stands_alone(root: Path, folder: str, outer: list[str]) -> bool:
        """`--workspace` covers every crate below a workspace, unless that excludes it."""
        if not outer or _workspace(root / folder) is not None:
            return True
        for above in outer:
            if (workspace := _workspace(root / above)) is not None:
                inside = relpath(folder, above)
                is_excluded = path_matcher(_names(workspace, "exclude"))(inside)
                return is_excluded and inside not in _names(workspace, "members")
        return True

    def build(self, step: StepRun) -> None:
        step.judge(self._cargo(step, "build", "--workspace", *self._locked(step), *step.arguments))

    def vet(self, step: StepRun) -> None:
        step.judge(self._cargo(step, "clippy", "--workspace", *self._locked(step), *step.arguments))

    def test(self, step: StepRun) -> Results:
        options = ["--workspace", "--no-fail-fast", *self._locked(step)]
        options += [*self._selected_targets(step), *step.arguments]
        output = self._cargo(step, "test", *options)
        results = read_cargo_output(
            output.lines(), lambda text: step.place_in(text.replace(" panicked at ", "\n"))
        )
        results.has_test_files = bool(results.cases) or any(
            name.startswith("tests/")
            or _TEST_ATTRIBUTE.search((self.module.path / name).read_bytes())
            for name in self.module.files
            if name.endswith(".rs") and (self.module.path / name).is_file()
        )
        results.deselected += self._strays(step) + self._gated_targets(results)
        results.loaded = files_in_depfiles(self._target(step).glob("*/deps/*.d"), self.module.path)
        # cargo keeps the compiler's answer, which saves asking again.
        answers = read_if_there(self._target(step) / ".rustc_info.json")
        if version := re.search(r'"rustc (\d\S+)', answers):
            step.project.tools["rustc"] = version[1]
        return judge_tests(step, results, output.code, output.tail)

    def format(self, step: StepRun) -> Drift:
        output = self._cargo(step, "fmt", "--all", "--", "--check", "-l", *step.arguments)
        return drift_named(step, output, _UNFORMATTED, "cargo fmt")

    def _selected_targets(self, step: StepRun) -> list[str]:
        """cargo can select integration tests by name, but not the unit tests of one file."""
        found = [re.search(r"(.*)\btests/([\w-]+)\.rs$", name) for name in step.project.only or ()]
        root = step.project.config.root
        for each in found:
            manifest = read_toml(root / each[1] / "Cargo.toml") if each else {}
            is_plain = "test" not in manifest and value_at(manifest, "package.autotests") is None
            is_ours = each and each[0] in map(self.module.from_root, self.module.files)
            if not (is_ours and "package" in manifest and is_plain and not step.arguments):
                return []
        return sorted({f"--test={each[2]}" for each in found if each})

    def _gated_targets(self, results: Results) -> list[str]:
        """Test targets that cargo passes over in silence, for their `required-features`."""
        manifests = (name for name in self.module.files if name.endswith("Cargo.toml"))
        lists = (read_toml(self.module.path / name).get("test") for name in manifests)
        targets = (each for found in lists if isinstance(found, list) for each in found)
        return [
            f"the test target `{each.get('name')}`, which needs {each['required-features']}"
            for each in targets
            if isinstance(each, dict)
            and each.get("required-features")
            and results.ended
            and f"target {each.get('name')}".replace("-", "_") not in results.ended
        ]

    def _strays(self, step: StepRun) -> list[str]:
        """Crates below a workspace that are not its members, which `--workspace` passes over."""
        crates = [name for name in self.module.files if name.endswith("/Cargo.toml")]
        if not crates:
            return []
        output = step.ask(["cargo", "metadata", "--no-deps", "--format-version=1"], _PLAIN_TEXT)
        members = {
            step.from_root(package["manifest_path"])
            for line in output.lines()
            if line.startswith("{") and output.code == 0
            for package in json.loads(line)["packages"]
        }
        return sorted({*map(self.module.from_root, crates)} - members) if members else []

    def _target(self, step: StepRun) -> Path:
        """cargo goes by file times, so it would run what another checkout built in a shared one."""
        return step.project.cache / "cargo" / self.module.folder / "target"

    def _locked(self, step: StepRun) -> list[str]:
        """cargo rewrites a lock file that is out of date, unless it is told not to."""
        lock = self.module.from_root("Cargo.lock")
        is_tracked = lock in step.project.files and lock not in step.project.untracked
        return ["--locked"] if is_tracked else []

    def _cargo(self, step: StepRun, task: str, *arguments: str) -> CommandOutput:
        target = str(self._target(step))
        step.environment |= {"CARGO_TARGET_DIR": target, "CARGO_BUILD_BUILD_DIR": target}
        output = step.run(["cargo", task, *arguments], _PLAIN_TEXT)
        text = output.tail
        if not output.code or re.search(r"^running \d+ test", text, re.MULTILINE):
            return output
        if re.search(r"^error: (?:no such command|'\S+' is not installed)", text, re.MULTILINE):
            component = "rustfmt" if task == "fmt" else task
            step.lacks(component, f"run `rustup component add {component}`")
        elif re.search(r"\(signal: \d+, SIG(?:KILL|TERM)", text):
            step.stop("killed", "the compiler was killed by a signal", output=text)
        elif re.search(r"failed to download|download of \S+ failed|rustup could not choose", text):
            step.stop("unrunnable", "a download failed", "run `cargo fetch`", text)
        return CommandOutput(None, output.log) if step.stopped else output


def _workspace(folder: Path) -> dict[str, Any] | None:
    workspace = read_toml(folder / "Cargo.toml").get("workspace")
    return workspace if isinstance(workspace, dict) else None


def _names(workspace: dict[str, Any], key: str) -> list[str]:
    names = workspace.get(key)
    return [*map(str, names)] if isinstance(names, list) else []
