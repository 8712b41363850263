import pytest

from tests.support.tools import require
from tests.verify.support import (
    assert_caught,
    assert_green,
    assert_unfinished,
    bare,
    lay_out,
    statuses,
)

GO_TEST = ["go", "test", "./..."]
MODULE = "module example.com/m\n\ngo 1.21\n"
OK = "func TestOK(t *testing.T) {}\n"
BAD = 'func TestBad(t *testing.T) { t.Fatal("clue") }\n'


def source(body, *imports):
    lines = "".join(f'import "{name}"\n' for name in ("testing", *imports))
    return f"package m\n\n{lines}\n{body}"


def go_project(project, body, *imports, files=None):
    require("go")
    lay_out(project, {"go.mod": MODULE, "m_test.go": source(body, *imports), **(files or {})})
    # On a branch, these unformatted files are not the change's to answer for.
    project.git("checkout", "-qB", "work")
    return project


FAKE = r'fmt.Println("=== RUN   {0}\n--- PASS: {0} (0.00s)\nPASS")'
FALSE_GREENS = {
    "all skipped": ("no-tests-ran", "func TestA(t *testing.T) { t.Skip() }"),
    "only subtest skipped": (
        "no-tests-ran",
        'func TestA(t *testing.T) { t.Run("s", func(t *testing.T) { t.Skip() }) }',
    ),
    "m.Run never called": ("tests-unfinished", f"func TestMain(m *testing.M) {{}}\n{BAD}"),
    "fake lines": (
        "tests-unfinished",
        f"func TestMain(m *testing.M) {{ _ = m; {FAKE.format('TestOther')} }}\n{BAD}",
        "fmt",
    ),
    "fake lines for the real test": (
        "tests-unfinished",
        f"func TestMain(m *testing.M) {{\n// m.Run()\n{FAKE.format('TestBad')} }}\n{BAD}",
        "fmt",
    ),
    "exit code dropped": (
        "test-failed",
        f"func TestMain(m *testing.M) {{ m.Run(); os.Exit(0) }}\n{OK}{BAD}",
        "os",
    ),
    "syscall.Exit": (
        "tests-unfinished",
        f"{OK}func TestExit(t *testing.T) {{ syscall.Exit(0) }}",
        "syscall",
    ),
}


@pytest.mark.parametrize("name", FALSE_GREENS)
def test_a_run_that_go_calls_a_success_is_red(project, name):
    code, body, *imports = FALSE_GREENS[name]
    assert_caught(go_project(project, body, *imports), GO_TEST, code)


@pytest.mark.parametrize("is_stored", [False, True], ids=["variable", "go env -w"])
@pytest.mark.parametrize("flags", ["-run=OK", "-run=OK -tags=extra"])
def test_filters_in_goflags_are_dropped_and_other_flags_kept(project, tmp_path, is_stored, flags):
    extra = "//go:build extra\n\n" + source("func TestExtra(t *testing.T) {}")
    go_project(project, OK + BAD, files={"extra_test.go": extra})
    environment = {"GOENV": str(tmp_path / "goenv"), "GOFLAGS": "" if is_stored else flags}
    if is_stored:
        bare(project, "go", "env", "-w", f"GOFLAGS={flags}", env=environment)
    result = assert_caught(project, GO_TEST, "test-failed", environment)
    assert "`-run=OK` in GOFLAGS" in result.findings("note")[0]["message"]
    assert result.report["tests_executed"] == (3 if "extra" in flags else 2)


@pytest.mark.parametrize("workspace", [{}, {"go.work": "go 1.21\n\nuse .\n"}])
def test_a_failing_nested_module_is_red(project, workspace):
    nested = {"tools/go.mod": "module tools\n\ngo 1.21\n", "tools/m_test.go": source(BAD)}
    go_project(project, OK, files=nested | workspace)
    [finding] = assert_caught(project, GO_TEST, "test-failed").findings()
    assert (finding["path"], finding["line"]) == ("tools/m_test.go", 5)
    assert "clue" in finding["details"][0]["text"]


