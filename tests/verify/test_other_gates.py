"""The docs and rejections gates as steps of a run."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.catalogue import CALC, HEAD, adopted
from tests.verify.support import shell_project, statuses, verify
from truegreen import api
from truegreen.core.findings import Finding, Report, no_progress
from truegreen.verify.base import Base
from truegreen.verify.other_gates import Gate
from truegreen.verify.record import RecordStore
from truegreen.verify.run import VerifyOptions, VerifyRun
from truegreen.verify.snapshot import take_snapshot
from truegreen.verify.worktrees import worktree_at

NOTE = Finding("unchecked", "note", "a remark")
UNMEASURED = Finding("timeout", "unmeasured", "no answer")
FAILURE = Finding("broken-link", "fail", "it leads nowhere")


def anchors(project, timeout):
    config = f"[verify.docs]\ntimeout = '{timeout}'\n[docs]\nonly = ['anchors']"
    return shell_project(project, "", config, {"README.md": "# A\n[here](#a)\n"})


def record_with(project, *reports):
    """Of a run with one more gate, whose checks give these reports."""
    config = api.load_config(shell_project(project).root)
    worktree = worktree_at(project.root)
    run = VerifyRun(config, worktree, project.root, take_snapshot(project.root))
    checks = [lambda progress, report=report: report for report in reports]
    options = VerifyOptions(None, False, lambda config: [Gate("docs", checks)], no_progress)
    return run.perform(
        RecordStore(worktree.folder), Base("main", project.git("rev-parse", "HEAD")), options
    )


@pytest.mark.parametrize(
    ("reports", "status", "codes"),
    [
        ([("unmeasured", [])], "unmeasured", ["gate-unmeasured"]),
        ([("unmeasured", [NOTE])], "unmeasured", ["unchecked", "gate-unmeasured"]),
        ([("unmeasured", [NOTE, UNMEASURED])], "unmeasured", ["unchecked", "timeout"]),
        ([("red", [FAILURE])], "fail", ["broken-link"]),
        ([("refused", [FAILURE])] * 2, "unrunnable", ["broken-link"]),
        ([("unmeasured", [UNMEASURED]), ("refused", [])], "unmeasured", ["timeout"]),
    ],
)
def test_a_gate_that_is_not_green_has_a_finding_that_says_why(project, reports, status, codes):
    record = record_with(project, *(Report("docs", *each) for each in reports))
    assert record.verdict == ("red" if status == "fail" else "unmeasured")
    assert (record.steps[-1].status, [each.code for each in record.findings]) == (status, codes)


def test_a_log_keeps_the_end_of_a_long_report(project):
    rows = [f"{number:099}" for number in range(3000)]
    log = project.read(record_with(project, Report("docs", "green", listing=rows)).steps[-1].log)
    assert len(log) <= 2**18
    assert (rows[0] in log, rows[-1] in log, log.split("\n")[0] in rows) == (False, True, True)


@pytest.mark.parametrize(("timeout", "status"), [("10m", "pass"), ("0.001ms", "timeout")])
def test_a_gate_has_its_budget_off_the_main_thread(project, timeout, status):
    with ThreadPoolExecutor() as pool:
        result = pool.submit(verify, anchors(project, timeout)).result()
    assert statuses(result)["docs"] == status


def test_a_timer_of_the_calling_program_keeps_running(project):
    earlier = signal.setitimer(signal.ITIMER_REAL, 1000)
    try:
        assert statuses(verify(anchors(project, "10m")))["docs"] == "pass"
        assert signal.getitimer(signal.ITIMER_REAL)[0] > 0
    finally:
        signal.setitimer(signal.ITIMER_REAL, *earlier)


@pytest.mark.parametrize("table", ["heads = 1", "heads = { calc = 1 }"])
def test_heads_that_are_not_tables_are_a_refusal_of_the_gate(project, table):
    result = verify(shell_project(project, "", f"[rejections]\n{table}"))
    found = (result.exit_code, statuses(result)["rejections"], result.codes())
    assert found == (3, "unrunnable", ["bad-config"])


@pytest.mark.parametrize(("has_reference", "status"), [(True, "fail"), (False, "pass")])
def test_parity_runs_if_any_head_has_a_reference(project, has_reference, status):
    lines = [line for line in HEAD.split("\n") if has_reference or "reference" not in line]
    project.write("other.py", "def read():\n    raise ValueError('it is bad')\n")
    lines += ["[rejections.heads.other]", "sources = ['other.py']", "errors = ['ValueError']"]
    # The reference accepts "+1", which only parity can see.
    adopted(project, CALC, "\n".join(lines)).edit("plus", "rejection", "+1")
    result = verify(shell_project(project, "", project.read("truegreen.toml")))
    assert statuses(result)["rejections"] == status, result.stdout
