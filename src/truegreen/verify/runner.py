"""Running every step of every module, and keeping what each found."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from msgspec.structs import replace

from truegreen.core.findings import Finding, no_progress
from truegreen.core.wording import counted, some_of
from truegreen.verify.format_drift import Ownership, score_drift
from truegreen.verify.other_gates import Gate, run_gate
from truegreen.verify.project import Module, Project
from truegreen.verify.record import RecordStore, StepRecord
from truegreen.verify.redaction import masker_for, redacted, uncoloured
from truegreen.verify.results.model import Results
from truegreen.verify.settings import StepSettings
from truegreen.verify.step_run import MAX_LOG_BYTES, StepRun
from truegreen.verify.toolchains import Toolchain, toolchain_class

_INVENTORY = "tests.json"


class StepRunner:
    def __init__(
        self, project: Project, modules: Sequence[Module], ownership: Ownership, store: RecordStore
    ) -> None:
        self.records: list[StepRecord] = []
        self.findings: list[Finding] = []
        self.counts = dict.fromkeys(("tests_executed", "passed", "failed", "skipped"), 0)
        self._project = project
        self._toolchains = [(each, toolchain_class(each.toolchain)(each)) for each in modules]
        self._ownership = ownership
        self._store = store
        self._masker = masker_for(project.settings)
        # The tests that each module ran; `None` if its run broke off, and says nothing of the rest.
        self._ran: dict[str, list[str] | None] = {}
        self._formatted: Callable[[], list[StepRun]] = list

    def vet(self) -> None:
        """Formatters run meanwhile, unless either step is a script, which could write files."""
        settings = self._project.settings
        has_scripts = any(module.toolchain == "node" for module, _ in self._toolchains)
        # Tests write files, so they wait for both.
        with ThreadPoolExecutor() as pool:
            if not (has_scripts or settings.vet.command or settings.format.command):
                self._formatted = pool.submit(self._format_unseen).result
            self.run("vet")

    def run(self, name: str) -> None:
        settings = self._project.settings.steps[name]
        custom = Module("custom", ".", self._project.config.root)
        toolchains = self._toolchains
        if settings.command:
            toolchains = [(custom, toolchain_class("custom")(custom))]
        if name == "format" and (formatted := self._formatted()):
            for step in formatted:
                self._keep(step)
            return
        for module, toolchain in toolchains:
            with closing(StepRun(name, module, self._project, settings)) as step:
                self._perform(step, toolchain)
        if not toolchains:
            self._keep(_absent(StepRun(name, custom, self._project, settings)))
        if name == "test":
            self._compare_tests()

    def run_gate(self, gate: Gate) -> None:
        given = getattr(self._project.settings, gate.name)
        module = Module("truegreen", ".", self._project.config.root)
        step = StepRun(gate.name, module, self._project, StepSettings(given.env, given.timeout))
        run_gate(step, gate)
        self._keep(step)

    def _format_unseen(self) -> list[StepRun]:
        project, steps = replace(self._project, progress=no_progress), []
        for module, toolchain in self._toolchains:
            with closing(StepRun("format", module, project, project.settings.format)) as step:
                score_drift(step, toolchain.format(step), self._ownership)
            steps.append(step)
        return steps

    def _perform(self, step: StepRun, toolchain: Toolchain) -> None:
        executed = 0
        if step.name == "build":
            toolchain.build(step)
        elif step.name == "vet":
            toolchain.vet(step)
        elif step.name == "format":
            score_drift(step, toolchain.format(step), self._ownership)
        elif (results := toolchain.test(step)) is not None:
            executed = self._count(step, results)
        else:
            return
        self._keep(step, executed)

    def _count(self, step: StepRun, results: Results) -> int:
        executed = results.executed
        tallies = {each: len(results.named(each)) for each in ("passed", "failed", "skipped")}
        for name, count in (*tallies.items(), ("tests_executed", len(executed))):
            self.counts[name] += count
        step.summary = ", ".join(f"{count:,} {name}" for name, count in tallies.items() if count)
        is_whole = step.stopped in (None, "no-test-files") and not results.unfinished
        self._ran[step.module.label] = executed if is_whole and not results.errors else None
        return len(executed)

    def _keep(self, step: StepRun, executed: int = 0) -> None:
        mask, module, log = self._masker.mask, step.module, None
        if step.transcript:
            words = re.findall(r"[A-Za-z0-9_]+", f"{step.name} {module.label}")
            path = self._store.folder / f"{len(self.records) + 1:02}-{'-'.join(words)[:100]}.log"
            text = "\n".join(map(_last_part, step.transcript))
            path.write_bytes(mask(uncoloured(text)).encode(errors="backslashreplace"))
            log = str(path)
        # A tool that is run for an outer module can reach the inner ones too.
        known = set(self.findings)
        findings = (redacted(finding, self._masker) for finding in step.findings)
        self.findings += [finding for finding in findings if finding not in known]
        self.records.append(
            StepRecord(
                *(step.name, module.toolchain, module.folder, step.status, round(step.seconds, 3)),
                *(step.summary, [*map(mask, step.commands)], executed, log),
            )
        )

    def _compare_tests(self) -> None:
        """Deleting or skipping a failing test is the cheapest way to green, so it is noted."""
        earlier = self._store.load(_INVENTORY, dict[str, list[str]]) or {}
        now = {
            label: earlier.get(label, []) if names is None else self._masked(names)
            for label, names in self._ran.items()
        }
        still = {name for names in now.values() for name in names}
        if gone := [name for names in earlier.values() for name in names if name not in still]:
            message = (
                f"{counted(len(gone), 'test')} of the last run did not run: {some_of(gone, 10)}"
            )
            self.findings.append(Finding("tests-gone", "note", message))
        self._store.save(_INVENTORY, now)
        if self.counts["passed"]:
            self.findings = [
                replace(finding, outcome="note") if finding.code == "no-test-files" else finding
                for finding in self.findings
            ]

    def _masked(self, names: list[str]) -> list[str]:
        return self._masker.mask("\n".join(names)).splitlines()


def _absent(step: StepRun) -> StepRun:
    """A step of a project that has no toolchain, only commands for its other steps."""
    if step.name == "test":
        step.stop("no-test-files", "there is no toolchain and no command to run tests with")
    return step


def _last_part(text: str) -> str:
    return text if len(text) <= MAX_LOG_BYTES else text[-MAX_LOG_BYTES:].partition("\n")[2]
