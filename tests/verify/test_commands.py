"""The commands of one step: their environment, their budget, and what the record keeps."""

import time
from contextlib import closing

import pytest

from truegreen.core.config import Config
from truegreen.core.durations import Duration
from truegreen.core.findings import no_progress
from truegreen.verify.project import Module, Project
from truegreen.verify.settings import StepSettings, VerifySettings
from truegreen.verify.step_run import StepRun


@pytest.fixture
def step(tmp_path):
    files = {"inner/a_test.go": 0}
    shared = Project(
        Config(tmp_path),
        VerifySettings(),
        None,
        tmp_path,
        files,
        set(),
        tmp_path,
        tmp_path,
        no_progress,
    )
    settings = StepSettings(env={"A": "config", "B": "config"})
    with closing(StepRun("vet", Module("go", ".", tmp_path), shared, settings)) as step:
        yield step


def test_what_a_toolchain_sets_outranks_the_config(step):
    assert step.run(["sh", "-c", "echo $A $B"], {"B": "own"}).tail.strip() == "config own"


def test_nothing_more_is_started_after_a_timeout(step):
    step.budget = Duration(0.01)
    step.check(["sleep", "9"])
    step.check(["not-a-program"])
    assert [each.code for each in step.findings] == ["timeout"]


def test_the_first_mishap_is_the_status(step):
    step.check(["sh", "-c", "kill -TERM $$"])
    step.check(["not-a-program"])
    step.lacks("gofmt", "install it")
    assert step.status == "killed"
    assert [each.code for each in step.findings] == ["killed", "unrunnable", "missing-tool"]


def test_a_place_is_read_from_the_folder_that_the_tool_ran_in(step, tmp_path):
    assert step.place_in("a_test.go:7: wrong", tmp_path / "inner") == ("inner/a_test.go", 7)


def test_a_long_command_is_cut_between_its_words(step):
    step.run(["true", *["word"] * 1000])
    [shown] = step.commands
    assert (len(shown) < 2010, shown[-7:]) == (True, " word …")


def test_the_clock_stops_with_the_step(step):
    step.close()
    seconds = step.seconds
    time.sleep(0.001)
    assert step.seconds == seconds
