"""Running each step for every module, and keeping what each found."""

import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import groupby
from pathlib import Path
from posixpath import normpath

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.findings import Finding
from truegreen.core.parallel import cores
from truegreen.verify.format_drift import Ownership, score_drift
from truegreen.verify.other_gates import Gate, run_gate
from truegreen.verify.own_commands import OwnCommand
from truegreen.verify.project import Module, Project
from truegreen.verify.record import StepRecord
from truegreen.verify.redaction import OutputMasker, redacted, uncoloured
from truegreen.verify.results.model import Result, Results
from truegreen.verify.settings import StepSettings
from truegreen.verify.step_run import MAX_LOG_BYTES, StepRun
from truegreen.verify.toolchains import TOOLCHAINS
from truegreen.verify.toolchains.toolchain import Toolchain

_TALLIES: tuple[Result, ...] = ("passed", "failed", "skipped", "xfailed")
# What a module's tests say when another module's tests hold their port or their database.
_CONTENTION = re.compile(r"address already in use|EADDRINUSE|database is locked", re.IGNORECASE)


class FinishedStep(Struct):
    """One step of one module, after it has run. Only a step that runs tests has results."""

    step: StepRun
    results: Results | None = None


class StepRunner:
    def __init__(
        self, project: Project, modules: Sequence[Module], ownership: Ownership, logs: Path | None
    ) -> None:
        self.project = project
        self.modules = modules
        self.outcomes: list[FinishedStep] = []
        self.records: list[StepRecord] = []
        self.findings: list[Finding] = []
        self.counts = dict.fromkeys(("tests_executed", *_TALLIES), 0)
        self.masker = OutputMasker(project.settings)
        self._toolchains = [TOOLCHAINS[module.toolchain](module) for module in modules]
        self._ownership = ownership
        self._logs = logs

    def run_all_but_build(self) -> None:
        """Formatters run beside linters, unless either is a script, which may write files."""
        settings = self.project.settings
        has_scripts = any(toolchain.needs_build for toolchain in self._toolchains)
        if has_scripts or settings.vet.command or settings.format.command:
            for name in ("vet", "test", "format"):
                self.run(name)
        else:
            vetted, formatted = self._side_by_side(
                [lambda: self._perform_all("vet"), lambda: self._perform_all("format")]
            )
            self.keep(vetted)
            self.run("test")
            self.keep(formatted)
        for name in settings.steps:
            self.run(name)

    def run(self, name: str) -> None:
        self.keep(self._perform_all(name))

    def run_setup(self) -> None:
        """A failed `setup` says nothing about the code, so it leaves the run unmeasured."""
        module = Module("custom", ".", self.project.config.root)
        settings = StepSettings(command=self.project.settings.setup)
        with closing(StepRun("setup", module, self.project, settings)) as step:
            OwnCommand(module).build(step)
        if step.status == "fail":
            step.stopped, fix = "unrunnable", "make `setup` under [verify] work in a new clone"
            unmeasured = replace(step.findings[0], code="setup-failed", outcome="unmeasured")
            step.findings = [replace(unmeasured, fix=fix)]
        self.keep([FinishedStep(step)])

    def run_gate(self, gate: Gate) -> None:
        given = getattr(self.project.settings, gate.name)
        module = Module("truegreen", ".", self.project.config.root)
        step = StepRun(gate.name, module, self.project, StepSettings(given.env, given.timeout))
        run_gate(step, gate)
        self.keep([FinishedStep(step)])

    def report(self, findings: Iterable[Finding]) -> None:
        # A tool that is run for an outer module can reach the inner ones too.
        known = set(self.findings)
        masked = (redacted(finding, self.masker) for finding in findings)
        self.findings += [finding for finding in masked if finding not in known]

    def keep(self, outcomes: list[FinishedStep]) -> None:
        for outcome in outcomes:
            step, module = outcome.step, outcome.step.module
            executed = self._count(step, outcome.results) if outcome.results else 0
            commands = [*map(self.masker.mask, step.commands)]
            self.outcomes.append(outcome)
            self.report(step.findings)
            seconds, log = round(step.seconds, 3), self._log(step)
            place = (step.name, module.toolchain, module.folder)
            self.records.append(
                StepRecord(*place, step.status, seconds, step.summary, commands, executed, log)
            )
        if self.counts["passed"]:
            self.findings = [
                replace(finding, outcome="note") if finding.code == "no-test-files" else finding
                for finding in self.findings
            ]

    def _perform_all(self, name: str) -> list[FinishedStep]:
        """Perform a step for each module, independent ones side by side, in the modules' order."""
        project, toolchains = self.project, self._toolchains_for(name)
        if not toolchains:
            module = Module("custom", ".", project.config.root)
            step = StepRun(name, module, project, project.settings.all_steps[name])
            if project.settings.test_steps == [name]:
                step.stop("no-test-files", "there is no toolchain and no command to run tests with")
            return [FinishedStep(step)]

        def turn(toolchain: Toolchain) -> int:
            if name == "build" and toolchain.needs_build:
                return toolchains.index(toolchain)
            return toolchain.module.depth if toolchain.runs_nested_tests else 0

        done: dict[Toolchain, list[FinishedStep]] = {}
        for _, members in groupby(sorted(toolchains, key=turn), turn):
            group, tested = list(members), set(project.tested)
            jobs = [lambda each=each: self._perform(name, each) for each in group]
            done |= zip(group, self._side_by_side(jobs), strict=True)
            contended = [each for each in group if len(group) > 1 and _met_contention(done[each])]
            for toolchain in contended:
                seen, project.tested = project.tested, set(tested)
                done[toolchain] = self._perform(name, toolchain)
                project.tested |= seen
        return [outcome for toolchain in toolchains for outcome in done[toolchain]]

    def _toolchains_for(self, name: str) -> list[Toolchain]:
        """A `command` stands in for the modules in its folder."""
        settings = self.project.settings.all_steps[name]
        if not settings.command:
            return self._toolchains
        folder = normpath(settings.folder)
        command = OwnCommand(Module("custom", folder, self.project.config.root / folder))
        if name in self.project.settings.steps:
            return [command]
        return [command, *(t for t in self._toolchains if not settings.covers(t.module.folder))]

    def _side_by_side(
        self, jobs: Sequence[Callable[[], list[FinishedStep]]]
    ) -> list[list[FinishedStep]]:
        workers = min(self.project.settings.jobs or cores(), len(jobs))
        if workers < 2:
            return [job() for job in jobs]
        with ThreadPoolExecutor(workers) as pool:
            try:
                return list(pool.map(lambda job: job(), jobs))
            except BaseException:
                self.project.interrupted.set()
                raise

    def _perform(self, name: str, toolchain: Toolchain) -> list[FinishedStep]:
        """Gives no outcome for a module whose tests an outer module has run."""
        settings, results = self.project.settings.all_steps[name], None
        with closing(StepRun(name, toolchain.module, self.project, settings)) as step:
            if name in self.project.settings.test_steps:
                if (results := toolchain.test(step)) is None:
                    return []
            elif name == "format":
                score_drift(step, toolchain.format(step), self._ownership)
            elif name == "build":
                toolchain.build(step)
            else:
                toolchain.vet(step)
        return [FinishedStep(step, results)]

    def _count(self, step: StepRun, results: Results) -> int:
        executed = len(results.executed)
        tallies = {each: len(results.named(each)) for each in _TALLIES}
        for name, count in (*tallies.items(), ("tests_executed", executed)):
            self.counts[name] += count
        step.summary = ", ".join(f"{count:,} {name}" for name, count in tallies.items() if count)
        return executed

    def _log(self, step: StepRun) -> str | None:
        if not (step.transcript and self._logs):
            return None
        words = re.findall(r"[A-Za-z0-9_]+", f"{step.name} {step.module.label}")
        path = self._logs / f"{len(self.records) + 1:02}-{'-'.join(words)[:100]}.log"
        text = uncoloured("\n".join(map(_last_part, step.transcript)))
        path.write_bytes(self.masker.mask(text).encode(errors="backslashreplace"))
        return str(path)


def _met_contention(outcomes: list[FinishedStep]) -> bool:
    failed = (outcome.step for outcome in outcomes if outcome.step.status == "fail")
    return any(_CONTENTION.search(text) for step in failed for text in step.transcript)


def _last_part(text: str) -> str:
    return text if len(text) <= MAX_LOG_BYTES else text[-MAX_LOG_BYTES:].partition("\n")[2]
