"""What the steps of a Go module make of its workspace, its tools and the machine's own mishaps."""

import pytest

from tests.support.tools import require
from tests.verify.one_step import run_step

MODULE = "module example.com/m\n\ngo 1.21\n"
SOURCE = "package m\n"


def suite(body):
    return f'package m\n\nimport "testing"\n\nfunc TestA(t *testing.T) {{ {body} }}\n'


def go_step(project, name, files, settings=""):
    require("go")
    base = {"go.mod": MODULE, "truegreen.toml": f"[verify.{name}]\n{settings}"}
    return run_step(project, name, base | files)


def test_a_failure_is_placed_in_its_package_and_a_build_error_from_the_module(project):
    files = {"a/m_test.go": suite("t.Fatal()"), "b/m_test.go": suite("boom()")}
    ran = go_step(project, "test", files, "args = ['-vet=off']")
    assert sorted(ran.places) == [("a/m_test.go", 5), ("b/m_test.go", 5)]


def test_test_files_without_a_test_are_red(project):
    ran = go_step(project, "test", {"m_test.go": SOURCE}, "args = ['-vet=off']")
    assert ran.codes == ["no-tests-ran"]


def test_a_test_file_behind_a_build_tag_is_named(project):
    never = "//go:build never\n\n"
    files = {"m.go": SOURCE, "gen.go": never + SOURCE, "m_test.go": never + suite("")}
    ran = go_step(project, "test", files)
    assert ran.codes == ["deselected", "no-tests-ran"]
    assert ran.message("deselected").endswith("leave out m_test.go")


@pytest.mark.parametrize(
    ("name", "files", "status"),
    [
        ("build", {}, "not-configured"),
        ("build", {"m.go": SOURCE}, "pass"),
        ("build", {"m.go": f"{SOURCE}var X = y\n"}, "fail"),
        ("test", {}, "no-test-files"),
        ("test", {"go.mod": "broken", "m_test.go": suite("")}, "fail"),
    ],
)
def test_a_step_fails_for_the_module_s_own_faults(project, name, files, status):
    assert go_step(project, name, files).statuses == [status]


@pytest.mark.parametrize("name", ["build", "test"])
def test_a_compiler_that_is_killed_is_not_red(project, name):
    # go also asks each tool for its version.
    script = '#!/bin/sh\n[ "$2" = -V=full ] && exec "$@"\nkill -9 $$'
    wrapper = project.write("../compile", script)
    wrapper.chmod(0o755)
    files = {"m.go": f"{SOURCE}// {project.root}\n", "m_test.go": suite("")}
    ran = go_step(project, name, files, f"args = ['-toolexec={wrapper}']")
    assert ran.statuses == ["killed"], ran.output


def test_a_toolchain_that_cannot_be_fetched_is_not_red(project):
    files = {"go.mod": "module m\n\ngo 1.999.0\n", "m_test.go": suite("")}
    ran = go_step(
        project,
        "test",
        files,
        "env = { GOPROXY = 'off', GOTOOLCHAIN = 'auto', GOSUMDB = 'sum.golang.org' }",
    )
    assert ran.statuses == ["unrunnable"], ran.output


def test_a_missing_c_compiler_is_named(project):
    settings = "env = { CGO_ENABLED = '1', CC = 'no-such-cc' }"
    ran = go_step(project, "build", {"m.go": f'{SOURCE}import "C"\n'}, settings)
    assert ran.statuses == ["unrunnable"], ran.output
    assert "no-such-cc is missing" in ran.message("missing-tool")


def test_what_a_build_that_passes_prints_is_no_mishap(project):
    files = {"m.go": f'{SOURCE}func F() any {{ return "module lookup disabled" }}\n'}
    assert go_step(project, "build", files, "args = ['-gcflags=-m']").statuses == ["pass"]


def test_a_parent_s_own_failure_stands_though_the_exit_code_is_dropped(project):
    main = (
        'package m\nimport ("os"; "testing")\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }'
    )
    files = {"m_test.go": suite('t.Run("s", func(*testing.T) {}); t.Fail()'), "main_test.go": main}
    assert go_step(project, "test", files, "args = ['-vet=off']").codes == ["test-failed"]


IMPORTS = {"m.go": f'{SOURCE}import _ "example.com/lib"\n'}
LIBRARY = {"go.mod": "module example.com/lib\n\ngo 1.21\n", "lib.go": "package lib\n"}


@pytest.mark.parametrize(
    ("folder", "uses", "files", "status"),
    [
        (".", ". ../lib", IMPORTS, "pass"),
        (".", "../lib", {"m.go": SOURCE}, "pass"),
        (".", ". ../missing", {"m.go": SOURCE}, "fail"),
        ("..", "./project ./lib", IMPORTS, "fail"),
    ],
)
def test_a_go_work_holds_only_in_the_worktree_and_for_members(project, folder, uses, files, status):
    for name, content in LIBRARY.items():
        project.write(f"../lib/{name}", content)
    project.write(f"{folder}/go.work", "go 1.21\n" + "".join(f"use {u}\n" for u in uses.split()))
    assert go_step(project, "build", files, "env = { GOPROXY = 'off' }").statuses == [status]


def test_packages_that_go_cannot_list_are_not_an_absence_of_tests(project):
    workspace = project.write("../go.work", "go 1.21\n")
    ran = go_step(project, "test", {"m_test.go": suite("")}, f"env = {{ GOWORK = '{workspace}' }}")
    assert ran.statuses == ["fail"]


def test_gofmt_is_the_one_that_came_with_go_and_gets_only_go_files(project, monkeypatch, tmp_path):
    (tmp_path / "go").symlink_to(require("go"))
    monkeypatch.setenv("PATH", str(tmp_path))
    ran = go_step(project, "format", {"m.go": "package  m\n"})
    assert (ran.codes, ran.places) == (["format-drift"], [("m.go", None)])


def test_gofmt_is_otherwise_taken_from_the_path(project, monkeypatch, tmp_path):
    gofmt, files = require("gofmt"), {"m.go": "package  m\n"}
    (tmp_path / "go").symlink_to(require("go"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("GOROOT", str(tmp_path))
    assert go_step(project, "format", files).codes == ["missing-tool"]
    (tmp_path / "gofmt").symlink_to(gofmt)
    assert go_step(project, "format", files).codes == ["format-drift"]
