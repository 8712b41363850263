import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.project import COMMAND, Project
from tests.verify.support import (
    FAILING_SCRIPT,
    assert_green,
    lay_out,
    python_project,
    shell_project,
    status,
    verify,
)
from truegreen import api

RECORD = ".git/truegreen/verify/main/record.json"
COUNTS_RUNS = "echo run >> ../runs"


def runs(project):
    return len(project.read("../runs").split())


def test_json_is_the_record_and_status_adds_only_staleness(project):
    printed = shell_project(project, COUNTS_RUNS).json("verify").report
    assert printed == json.loads(project.read(RECORD))
    head = project.git("rev-parse", "HEAD")
    assert [printed[key] for key in ("stream", "head", "base", "tree")] == [
        "main",
        head,
        head,
        "clean",
    ]
    assert "$ sh test.sh" in project.read(printed["steps"][2]["log"])
    later = project.json("verify", "--status")
    assert (later.exit_code, later.report) == (0, printed | {"stale": False, "reason": None})
    assert runs(project) == 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda project: lay_out(project, {"code.txt": "two"}), "HEAD has moved"),
        (lambda project: project.write("code.txt", "two\n"), "code.txt changed"),
        (lambda project: project.write("new.txt", ""), "new.txt changed"),
        (lambda project: project.git("branch", "-f", "main", "HEAD"), "the base has moved"),
        (lambda project: (project.root / RECORD).unlink(), "no record"),
        (lambda project: project.write(RECORD, project.read(RECORD)[:99]), "damaged"),
        (lambda project: project.write(RECORD, "[]"), "damaged"),
        (lambda project: project.write(RECORD, b"\xff\0"), "damaged"),
    ],
)
def test_a_green_goes_stale(project, change, reason):
    shell_project(project).git("checkout", "-q", "-b", "work")
    project.commit()
    assert_green(project.json("verify"), 1)
    change(project)
    result = project.json("verify", "--status")
    assert (result.exit_code, result.report["stale"]) == (3, True)
    assert reason in result.report["reason"]
    assert "verify: green" not in project.run("verify", "--status").stdout


def test_another_config_or_version_is_stale(project, monkeypatch):
    config = api.load_config(shell_project(project).root)
    assert api.verify_worktree(config).verdict == "green"
    other = api.Config(config.root, config.table | {"python": "python3"})
    assert [api.verify_status(each).exit_code for each in (config, other)] == [0, 3]
    monkeypatch.setattr("truegreen.verify.freshness.__version__", "0")
    assert api.verify_status(config).exit_code == 3


def test_a_project_in_a_subfolder_does_not_vouch_for_the_whole(project):
    inner = shell_project(Project(project.root.parent / "inner"))
    lay_out(
        project, {f"sub/{n}": inner.read(n) for n in ("test.sh", "truegreen.toml", ".gitignore")}
    )
    assert_green(project.json("verify", cwd="sub"), 1)
    assert project.run("verify", "sub", "--status").exit_code == 0
    assert project.json("verify", "--status").codes() == ["no-record"]


def test_a_subfolder_s_green_leaves_the_top_s_red_record_alone(project):
    inner = shell_project(Project(project.root.parent / "inner"))
    files = {f"sub/{n}": inner.read(n) for n in ("test.sh", "truegreen.toml")}
    shell_project(project, "exit 1", files=files)
    assert [verify(project, folder).exit_code for folder in (".", "sub")] == [1, 0]
    assert status(project).exit_code == 1
    rows = status(project, every_worktree=True).report["streams"]
    assert [(row["root"], row["verdict"]) for row in rows] == [(".", "red"), ("sub", "green")]


def test_a_red_is_1_while_fresh_and_cannot_be_edited_to_green(project):
    assert shell_project(project, "exit 1").run("verify").exit_code == 1
    assert project.run("verify", "--status", "--allow-dirty").exit_code == 1
    project.write("code.txt", "two\n")
    assert project.run("verify", "--status").exit_code == 3
    project.git("checkout", "code.txt")
    project.write(RECORD, project.read(RECORD).replace('"red"', '"green"'))
    assert project.json("verify", "--status").codes() == ["no-record"]


def test_dirty_exits_0_only_if_allowed_and_staging_changes_nothing(project):
    shell_project(project).write("code.txt", "two\n")
    assert project.run("verify", "--allow-dirty").exit_code == 0
    project.git("add", "code.txt")
    assert project.run("verify", "--status").exit_code == 3
    assert project.run("verify", "--status", "--allow-dirty").exit_code == 0


