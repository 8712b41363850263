"""A dirty tree never certifies green, however `git status` has been told to look away."""

import os
import time

import pytest

from tests.support.project import Project
from tests.support.tools import require
from tests.verify.support import assert_green, lay_out, shell_project, status, verify
from truegreen.verify.snapshot import take_snapshot


def assume_unchanged(project):
    project.git("update-index", "--assume-unchanged", "code.txt")
    return "code.txt"


def skip_worktree(project):
    project.git("update-index", "--skip-worktree", "code.txt")
    return "code.txt"


def untracked_files_off(project):
    project.git("config", "status.showUntrackedFiles", "no")
    return "new/file.txt"


def info_exclude(project):
    project.write(".git/info/exclude", "new/\n")
    return "new/file.txt"


def source_in_the_global_ignore(project):
    project.git("config", "core.excludesFile", str(project.write("../ignore", "conftest.py\n")))
    return "conftest.py"


def lying_monitor(project):
    monitor = project.write("../monitor", "#!/bin/sh\nprintf 'token\\0'\n")
    monitor.chmod(0o755)
    project.git("config", "core.fsmonitor", str(monitor))
    settle(project)
    return "code.txt"


def ignored_submodule(project):
    inner = lay_out(Project(project.root.parent / "inner"), {"code.txt": "one\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.root), "sub")
    project.git("config", "-f", ".gitmodules", "submodule.sub.ignore", "all")
    project.commit()
    return "sub/code.txt"


def flag_inside_a_submodule(project):
    path = ignored_submodule(project)
    project.git("-C", "sub", "update-index", "--assume-unchanged", "code.txt")
    return path


def settle(project):
    """git compares the contents of files that are as new as its index, so make them older."""
    os.utime(project.root / "code.txt", (1e9, 1e9))
    project.git("status")
    project.git("status")


@pytest.mark.parametrize(
    "hide",
    [
        assume_unchanged,
        skip_worktree,
        untracked_files_off,
        info_exclude,
        source_in_the_global_ignore,
        lying_monitor,
        ignored_submodule,
        flag_inside_a_submodule,
    ],
)
def test_a_change_hidden_from_git_status_is_seen(project, hide):
    path = hide(shell_project(project))
    assert_green(project.json("verify"), 1)
    project.write(path, "two\n")
    assert project.git("status", "--porcelain") == ""
    assert project.json("verify", "--status").report["stale"]
    result = project.json("verify")
    assert (result.exit_code, result.report["verdict"]) == (3, "green-dirty")
    project.write(path, "six\n")
    assert project.json("verify", "--status", "--allow-dirty").exit_code == 3


@pytest.mark.parametrize(
    ("path", "rules", "tree"),
    [
        ("tests/.gitignore", "*", "dirty"),
        ("new/.gitignore", "other", "dirty"),
        (".cache/.gitignore", "*", "clean"),
        ("built/.gitignore", "other", "clean"),
    ],
)
def test_an_untracked_gitignore_may_hide_only_a_folder_of_its_own(project, path, rules, tree):
    shell_project(project, files={"tests/a.txt": "", ".gitignore": "out/\nbuilt/*"})
    project.write(path, rules)
    assert project.json("verify").report["tree"] == tree


def test_an_edit_that_keeps_size_and_time_is_seen(project):
    shell_project(project).git("config", "core.trustctime", "false")
    settle(project)
    time.sleep(1.1)  # git keeps change times to the second.
    os.utime(project.write("code.txt", "two\n"), (1e9, 1e9))
    assert project.git("status", "--porcelain") == ""
    assert project.json("verify").report["tree"] == "dirty"


@pytest.mark.parametrize(
    "change",
    [
        lambda project: (project.root / skip_worktree(project)).unlink(),
        lambda project: (project.root / "code.txt").chmod(0o755),
        lambda project: project.git("rm", "--cached", "code.txt"),
        lambda project: project.git("mv", "code.txt", "moved.txt"),
        lambda project: (project.root / "link").symlink_to("nowhere"),
        lambda project: lay_out(Project(project.root / "clone"), {"a": ""}),
    ],
    ids=["sparse", "mode", "unstaged", "renamed", "link", "repository"],
)
def test_other_changes_than_edits_are_dirty(project, change):
    change(shell_project(project))
    assert project.json("verify").report["verdict"] == "green-dirty"


def test_a_link_that_points_elsewhere_is_dirty(project):
    link = project.root / "link"
    link.symlink_to("code.txt")
    assert_green(shell_project(project).json("verify"), 1)
    link.unlink()
    link.symlink_to("test.sh")
    assert project.json("verify").report["verdict"] == "green-dirty"


def test_line_endings_editor_files_and_nested_worktrees_are_not_dirty(project, tmp_path):
    odd = 'a "b"\n.txt'
    shell_project(project, files={".gitattributes": "*.txt text eol=crlf\n", odd: "x\n"})
    project.write("code.txt", b"one\r\n")
    project.write(odd, b"x\r\n")
    project.git("update-index", "--assume-unchanged", odd)
    project.write("../config/git/ignore", "*.swp\n.idea/\n.#*\n")
    for name in (".code.txt.swp", ".idea/plugin.py", ".#app.py"):
        project.write(name, "")
    project.git("worktree", "add", "-q", "trees/other")
    assert_green(project.json("verify", env={"XDG_CONFIG_HOME": str(tmp_path / "config")}), 1)


def test_a_file_committed_before_its_eol_attribute_is_not_dirty(project):
    shell_project(project, files={"old.txt": b"x\r\n"}).write(".gitattributes", "*.txt text\n")
    project.git("add", ".gitattributes")
    project.git("commit", "-qm", "Attributes")
    os.utime(project.root / "old.txt", (1e9, 1e9))
    assert project.git("status", "--porcelain") == "M old.txt"
    assert_green(project.json("verify"), 1)


@pytest.mark.parametrize("name", ["a b", "-rf", "new\nline", "é", os.fsdecode(b"\xff"), '"q"\\'])
def test_any_file_name_works(project, name):
    shell_project(project, files={name: "one"}).write(name, "two")
    environment = {"LC_ALL": "C"}
    assert [*project.json("verify", env=environment).report["changes"]] == [name]
    assert project.run("verify", "--status", "--allow-dirty", env=environment).exit_code == 0


def test_detached_shallow_and_unborn_checkouts_work(project, tmp_path):
    head = shell_project(project).commit()
    project.git("clone", "-q", "--depth=1", f"file://{project.root}", "../shallow")
    shallow = Project(tmp_path / "shallow")
    shallow.git("checkout", "-q", "--detach")
    result = shallow.json("verify")
    assert_green(result, 1)
    assert result.report["head"] == head
    project.git("checkout", "-q", "--orphan", "unborn")
    report = project.json("verify").report
    assert (report["verdict"], report["head"]) == ("green-dirty", None)


def test_a_conflict_is_dirty(project):
    shell_project(project).git("checkout", "-q", "-b", "other")
    lay_out(project, {"code.txt": "theirs\n"}).git("checkout", "-q", "main")
    lay_out(project, {"code.txt": "ours\n"}).git("read-tree", "-m", "main~", "main", "other")
    assert [*project.json("verify").report["changes"]] == ["code.txt"]


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("echo two > code.txt", "code.txt"),
        ("rm code.txt", "code.txt"),
        ("echo x > app.js; : > app.js", "app.js"),
        ("git commit -q --allow-empty -m moved", None),
    ],
)
def test_a_tree_that_changes_during_the_run_is_unmeasured(project, script, path):
    result = shell_project(project, script, files={"app.js": ""}).json("verify")
    assert (result.exit_code, result.report["verdict"]) == (3, "unmeasured")
    assert [(each["code"], each["path"]) for each in result.findings()] == [("tree-changed", path)]


