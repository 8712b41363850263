"""Other gates as further steps. They are handed in, since no gate imports another."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.findings import Progress, Report
from truegreen.report import render
from truegreen.verify.step_run import StepRun


class Gate(Struct, frozen=True):
    name: str
    checks: Sequence[Callable[[Progress], Report]]


class _OutOfTime(BaseException):
    """Unwinds a gate as Ctrl-C would, so that it ends its children."""


def run_gate(step: StepRun, gate: Gate) -> None:
    def progress(activity: str) -> None:
        # Off the main thread there is no alarm, and this is the only chance to stop a gate.
        if step.seconds >= step.budget:
            raise _OutOfTime
        step.project.progress(f"{gate.name}: {activity}")

    try:
        with _environment(step.environment | step.settings.env), _alarm(step.budget):
            for check in gate.checks:
                _enter(step, check(progress))
    except _OutOfTime:
        step.stop("timeout", f"it did not finish within {step.budget}")


def _enter(step: StepRun, report: Report) -> None:
    step.is_measured = True
    step.transcript.append(render(report))
    step.summary = "; ".join(filter(None, [step.summary, report.summary]))
    findings = report.findings
    if report.verdict == "refused":
        step.stopped = step.stopped or "unrunnable"
        findings = [replace(finding, outcome="unmeasured") for finding in findings]
    step.findings += [finding for finding in findings if finding not in step.findings]
    if report.verdict != "green" and not step.stopped:
        step.stopped = "unmeasured"
        if not any(finding.outcome in ("fail", "unmeasured") for finding in findings):
            step.report("gate-unmeasured", "unmeasured", f"{step.name} measured no claim")


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    saved = dict(os.environ)
    _become(variables)
    try:
        yield
    finally:
        _become(saved)


def _become(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    def ring(number: int, frame: object) -> None:
        raise _OutOfTime

    # A program that embeds us may have a timer of its own running.
    is_taken = signal.getitimer(signal.ITIMER_REAL)[0] > 0
    if is_taken or threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
