"""Node: the `build` and `lint` scripts; `node --test`, jest or vitest; and prettier."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any, ClassVar

from truegreen.verify.format_drift import Drift, drift_named
from truegreen.verify.project import Module, folders_up_to
from truegreen.verify.redaction import uncoloured
from truegreen.verify.results.events import RUNNER_PROBES, events_file, read_events
from truegreen.verify.results.judge import judge_tests
from truegreen.verify.results.model import Case, Results
from truegreen.verify.step_run import SHELL, CommandOutput, StepRun
from truegreen.verify.toolchains import TEST_FILES
from truegreen.verify.toolchains.manifests import read_if_there, table_in
from truegreen.verify.toolchains.node_scripts import shell_line

_TEST_FILE = re.compile(
    r"(?:(?:^|/)(?:test|__tests__)/.*|(?:^|/)test(?:-[^/]*)?|[._-](?:test|spec))\.[cm]?[jt]sx?$"
)
_RUNNER = re.compile(r"\s--test(?![\w-])|(?<![\w.-])(?:jest|vitest)(?:\.m?js)?(?![\w./-])")
_PLACEHOLDER = re.compile(r"""(?:(?:echo (?:"[^"]*"|'[^']*'|[^;&|])*|exit \d|true)[\s;&]*)*""")
_PRETTIER_FILE = re.compile(r"\.prettierrc|prettier\.config\.")


class Node:
    program: ClassVar[str | None] = "node"

    def __init__(self, module: Module) -> None:
        self._module = module
        self._package = _package(module.path)
        scripts = table_in(self._package, "scripts") or {}
        self._scripts = {name: line for name, line in scripts.items() if isinstance(line, str)}

    @staticmethod
    def stands_alone(root: Path, folder: str, outer: list[str]) -> bool:
        """A package.json may be there only to say `"type": "module"`."""
        package = _package(root / folder)
        return not outer or package is None or bool({"name", "scripts"} & package.keys())

    def build(self, step: StepRun) -> None:
        if self._package is None:
            path = self._module.from_root("package.json")
            step.report("step-failed", "fail", "this is not a valid JSON object", path=path)
        elif line := shell_line(self._scripts, "build"):
            step.judge(self._run(step, "build", line))

    def vet(self, step: StepRun) -> None:
        if line := shell_line(self._scripts, "lint"):
            step.judge(self._run(step, "lint", line))

    def test(self, step: StepRun) -> Results | None:
        files = [name for name in self._module.files if _TEST_FILE.search(name)]
        if files and step.project.tested.issuperset(map(self._module.from_root, files)):
            return None
        line = self._test_line(step, files)
        if line is None:
            return judge_tests(step, Results())
        events = events_file(step)
        output = self._run(step, "test", line, self._test_environment(step, line, events))
        results = read_events(step, events)
        results.has_test_files |= bool(files)
        if step.stopped:
            # vitest writes its report last, but has by then printed the files that failed.
            failed = re.findall(r"(\S+) \(\d+ tests? \| \d+ failed", uncoloured(output.tail))
            results.errors += [Case(name, "failed", step.from_root(name)) for name in failed]
        elif not results.unfinished:
            named = (self._module.from_root(n) for n in files if re.search(TEST_FILES["node"], n))
            results.deselected += [name for name in named if name not in step.project.tested]
        # jest and vitest exit with 1 when they find nothing, and node does for a pattern.
        if not results.has_test_files and re.search("No test.* found|Could not find", output.tail):
            return judge_tests(step, Results())
        return judge_tests(step, results, output.code, output.tail)

    def format(self, step: StepRun) -> Drift:
        is_configured = "prettier" in (self._package or {}) or any(
            map(_PRETTIER_FILE.match, self._module.files)
        )
        if not is_configured and "prettier" not in _dependencies(self._module.path):
            return Drift()
        path = self._path(step)
        prettier = shutil.which("prettier", path=path)
        if prettier is None:
            step.lacks("prettier", "install the project's packages")
            return Drift()
        command = [prettier, "--list-different", "--no-color", *step.arguments, "."]
        output = step.run(command, {"PATH": path})
        pattern = r"\[error\] (.+?): \w*SyntaxError|(?!\[(?:error|warn)\]|\(node:|\(Use )(.+)"
        return drift_named(step, output, pattern, "prettier --write")

    def _test_line(self, step: StepRun, files: list[str]) -> str | None:
        """The `test` script if its runner can be counted, or else the runner its files need."""
        script = shell_line(self._scripts, "test") or ""
        if _RUNNER.search(script):
            return script
        is_placeholder = _PLACEHOLDER.fullmatch(script)
        # Its exit code cannot make the step pass, but can fail it. A workspace's script would
        # only call its members' own. Without `CI`, many runners wait for files to change.
        if not is_placeholder and not self._module.nested:
            step.judge(self._run(step, "test", script, {"CI": "true"}))
        if not files or step.stopped:
            return None
        folders = folders_up_to(self._module.path, step.project.top)
        installed = {name for folder in folders for name in _dependencies(folder)}
        sources = (read_if_there(self._module.path / name) for name in files)
        if any("node:test" in source for source in sources):
            return "node --test"
        for runner, line in (("vitest", "vitest run"), ("jest", "jest")):
            if runner in installed:
                return line
        if is_placeholder:
            return "node --test"
        why = f"`{script}` is not node --test, jest or vitest, so its tests cannot be counted"
        step.stop("unrunnable", why, "set `command` and `junit` under [verify.test]")
        return None

    def _test_environment(self, step: StepRun, line: str, events: Path) -> dict[str, str]:
        """Our reporters get in through NODE_OPTIONS, however deep in a script the runner starts."""
        step.environment.pop("NODE_TEST_CONTEXT", None)
        step.scrub()
        theirs = (step.environment | step.settings.env).get("NODE_OPTIONS", "")
        ours = [
            f"--require={json.dumps(str(RUNNER_PROBES / 'preload.cjs'), ensure_ascii=False)}",
            f"--test-reporter={(RUNNER_PROBES / 'node-reporter.cjs').as_uri()}",
            "--test-reporter-destination=stdout",
        ]
        # With two reporters or more, node wants a destination for each.
        given = " ".join([theirs, line, *step.arguments])
        if not re.search("--test-reporter[= ]", given):
            ours.append("--test-reporter=spec")
        if "--test-reporter-destination" not in given:
            ours.append("--test-reporter-destination=stdout")
        return {
            "NODE_OPTIONS": " ".join([*ours, theirs]),
            "TRUEGREEN_NODE_OPTIONS": " ".join(ours),
            "TRUEGREEN_EVENTS": str(events),
        }

    def _run(
        self, step: StepRun, name: str, line: str, env: dict[str, str] | None = None
    ) -> CommandOutput:
        """As `npm run` would, but with the line in our hands and without npm's start-up."""
        package = self._package or {}
        facts = {key: package.get(key) for key in ("name", "version")}
        facts |= {f"config_{k}": v for k, v in (table_in(package, "config") or {}).items()}
        environment = {f"npm_package_{key}": str(value) for key, value in facts.items() if value}
        environment |= {"PATH": self._path(step), "npm_lifecycle_event": name, **(env or {})}
        return step.run([SHELL, "-c", _with_arguments(line, step.arguments)], environment)

    def _path(self, step: StepRun) -> str:
        folders = (self._module.path, *self._module.path.parents)
        inherited = (step.environment | step.settings.env).get("PATH", os.defpath)
        return os.pathsep.join([*(str(each / "node_modules/.bin") for each in folders), inherited])


def _with_arguments(line: str, arguments: list[str]) -> str:
    """They go to the test runner, where node wants them before any file; or else to the end."""
    if not arguments:
        return line
    runner = _RUNNER.search(line)
    if runner and "--test" in runner[0]:
        end = runner.end()
    elif runner:
        end = runner.end() + len(re.split(r"[;&|\n]", line[runner.end() :])[0])
    else:
        end = len(re.sub(r"(?:\n\))+$", "", line))
    return f"{line[:end]} {shlex.join(arguments)} {line[end:]}"


def _package(folder: Path) -> dict[str, Any] | None:
    try:
        return table_in(json.loads(read_if_there(folder / "package.json")))
    except (ValueError, RecursionError):
        return None


def _dependencies(folder: Path) -> set[str]:
    package = _package(folder)
    kinds = ("dependencies", "devDependencies")
    return {name for kind in kinds for name in table_in(package, kind) or ()}