def test_an_untracked_file_that_changes_during_the_run_is_unmeasured(project):
    shell_project(project, "echo more >> notes.txt").write("notes.txt", "")
    assert project.json("verify").codes() == ["tree-changed"]


def test_a_build_may_write_a_generated_source_again(project):
    config = '[verify.build]\ncommand = ": > app.js"'
    assert_green(verify(shell_project(project, "", config, {"app.js": ""})), 1)


def test_a_file_that_a_step_creates_is_a_note(project):
    result = shell_project(project, "echo $$ > coverage.txt").json("verify")
    assert_green(result, 1)
    assert [(f["code"], f["path"]) for f in result.findings("note")] == [
        ("file-created", "coverage.txt")
    ]
    assert project.run("verify", "--status").exit_code == 0
    assert project.json("verify").report["verdict"] == "green-dirty"
    assert project.run("verify", "--status", "--allow-dirty").exit_code == 0
    project.write("coverage.txt", "edited")
    assert project.run("verify", "--status", "--allow-dirty").exit_code == 3


def test_a_source_that_appears_during_the_run_leaves_the_record_stale(project):
    assert_green(shell_project(project, ": > late_test.go").json("verify"), 1)
    assert project.run("verify", "--status").exit_code == 3


def test_one_module_s_build_may_write_a_source_again_while_another_has_none(project):
    require("node")
    builds = '{"scripts": {"build": ": > app.js"}}'
    files = {"a/package.json": builds, "a/app.js": "", "b/package.json": "{}"}
    assert_green(verify(shell_project(project, files=files)), 1)


def test_what_the_last_run_created_may_be_written_again(project):
    shell_project(project, "echo run >> coverage.txt")
    assert [verify(project).report["verdict"] for _ in range(2)] == ["green", "green-dirty"]


