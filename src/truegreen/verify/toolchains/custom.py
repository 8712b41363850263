"""Steps whose `command` the config gives."""

import glob
import os
import re
import shlex
from pathlib import Path
from typing import ClassVar

from truegreen.core.files import read_bytes
from truegreen.core.findings import Refusal
from truegreen.verify.format_drift import Drift
from truegreen.verify.project import Module
from truegreen.verify.results.judge import judge_tests
from truegreen.verify.results.junit import read_junit
from truegreen.verify.results.model import Results
from truegreen.verify.step_run import SHELL, StepRun


class Custom:
    program: ClassVar[str | None] = None

    def __init__(self, module: Module) -> None:
        self._module = module

    @staticmethod
    def stands_alone(root: Path, folder: str, outer: list[str]) -> bool:
        return True

    def build(self, step: StepRun) -> None:
        step.check(_command(step))

    vet = build

    def test(self, step: StepRun) -> Results:
        pattern = step.project.settings.test.junit or ""
        step.scrub()
        before = self._reports(pattern)
        output = step.run(_command(step))
        # A report from an earlier run is not ours to delete, and says nothing about this one.
        written = [
            name for name, time in self._reports(pattern).items() if before.get(name) != time
        ]
        results = Results(has_test_files=True)
        problems = [] if written else [f"the command wrote no report to {pattern}"]
        for name in written:
            try:
                read_junit(read_bytes(self._module.path / name, name), name, results)
            except (ValueError, Refusal) as error:
                problems.append(f"{name} cannot be read as JUnit XML: {error}")
        for problem in problems if not step.stopped else ():
            step.report("no-test-report", "fail", problem, output=output.tail)
        return judge_tests(step, results, output.code, output.tail)

    def format(self, step: StepRun) -> Drift:
        """Formatters exit with 1 and mention files, or with 0 and only list them."""
        output = step.run(_command(step))
        names = set(output.lines())
        if output.code:
            names |= {word for line in names for word in re.split(r"[\s:'\"`]+", line)}
            names |= {line.partition(": ")[2] for line in output.lines()}
        files = {step.from_root(name) for name in names} & step.project.files.keys()
        if not files:
            step.judge(output)
        return Drift(sorted(files))

    def _reports(self, pattern: str) -> dict[str, int]:
        root = self._module.path
        names = glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True)
        return {name: os.stat(root / name).st_mtime_ns for name in names if (root / name).is_file()}


def _command(step: StepRun) -> list[str]:
    command = step.settings.command or []
    if isinstance(command, str):
        return [SHELL, "-c", f"{command.strip()} {shlex.join(step.arguments)}".strip()]
    return [*command, *step.arguments]