def test_leaves_are_counted_and_no_binary_is_left(project):
    body = (
        "func TestMain(m *testing.M) { m.Run() }\n"
        "func TestTable(t *testing.T) {\n"
        '\tt.Run("a", func(t *testing.T) { t.Parallel() })\n'
        '\tt.Run("b", func(t *testing.T) { t.Log("signal: killed") })\n'
        '\tt.Run("c", func(t *testing.T) { t.Skip() })\n}\n'
        "func Testify() {}\n"
        "var text = `\nfunc TestQuoted(t *testing.T) {}`\n"
        "/*\nfunc TestCommented(t *testing.T) {}\n*/\n"
    )
    files = {
        "m_test.go": source(body + OK).replace("package m", "package main"),
        "main.go": "package main\n\nfunc main() {}\n",
        "testdata/x/go.mod": "broken",
        "tools/go.mod": "module tools\n\ngo 1.21\n",
    }
    result = go_project(project, "", files=files).json("verify")
    assert_green(result, 3)
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_a_filter_in_the_config_is_a_note(project):
    config = {"truegreen.toml": '[verify.test]\nargs = { go = ["-run", "OK"] }'}
    result = go_project(project, OK + BAD, files=config).json("verify")
    assert_green(result, 1)
    assert "deselected" in result.codes("note")


@pytest.mark.parametrize(
    ("body", "imports", "status"),
    [
        ("syscall.Kill(syscall.Getpid(), 9)", ["syscall"], "killed"),
        ('panic("boom")', [], "fail"),
        ('log.Fatal("boom")', ["log"], "fail"),
        ('t.Run("s", func(*testing.T) {}); t.Error("boom")', [], "fail"),
        ("boom()", [], "fail"),
    ],
)
def test_a_kill_is_not_red_but_the_code_s_own_end_is(project, body, imports, status):
    go_project(project, f"{OK}func TestZ(t *testing.T) {{ {body} }}", *imports)
    result = project.json("verify")
    assert statuses(result)["test"] == status
    if status == "killed":
        assert_unfinished(result, "test", "killed")
    else:
        assert "boom" in result.findings("fail")[-1]["details"][0]["text"]


def test_gofmt_drift_is_red_though_gofmt_exits_0(project):
    go_project(project, OK).write("a b.go", "package m\nvar  X = 1\n")
    project.write("new\nline.go", "//go:build ignore\n\npackage  m\n")
    assert bare(project, "gofmt", "-l", ".").returncode == 0
    drifted = [each["path"] for each in project.json("verify").findings() if each["path"]]
    assert drifted == ["a b.go", "new\nline.go"]


def test_a_module_without_tests_is_not_green(project):
    require("go")
    result = lay_out(project, {"go.mod": MODULE, "m.go": "package m\n"}).json("verify")
    assert_unfinished(result, "test", "no-test-files")


@pytest.mark.parametrize("option", ["-run=TestA/nothing", "-skip=TestA/."])
def test_a_parent_without_its_subtests_has_not_passed(project, option):
    body = 'func TestA(t *testing.T) { t.Run("b", func(t *testing.T) { t.Fatal() }) }\n'
    go_project(project, body, files={"truegreen.toml": f"[verify.test]\nargs = ['{option}']"})
    assert_caught(project, [*GO_TEST, option], "no-tests-ran")


def test_a_package_behind_a_build_tag_and_ignored_source_are_named(project):
    files = {"e2e/a_test.go": f"//go:build e2e\n\n{source(BAD)}", ".gitignore": "local.go"}
    result = go_project(project, OK, files=files | {"local.go": "package m\n"}).json("verify")
    notes = {each["code"]: each["message"] for each in result.findings("note")}
    assert notes["deselected"].endswith("e2e/a_test.go")
    assert (result.report["verdict"], notes["ignored-source"][-8:]) == ("green-dirty", "local.go")