@pytest.mark.parametrize(
    ("folder", "junit"), [(".", "a.xml"), ("sub", "a.xml"), ("sub", "./a.xml"), ("sub", "../a.xml")]
)
def test_a_test_report_that_git_does_not_ignore_may_be_written_again(project, folder, junit):
    config = f"[verify.test]\ncommand = 'cp cases {junit}'\njunit = '{junit}'"
    lay_out(project, {f"{folder}/truegreen.toml": config, f"{folder}/cases": "<testcase/>"})
    os.utime(project.write(f"{folder}/{junit}", "old"), (1e9, 1e9))
    assert verify(project, folder).report["verdict"] == "green-dirty"


def test_a_repository_without_a_commit_is_dirty_even_with_no_file_to_commit(project):
    config = "[verify.test]\ncommand = 'echo \"<testcase/>\" > a.xml'\njunit = 'a.xml'"
    project.write("sub/truegreen.toml", config)
    project.write("sub/.gitignore", "*")
    project.git("init", "-q")
    result = verify(project, "sub")
    assert (result.report["verdict"], result.report["changes"]) == ("green-dirty", {})
    assert result.findings("note")[0]["message"] == "there is no commit yet"
    project.write("new.txt", "")
    project.git("commit", "-q", "--allow-empty", "-m", "First")
    assert "new.txt" in verify(project, "sub").findings("note")[0]["message"]


def changes(project):
    return [*take_snapshot(project.root).changes]


def test_a_submodule_is_dirty_on_another_commit_and_clean_when_not_checked_out(project):
    ignored_submodule(shell_project(project))
    Project(project.root / "sub").commit()
    assert changes(project) == ["sub"]
    project.git("update-index", "--assume-unchanged", "sub")
    assert changes(project) == ["sub"]
    project.git("clone", "-q", ".", "../clone")
    assert changes(Project(project.root.parent / "clone")) == []


@pytest.mark.parametrize("is_configured", [False, True])
def test_the_global_ignore_list_hides_all_but_sources(project, monkeypatch, is_configured):
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("HOME", str(project.root.parent))
    project.commit()
    rules = project.write("../rules" if is_configured else "../.config/git/ignore", "local.*\n")
    if is_configured:
        project.git("config", "core.excludesFile", str(rules))
    project.write("local.txt", "")
    project.write("local.py", "")
    assert changes(project) == ["local.py"]


@pytest.mark.parametrize(
    ("source", "rule", "is_dirty"),
    [
        (".gitignore", "tests/.gitignore", False),
        (".gitignore", "!.gitignore", True),
        (".git/info/exclude", ".gitignore", True),
    ],
)
def test_only_another_gitignore_can_hide_an_untracked_one(project, source, rule, is_dirty):
    lay_out(lay_out(project, {"tests/a.txt": ""}), {source: rule}).write("tests/.gitignore", "x")
    assert changes(project) == (["tests/.gitignore"] if is_dirty else [])


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_a_link_that_git_does_not_watch_is_compared_by_where_it_points(project, algorithm):
    project.git("init", "-q", f"--object-format={algorithm}")
    link = project.root / "link"
    link.symlink_to("here")
    lay_out(project, {"holds-the-name": "here"}).git("update-index", "--assume-unchanged", "link")
    assert changes(project) == []
    link.unlink()
    link.symlink_to("holds-the-name")
    assert changes(project) == ["link"]


def test_a_dirty_record_goes_stale_with_a_mode_or_an_edit_in_a_nested_repository(project):
    code = shell_project(project).write("code.txt", "two\n")
    inner = lay_out(Project(project.root / "clone"), {"a": ""})
    verify(project)
    code.chmod(0o755)
    inner.write("a", "edited")
    assert status(project).report["reason"] == "clone, code.txt changed since the run"


def test_a_folder_in_place_of_a_file_is_dirty(project):
    (lay_out(project, {"a": ""}).root / "a").unlink()
    project.write("a/b", "")
    assert take_snapshot(project.root).changes["a"] == "not-a-file"


def test_what_only_looks_like_a_nested_worktree_is_dirty(project):
    project.commit()
    project.git("worktree", "add", "-q", "../other")
    (project.root / "link").symlink_to("../other")
    project.git("init", "-q", f"--separate-git-dir={project.root.parent}/apart", "clone")
    assert changes(project) == ["clone", "link"]


def test_a_first_commit_leaves_a_record_from_before_it_stale(project):
    shell_project(project).git("checkout", "-q", "--orphan", "unborn")
    verify(project)
    lay_out(project, {"code.txt": "two"})
    assert status(project).report["reason"].startswith("HEAD has moved from no commit to")
    assert verify(project).report["tree"] == "clean"
