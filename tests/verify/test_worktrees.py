"""Finding worktrees by name, and the status of all of them."""

import shutil

import pytest

from tests.support.project import Project
from tests.verify.support import (
    FAILING_SCRIPT,
    assert_green,
    lay_out,
    shell_project,
    status,
    verify,
)
from truegreen import api
from truegreen.core.findings import Refusal


def linked(project, name, *options):
    project.git("worktree", "add", "-q", *options, str(project.root.parent / name))
    return Project(project.root.parent / name)


def overview(project):
    result = status(project, every_worktree=True)
    return result.exit_code, [(each["outcome"], each["message"]) for each in result.findings()]


def test_each_worktree_that_is_not_green_is_a_finding(project):
    other = lay_out(linked(shell_project(project), "other"), FAILING_SCRIPT)
    verify(project)
    code, [(outcome, message)] = overview(project)
    assert (code, outcome) == (3, "unmeasured")
    assert message.startswith("other is unmeasured: there is no record")
    summary = verify(other).report["summary"]
    assert overview(project) == (1, [("fail", f"other is red: {summary}")])
    verify(lay_out(other, {"test.sh": "kill -TERM $$"}))
    assert status(project, every_worktree=True).codes("unmeasured") == ["stream-not-green"]
    project.write("code.txt", "two\n")
    assert overview(project)[1][0] == (
        "unmeasured",
        "main is stale: code.txt changed since the run",
    )


def test_a_detached_worktree_goes_by_its_path(project):
    other = linked(shell_project(project), "other", "--detach")
    names = ["main", str(other.root)]
    assert [verify(each).report["stream"] for each in (project, other)] == names
    report = api.verify_status(api.load_config(project.root), every_worktree=True)
    assert (report.exit_code, [row["stream"] for row in report.extra["streams"]]) == (0, names)
    assert [row[:11] for row in report.listing] == ["main  green", "-     green"]
    records = (project.root / ".git/truegreen/verify").glob("*/record.json")
    assert sorted(path.parent.name for path in records) == ["linked-other", "main"]


def test_a_worktree_with_a_bad_config_is_unmeasured(project):
    linked(shell_project(project), "other").write("truegreen.toml", "[")
    verify(project)
    result = status(project, every_worktree=True)
    assert [row["verdict"] for row in result.report["streams"]] == ["green", "unmeasured"]
    assert result.exit_code == 3


def test_a_worktree_that_was_deleted_is_left_out(project):
    shutil.rmtree(linked(shell_project(project), "other").root)
    verify(project)
    assert overview(project) == (0, [])


def test_a_worktree_that_was_moved_by_hand_still_answers_for_itself(project, tmp_path):
    other = lay_out(linked(shell_project(project), "other"), FAILING_SCRIPT)
    moved = Project(other.root.rename(tmp_path / "moved"))
    assert [verify(each).exit_code for each in (project, moved)] == [0, 1]
    assert overview(moved)[0] == 1


def test_a_project_in_a_subfolder_is_found_through_its_record(project):
    config = "[verify.test]\ncommand = 'cp cases a.xml'\njunit = 'a.xml'"
    lay_out(project, {"sub/truegreen.toml": config, "sub/cases": "<testcase/>", "outside.txt": ""})
    assert_green(verify(project, "sub"), 1)
    assert overview(project) == (0, [])


def test_a_worktree_with_a_newline_in_its_path_is_not_passed_over(project):
    other = linked(shell_project(project), "a\nb", "-b", "other")
    verify(project)
    assert verify(lay_out(other, FAILING_SCRIPT)).exit_code == 1
    assert overview(project)[0] == 1


def test_a_submodule_s_main_worktree_is_not_passed_over(project, tmp_path):
    inner = shell_project(Project(tmp_path / "inner"), "grep -q two code.txt || exit 1")
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.root), "sub")
    main = Project(project.root / "sub")
    other = lay_out(linked(main, "other"), {"code.txt": "two\n"})
    assert [verify(each).exit_code for each in (main, other)] == [1, 0]
    assert [overview(each)[0] for each in (main, other)] == [1, 1]


def test_a_main_worktree_that_git_cannot_name_is_unmeasured_from_the_others(project, monkeypatch):
    shell_project(project).git("init", "-q", "--separate-git-dir=../apart")
    other = linked(project, "other")
    assert [verify(each).exit_code for each in (project, other)] == [0, 0]
    assert [overview(each)[0] for each in (project, other)] == [0, 3]
    monkeypatch.chdir(project.root)
    assert api.load_stream("main").root == project.root


@pytest.mark.parametrize("folder", ["bare.git", "bare/.git"])
def test_a_bare_repository_is_not_a_worktree(project, tmp_path, folder):
    shell_project(project).git("clone", "-q", "--bare", ".", str(tmp_path / folder))
    other = linked(Project(tmp_path / folder), "other")
    verify(other)
    assert overview(other) == (0, [])


def test_a_path_names_a_stream_from_outside_any_repository(project, tmp_path, monkeypatch):
    shell_project(project)
    monkeypatch.chdir(tmp_path)
    assert api.load_stream("project").root == project.root
    with pytest.raises(Refusal) as raised:
        api.load_stream("main")
    assert raised.value.finding.fix == "give the path of a worktree"


def test_an_empty_name_is_no_stream(project, monkeypatch):
    shell_project(project).git("checkout", "-q", "--detach")
    other = linked(project, "other", "--detach")
    linked(project, "work")
    monkeypatch.chdir(project.root)
    with pytest.raises(Refusal) as raised:
        api.load_stream("")
    finding = raised.value.finding
    assert finding.code == "unknown-stream"
    names = finding.fix.removeprefix("name one of: ").split(", ")
    assert {*names} == {str(project.root), str(other.root), "work"}