def test_if_stale_runs_only_without_a_fresh_green(project):
    shell_project(project, f"{COUNTS_RUNS}; test ! -e ../broken || exit 1")

    def after(*options):
        return project.run("verify", "--if-stale", *options).exit_code, runs(project)

    assert [after(), after(), after("--base", "main"), after()] == [(0, 1), (0, 1), (0, 2), (0, 2)]
    project.write("code.txt", "two\n")
    assert [after("--allow-dirty"), after("--allow-dirty"), after()] == [(0, 3), (0, 3), (3, 4)]
    project.write("../broken", "")
    project.commit()
    assert [after(), after()] == [(1, 5), (1, 6)]


def test_each_worktree_has_its_own_record(project, tmp_path):
    shell_project(project).git("worktree", "add", "-q", "-b", "feature/x", "../main")
    linked = lay_out(Project(tmp_path / "main"), FAILING_SCRIPT)

    def overview():
        result = project.json("verify", "--status", "--all")
        rows = [(row["stream"], row["verdict"], row["stale"]) for row in result.report["streams"]]
        return result.exit_code, rows

    assert_green(project.json("verify"), 1)
    assert overview() == (3, [("main", "green", False), ("feature/x", "unmeasured", True)])
    assert project.run("verify", "feature/x").exit_code == 1
    assert project.run("verify", "../main", "--status").exit_code == 1
    assert overview() == (1, [("main", "green", False), ("feature/x", "red", False)])
    linked.git("reset", "-q", "--hard", "main")
    assert overview() == (3, [("main", "green", False), ("feature/x", "red", True)])
    assert_green(linked.json("verify"), 1)
    assert overview()[0] == 0
    linked.write("truegreen.toml", "[")
    assert overview()[0] == 3


def test_runs_on_one_stream_take_turns(project):
    shell_project(project, "mkdir ../busy || exit 1; sleep 0.3; rmdir ../busy")
    command = [*COMMAND, "verify", "-q"]
    started = [subprocess.Popen(command, cwd=project.root) for _ in range(3)]
    assert [each.wait() for each in started] == [0, 0, 0]
    assert project.run("verify", "--status").exit_code == 0


@pytest.mark.parametrize("branch", ["main", "work"])
def test_a_verdict_belongs_to_the_contents(project, branch):
    shell_project(project, COUNTS_RUNS, files={"gone.txt": ""}).git("checkout", "-qB", branch)
    project.write("code.txt", "two\n").chmod(0o755)
    project.write(".gitattributes", "*.crlf text\n")
    project.write("a.crlf", b"converted\r\n")
    (project.root / "link").symlink_to("code.txt")
    (project.root / "gone.txt").unlink()
    assert verify(project).report["verdict"] == "green-dirty"
    head = project.commit()
    assert_green(verify(project, if_stale=True), 1)
    assert status(project).report["summary"] == f"1 test on {head[:10]}"
    project.git("commit", "-q", "--amend", "-m", "Other words")
    assert_green(verify(project, if_stale=True), 1)
    assert (status(project, commit="HEAD").exit_code, runs(project)) == (0, 1)
    project.git("reset", "-q", "--soft", "HEAD~")
    assert (status(project).exit_code, status(project).report["tree"]) == (3, "dirty")


def test_committing_only_a_part_of_a_dirty_tree_does_not_make_it_green(project):
    shell_project(project).write("code.txt", "two\n")
    project.write("needed.txt", "")
    verify(project)
    project.git("commit", "-qam", "Part")
    assert status(project).report["verdict"] == "green-dirty"
    assert status(project, commit="HEAD").codes() == ["no-record"]
    (project.root / "needed.txt").unlink()
    assert status(project).report["stale"]


@pytest.mark.parametrize(("name", "folder"), [("red", "."), ("subfolder", "sub")])
def test_a_record_of_release_0_1_0_opens_whole(project, name, folder):
    written = (Path(__file__).parent / f"data/record-0.1.0-{name}.json").read_bytes()
    shell_project(project, files={"sub/truegreen.toml": ""}).write(RECORD, written)
    shown = project.json("verify", "--status", cwd=folder).report
    old = json.loads(written)
    assert (shown["stale"], "version of truegreen" in shown["reason"]) == (True, True)
    for was, new in zip(old.pop("findings"), shown["findings"][:-1], strict=True):
        assert was.items() <= new.items()
    assert shown["summary"].endswith(old.pop("summary"))
    assert old.items() <= shown.items()


