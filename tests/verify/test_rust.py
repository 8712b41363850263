import shutil

import pytest

from tests.support.project import Project
from tests.support.tools import require
from tests.verify.support import (
    assert_caught,
    assert_green,
    assert_unfinished,
    bare,
    lay_out,
    statuses,
)

CARGO_TEST = ["cargo", "test"]
OK = "#[test]\nfn a_ok() {}\n"
BAD = '#[test]\nfn z_bad() {\n    panic!("clue");\n}\n'


def manifest(name):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'


def crate(project, source, files=None):
    require("cargo")
    base = {"Cargo.toml": manifest("m"), "src/lib.rs": source, ".gitignore": "target\nCargo.lock\n"}
    return lay_out(project, base | (files or {}))


@pytest.mark.parametrize("threads", ["1", "2"])
def test_an_exit_in_a_test_is_red_though_another_binary_passed(project, threads):
    exits = "#[test]\nfn exits() {\n    std::process::exit(0);\n}\n"
    crate(project, exits, {"tests/ok.rs": OK})
    assert_caught(project, CARGO_TEST, "tests-unfinished", {"RUST_TEST_THREADS": threads})


def test_all_ignored_is_red(project):
    assert_caught(crate(project, f"#[ignore]\n{BAD}"), CARGO_TEST, "no-tests-ran")


def test_a_target_folder_shared_with_another_checkout_is_not_used(project, tmp_path):
    crate(project, BAD)
    other = Project(shutil.copytree(project.root, tmp_path / "other"))
    other.write("src/lib.rs", OK)
    shared = {"CARGO_TARGET_DIR": str(tmp_path / "target")}
    assert bare(other, *CARGO_TEST, env=shared).returncode == 0
    [finding] = assert_caught(project, CARGO_TEST, "test-failed", shared).findings()
    assert (finding["path"], finding["line"]) == ("src/lib.rs", 3)
    assert "clue" in finding["details"][0]["text"]


def test_an_older_file_moved_into_place_is_built(project):
    older = project.write("../older.rs", BAD)
    assert_green(crate(project, OK).json("verify"), 1)
    older.replace(project.root / "src/lib.rs")
    assert project.json("verify").codes() == ["test-failed"]


def test_a_workspace_is_counted_once_with_doctests_and_what_it_excludes(project):
    files = {
        "Cargo.toml": manifest("m") + '[workspace]\nmembers = ["inner"]\nexclude = ["apart"]\n',
        "inner/Cargo.toml": manifest("inner"),
        "inner/src/lib.rs": f"{OK}#[ignore]\n{BAD}",
        "apart/Cargo.toml": manifest("apart"),
        "apart/src/lib.rs": OK,
    }
    result = crate(project, "/// ```\n/// m::f();\n/// ```\npub fn f() {}\n", files).json("verify")
    assert_green(result, 3)
    assert {step["folder"] for step in result.report["steps"]} == {".", "apart"}
    assert not (project.root / "target").exists()


@pytest.mark.parametrize(("signal", "status"), [("KILL", "killed"), ("ABRT", "fail")])
def test_a_kill_is_not_red_but_a_crash_is(project, signal, status):
    dies = f"""
        #[test]
        fn dies() {{
            let script = "kill -{signal} $PPID";
            std::process::Command::new("sh").args(["-c", script]).status().unwrap();
        }}
    """
    assert statuses(crate(project, dies).json("verify"))["test"] == status


def test_clippy_and_rustfmt_can_each_be_red(project):
    crate(project, OK).write("src/lib.rs", f"pub fn f(x:u8)->bool{{ x==x }}\n{OK}")
    result = project.json("verify")
    assert statuses(result) == {"build": "pass", "vet": "fail", "test": "pass", "format": "fail"}


def test_a_committed_lock_file_is_not_rewritten(project):
    crate(project, OK, {".gitignore": "", "Cargo.lock": "version = 3\n"})
    assert statuses(project.json("verify"))["build"] == "fail"
    assert project.git("status", "--porcelain") == ""


def test_a_crate_without_tests_is_not_green(project):
    assert_unfinished(crate(project, "pub fn f() {}\n").json("verify"), "test", "no-test-files")
