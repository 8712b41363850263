"""Steps whose `command` the config gives."""

import glob
import os
import re
import shlex

from truegreen.core.files import read_bytes
from truegreen.core.findings import Refusal
from truegreen.core.process import describe_exit
from truegreen.verify.format_drift import Drift
from truegreen.verify.results.judge import judge_tests
from truegreen.verify.results.junit import read_junit
from truegreen.verify.results.model import Results
from truegreen.verify.step_run import SHELL, StepRun
from truegreen.verify.toolchains import TOOLCHAINS
from truegreen.verify.toolchains.toolchain import Toolchain


class OwnCommand(Toolchain):
    """Stands in for a toolchain, with a folder as its module."""

    def build(self, step: StepRun) -> None:
        step.check(_command(step))

    vet = build

    def test(self, step: StepRun) -> Results:
        pattern = step.settings.junit or ""
        for toolchain in TOOLCHAINS.values():
            step.remove_filters(toolchain.env_filters)
        before = self._reports(pattern)
        output = step.run(_command(step))
        # A report from an earlier run is not ours to delete, and says nothing about this one.
        written = [
            name for name, time in self._reports(pattern).items() if before.get(name) != time
        ]
        if output.code and not written:
            why = f"it {describe_exit(output.code)} before it wrote a report to {pattern}"
            step.stop("unrunnable", why, output=output.tail)
        results = Results(has_test_files=True)
        problems = [] if written else [f"the command wrote no report to {pattern}"]
        for name in written:
            try:
                read_junit(read_bytes(self.module.path / name, name), name, results)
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
        root = self.module.path
        names = glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True)
        return {name: os.stat(root / name).st_mtime_ns for name in names if (root / name).is_file()}


def _command(step: StepRun) -> list[str]:
    command = step.settings.command or []
    if isinstance(command, str):
        return [SHELL, "-c", f"{command.strip()} {shlex.join(step.arguments)}".strip()]
    return [*command, *step.arguments]
