"""What the steps of a crate make of its files, its tools and the machine's own mishaps."""

import shutil

import pytest

from tests.support.tools import require
from tests.verify.one_step import run_step

CRATE = '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n'
# With no target to test, cargo has nothing to link.
UNTESTED = f"{CRATE}[lib]\ntest = false\ndoctest = false\n"


def rust_step(project, name, files, settings="", untracked=()):
    require("cargo")
    base = {
        "Cargo.toml": UNTESTED,
        "src/lib.rs": "",
        "truegreen.toml": f"[verify.{name}]\n{settings}",
    }
    return run_step(project, name, base | files, untracked)


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"notes.md": "#[test]", "tests/input.txt": ""}, "no-test-files"),
        ({"src/lib.rs": "#[test]\nfn it() {}", "src/other.rs": ""}, "no-tests-ran"),
        ({"tests/common/mod.rs": ""}, "no-tests-ran"),
    ],
)
def test_running_nothing_is_red_only_if_there_are_test_files(project, files, code):
    assert rust_step(project, "test", files).codes == [code]


def test_a_source_that_the_build_deletes_is_no_test_file(project):
    script = 'fn main() { std::fs::remove_file("src/old.rs").unwrap() }'
    files = {"build.rs": script, "src/old.rs": "#[test]"}
    assert rust_step(project, "test", files, "args = ['--lib']").codes == ["no-test-files"]


def test_a_crate_outside_the_workspace_is_named_though_cargo_warns(project):
    files = {"Cargo.toml": f"{UNTESTED}[workspace]", "a/Cargo.toml": CRATE, ".cargo/config": ""}
    ran = rust_step(project, "test", files)
    assert ran.message("deselected").endswith("leave out a/Cargo.toml")
    broken = rust_step(project, "test", files | {"Cargo.toml": "[workspace]\nmembers = ['gone']"})
    assert broken.codes == ["step-failed"]


@pytest.mark.parametrize(("untracked", "status"), [([], "fail"), (["Cargo.lock"], "pass")])
def test_only_a_committed_lock_file_has_to_be_up_to_date(project, untracked, status):
    ran = rust_step(project, "build", {"Cargo.lock": "version = 3\n"}, untracked=untracked)
    assert ran.statuses == [status]


def test_what_a_warning_or_a_test_says_is_no_mishap(project):
    warns = 'fn unused() -> &\'static str { "failed to download" }'
    assert rust_step(project, "build", {"src/lib.rs": warns}).statuses == ["pass"]
    files = {"Cargo.toml": CRATE, "src/lib.rs": '#[test]\nfn it() { panic!("failed to download") }'}
    ran = rust_step(project, "test", files, "args = ['--lib']")
    assert "rustc" in ran.tools
    assert ran.codes == ["test-failed"]


def test_a_compiler_that_is_killed_is_not_red(project):
    # cargo also asks the compiler about itself.
    script = '#!/bin/sh\ncase "$*" in *lib.rs*) kill -9 $$; esac\nexec "$@"'
    wrapper = project.write("../compile", script)
    wrapper.chmod(0o755)
    ran = rust_step(project, "build", {}, f"env = {{ RUSTC_WRAPPER = '{wrapper}' }}")
    assert ran.codes == ["killed"]


@pytest.mark.parametrize(
    ("name", "printed", "words"),
    [
        ("vet", "error: no such command: `clippy`", "clippy is missing"),
        ("format", "error: 'cargo-fmt' is not installed for the toolchain", "rustfmt is missing"),
        ("build", "error: failed to download `libc v0.2.0`", "a download failed"),
    ],
)
def test_a_missing_component_or_download_is_not_red(project, name, printed, words):
    """A script says what cargo does, since a test can take away neither of them."""
    project.write("../bin/printed", printed)
    cargo = project.write(
        "../bin/cargo", f'#!/bin/sh\n{shutil.which("cat")} "${{0%/*}}/printed"; exit 101'
    )
    cargo.chmod(0o755)
    ran = rust_step(project, name, {}, f"env = {{ PATH = '{cargo.parent}' }}")
    assert ran.statuses == ["unrunnable"]
    assert words in ran.findings[0].message


def test_a_cargo_that_is_killed_while_it_lists_the_members_is_not_red(project):
    cargo = project.write("../bin/cargo", """#!/bin/sh\necho '{"packages": ['; kill -9 $$""")
    cargo.chmod(0o755)
    files = {"Cargo.toml": "[workspace]", "a/Cargo.toml": CRATE}
    ran = rust_step(project, "test", files, f"env = {{ PATH = '{cargo.parent}' }}")
    assert ran.statuses == ["killed"]


MANIFEST = '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n'


def test_a_doctest_that_is_only_compiled_has_not_passed(project):
    require("cargo")
    source = "/// ```no_run\n/// panic!();\n/// ```\npub fn f() {}\n"
    ran = run_step(project, "test", {"Cargo.toml": MANIFEST, "src/lib.rs": source})
    assert (ran.codes, ran.executed) == (["no-tests-ran"], 0)


def test_a_target_that_lacks_its_features_is_named(project):
    require("cargo")
    gated = '[features]\nslow = []\n[[test]]\nname = "e2e"\nrequired-features = ["slow"]'
    files = {"Cargo.toml": MANIFEST + gated, "src/lib.rs": "#[test] fn a() {}", "tests/e2e.rs": ""}
    assert "`e2e`" in run_step(project, "test", files).message("deselected")