@pytest.mark.parametrize(
    ("files", "arguments", "code"),
    [
        ({}, [], "no-toolchain"),
        ({"go.mod": "", "truegreen.toml": "[verify]\ntoolchains = ['rust']"}, [], "no-toolchain"),
        ({"a/go.mod": "", "truegreen.toml": "[verify]\nexclude = ['a']"}, [], "no-toolchain"),
        ({"vendor/a/go.mod": "", "b/go.mod": "", ".gitignore": "b"}, [], "no-toolchain"),
        ({"go.mod": ""}, ["nowhere"], "unknown-stream"),
        ({"go.mod": ""}, [".."], "not-a-git-worktree"),
        ({"go.mod": ""}, ["--all"], "bad-usage"),
        ({"go.mod": ""}, ["--timeout", "soon"], "bad-usage"),
        ({"truegreen.toml": "[verify.test]\ncommand = 'true'"}, [], "bad-config"),
        ({"truegreen.toml": "[verify.test]\njunit = 'a.xml'"}, [], "bad-config"),
        ({"truegreen.toml": "[verify.vet]\ncommand = []"}, [], "bad-config"),
        ({"truegreen.toml": "[verify.vet]\narg = []"}, [], "bad-config"),
    ],
)
def test_a_refusal_writes_no_record(project, files, arguments, code):
    result = lay_out(project, files).json("verify", *arguments)
    assert (result.exit_code, result.codes()) == (2, [code])
    assert not (project.root / RECORD).exists()


def test_a_missing_toolchain_is_refused_by_name(project):
    (project.root.parent / "bin").mkdir()
    (project.root.parent / "bin/git").symlink_to(shutil.which("git"))
    lay_out(project, {"Cargo.toml": ""})
    result = project.json("verify", env={"PATH": str(project.root.parent / "bin")})
    assert (result.exit_code, result.codes()) == (2, ["missing-tool"])
    assert "`cargo`" in result.findings()[0]["message"]


def test_toolchains_are_found_without_running_anything(project):
    files = ["go.mod", "a/go.mod", "pyproject.toml", "web/package.json", "testdata/Cargo.toml"]
    config = api.load_config(lay_out(project, dict.fromkeys(files, "")).root)
    assert api.find_toolchains(config) == {"go": [".", "a"], "node": ["web"]}


def test_if_stale_trusts_only_a_fresh_green_from_the_same_base(project):
    shell_project(project, f"{COUNTS_RUNS}; grep -qv bad code.txt || exit 1")

    def after(**options):
        return verify(project, **{"if_stale": True} | options).exit_code, runs(project)

    assert [after(), after(), after(if_stale=False)] == [(0, 1), (0, 1), (0, 2)]
    assert [after(base="main"), after(base="main")] == [(0, 3), (0, 3)]
    project.write("code.txt", "bad\n")
    assert [after(allow_dirty=True), after(allow_dirty=True)] == [(1, 4), (1, 5)]


def test_allowing_a_dirty_tree_does_not_allow_a_stale_record(project):
    shell_project(project).write("code.txt", "two\n")
    assert [verify(project).exit_code, status(project, allow_dirty=True).exit_code] == [3, 0]
    project.write("code.txt", "six\n")
    result = status(project, allow_dirty=True)
    assert (result.exit_code, result.codes()) == (3, ["stale"])
    assert result.report["summary"].startswith("it was green-dirty")


def test_a_stale_record_names_both_commits(project):
    before = verify(shell_project(project)).report["head"]
    after = lay_out(project, {"code.txt": "two"}).git("rev-parse", "HEAD")
    assert status(project).report["reason"] == f"HEAD has moved from {before[:10]} to {after[:10]}"


def test_a_record_whose_seal_does_not_match_is_no_record(project):
    verify(shell_project(project, "exit 1"))
    project.write(RECORD, project.read(RECORD).replace('"red"', '"green"'))
    assert status(project).codes() == ["no-record"]


def test_a_step_that_ran_a_command_has_a_log(project):
    build, _, test, _ = verify(shell_project(project, "echo hello")).report["steps"]
    assert (build["log"], project.read(test["log"]).strip()) == (None, "$ sh test.sh\nhello")


def test_tests_are_not_gone_because_the_runner_exited_before_them(project):
    tests = "import os\ndef test_a(): {}\ndef test_b(): pass\n"
    assert_green(verify(python_project(project, {"test_a.py": tests.format("pass")})), 2)
    result = verify(lay_out(project, {"test_a.py": tests.format("os._exit(0)")}))
    assert (result.codes(), result.codes("note")) == (["tests-unfinished"], [])


def test_a_command_takes_no_arguments_by_toolchain(project):
    shell_project(project, "", "args = { go = ['-race'] }")
    assert verify(project).codes() == ["bad-config"]
