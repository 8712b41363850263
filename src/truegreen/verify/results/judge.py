"""When a test step passes. The exit code and the runner's report both have to say so."""

from truegreen.core.process import describe_exit
from truegreen.core.wording import counted, some_of
from truegreen.verify.results.model import Results
from truegreen.verify.step_run import StepRun

MAX_FAILURES_SHOWN = 100


def judge_tests(step: StepRun, results: Results, code: int | None = 0, output: str = "") -> Results:
    """`code` is `None` for a runner that was stopped: what it had not reached is not its fault."""
    _report_failures(step, results)
    _note_asides(step, results)
    if results.killed and not step.stopped:
        step.stop("killed", f"{some_of(results.killed)} was killed by a signal")
    if step.stopped == "timeout" and results.unfinished:
        step.report("tests-unfinished", "note", f"still to finish: {some_of(results.unfinished)}")
    if step.stopped or step.status == "fail":
        return results
    if results.unfinished and (results.cases or not code):
        message = (
            f"{step.label} {describe_exit(code or 0)} before the end of "
            f"{some_of(results.unfinished)}"
        )
        fix = "look for code that exits the process, or keeps the runner from running its tests"
        step.report("tests-unfinished", "fail", message, fix=fix, output=output)
    elif code:
        message = f"{step.label} {describe_exit(code)}, though it reported no failed test"
        step.report("step-failed", "fail", message, output=output)
    elif not results.named("passed"):
        _report_absence(step, results)
    return results


def _report_failures(step: StepRun, results: Results) -> None:
    failures = results.failures
    for case in failures[:MAX_FAILURES_SHOWN]:
        message = f"{case.name} failed"
        step.report(
            "test-failed", "fail", message, path=case.path, line=case.line, output=case.output
        )
    if rest := failures[MAX_FAILURES_SHOWN:]:
        step.report("test-failed", "fail", f"so did {some_of([case.name for case in rest])}")
    if results.foreign:
        step.report(
            "foreign-import",
            "fail",
            f"the tests ran {some_of(results.foreign)} in place of this worktree's own code",
            fix="install this worktree into the environment (pip install -e .), or give it its own",
        )


def _note_asides(step: StepRun, results: Results) -> None:
    for case in results.cases.values():
        if case.is_flaky and case.result == "passed":
            message = f"{case.name} passed only when it was run again"
            step.report("flaky", "note", message, path=case.path, line=case.line)
    if results.deselected and step.project.only is None:
        message = f"the project's own settings leave out {some_of(results.deselected)}"
        step.report("deselected", "note", message)


def _report_absence(step: StepRun, results: Results) -> None:
    if not (results.has_test_files or results.cases or results.deselected):
        step.stop("no-test-files", "there are no test files")
        return
    tallies = {
        "skipped": len(results.named("skipped")),
        "expected to fail": len(results.named("xfailed")),
        "deselected": len(results.deselected),
    }
    why = ", ".join(f"{counted(n, 'test')} {what}" for what, n in tallies.items() if n)
    message = f"{step.label}: no test passed ({why or 'the test files yielded none'})"
    step.report("no-tests-ran", "fail", message, fix="make at least one test run and pass")
