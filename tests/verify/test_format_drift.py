"""Which files a formatter names, and which base says whose they are."""

import shlex

import pytest

from tests.support.project import Project
from tests.support.tools import require
from tests.verify.support import (
    assert_green,
    assert_unfinished,
    lay_out,
    shell_project,
    statuses,
    verify,
)

LISTS_DRIFT = '[verify.format]\ncommand = "grep -l ugly *.txt || true"\n'
RUFF = {"pyproject.toml": "[tool.ruff.format]", "a.py": ""}


def drifted(result):
    return [(each["code"], each["path"]) for each in result.findings()]


def test_a_branch_as_the_base_is_followed_and_a_relative_one_is_not(project):
    first = shell_project(project).git("rev-parse", "HEAD")
    project.commit()
    assert verify(project, base="HEAD~1").report["base_ref"] == first
    project.git("checkout", "-qb", "work")
    result = verify(project, base="main")
    assert (result.report["base_ref"], result.codes("note")) == ("main", [])
    project.git("checkout", "-q", "--detach")
    verify(project, base="work")
    assert verify(project).report["base_ref"] == "work"
    project.git("checkout", "-q", "main")
    assert verify(project).report["base_ref"] == first


def test_a_relative_base_that_names_nothing_is_unknown(project):
    result = verify(shell_project(project), base="HEAD~9")
    assert (result.report["base"], result.codes()) == (None, ["base-unknown"])


def test_a_repository_without_a_default_branch_needs_no_base_while_it_has_one_branch(project):
    shell_project(project, "", LISTS_DRIFT).git("branch", "-m", "live")
    result = verify(project)
    assert_green(result, 1)
    assert (result.report["base"], result.codes("note")) == (None, ["base-unknown"])
    project.git("checkout", "-qb", "work")
    assert verify(project).codes() == ["base-unknown"]


def test_on_the_main_branch_the_last_commit_answers_for_drift(project):
    lay_out(shell_project(project, "", LISTS_DRIFT), {"old.txt": "ugly"})
    assert drifted(verify(project)) == [("format-drift", "old.txt")]
    result = verify(lay_out(project, {"code.txt": "two"}))
    assert (result.exit_code, result.codes("note")) == (0, ["inherited-drift"])


def test_a_clone_of_depth_one_says_what_to_fetch_to_know_the_last_commit(project):
    lay_out(shell_project(project, "", LISTS_DRIFT), {"new.txt": "ugly"})
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), "../ci")
    clone = Project(project.root.parent / "ci")
    [finding] = verify(clone).findings()
    assert (finding["code"], finding["outcome"]) == ("base-unknown", "unmeasured")
    clone.git(*shlex.split(finding["fix"].split("`")[1])[1:])
    assert drifted(verify(clone)) == [("format-drift", "new.txt")]


@pytest.mark.parametrize("base", ["release", "origin/release", "origin/HEAD", "a commit"])
def test_the_fetch_that_is_advised_makes_the_base_known(project, tmp_path, base):
    shell_project(project, "", LISTS_DRIFT, {"old.txt": "ugly"}).git("branch", "-m", "work")
    project.git("clone", "-q", ".", "../clone")
    clone = Project(tmp_path / "clone")
    project.git("checkout", "-qb", "release")
    commit = project.commit()
    clone.git("update-ref", "-d", "refs/remotes/origin/work")
    result = verify(clone, base=commit[:12] if base == "a commit" else base)
    assert_unfinished(result, "format", "base-unknown")
    clone.git(*shlex.split(result.findings()[0]["fix"].split("`")[1])[1:])
    assert_green(verify(clone), 1)
    assert ("release" in clone.git("branch")) == (base == "release")


def test_a_project_in_a_subfolder_owns_only_its_own_changes(project):
    inner = shell_project(Project(project.root.parent / "inner"), "", LISTS_DRIFT)
    files = {f"sub/{n}": inner.read(n) for n in ("test.sh", "truegreen.toml", ".gitignore")}
    lay_out(project, files | {"sub/old.txt": "ugly", "top/old.txt": ""})
    project.git("checkout", "-qb", "work")
    project.write("top/old.txt", "edited")
    project.write("sub/new.txt", "ugly")
    result = verify(project, "sub")
    assert result.findings("note")[0]["details"][0]["text"] == "old.txt"
    [failure] = result.findings()
    assert (failure["path"], failure["fix"]) == ("new.txt", None)


def test_drift_that_an_outer_and_an_inner_module_both_see_is_one_finding(project):
    shell_project(project, files=RUFF | {f"m/{name}": text for name, text in RUFF.items()})
    project.write("m/a.py", "x=1\n")
    result = verify(project)
    assert drifted(result) == [("format-drift", "m/a.py")]
    assert "`ruff format`" in result.findings()[0]["fix"]


def test_a_formatter_that_fails_and_names_no_file_is_red(project):
    shell_project(project, "", "[verify.format]\nargs = ['--no-such-option']", RUFF)
    assert verify(project).codes() == ["step-failed"]


def test_drift_is_found_in_a_file_with_a_newline_in_its_name(project):
    shell_project(project, files=RUFF).write("new\nline.py", "x=1\n")
    project.write("fine\nline.py", "")
    project.write("ugly\nname.py", "x=1\n")
    assert drifted(verify(project)) == [
        ("format-drift", "new\nline.py"),
        ("format-drift", "ugly\nname.py"),
    ]


@pytest.mark.parametrize("code", [0, 2])
def test_output_that_names_no_file_on_disk_is_red(project, code):
    require("node")
    files = {"package.json": '{"prettier": {}}', ".gitignore": "out/\nnode_modules/\n"}
    shell_project(project, files=files)
    script = f"#!/bin/sh\necho a plugin skipped code.txt\nexit {code}\n"
    project.write("node_modules/.bin/prettier", script).chmod(0o755)
    [failure] = verify(project).findings()
    assert failure["message"] == f"format (node) exited with code {code or 1}"


@pytest.mark.parametrize(
    ("config", "files", "status"),
    [
        ("", {}, "fail"),
        ("[verify.vet]\ncommand = 'true'", {}, "pass"),
        ("", {"web/package.json": "{}", "web/a.js": ""}, "pass"),
    ],
)
def test_formatters_run_beside_vet_unless_it_may_be_a_script(project, config, files, status):
    if files:
        require("node")
    # So the formatter passes only if it runs after the tests.
    script = "echo \"format.quote-style = 'single'\" > ruff.toml"
    shell_project(project, script, config, RUFF | files | {".gitignore": "out/\nruff.toml\n"})
    project.write("a.py", "x = 'a'\n")
    steps = verify(project).report["steps"]
    assert next(each["status"] for each in steps if each["name"] == "format") == status


def test_a_format_command_replaces_the_toolchain_s_formatter(project):
    shell_project(project, "", LISTS_DRIFT, RUFF).write("new.txt", "ugly")
    result = verify(project)
    assert (statuses(result)["format"], drifted(result)) == ("fail", [("format-drift", "new.txt")])
