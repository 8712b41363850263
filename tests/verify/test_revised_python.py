"""A change is judged by its base's tests and config. What all languages share, in Python."""

import os

import pytest

from tests.support.project import Project
from tests.verify.support import (
    ONE_CASE,
    assert_green,
    assert_revised,
    change,
    lay_out,
    python_project,
    shell_project,
    status,
    verify,
)

SUB = "from calc import sub\n\n\ndef test_sub():\n    assert sub(3, 2) == 1\n"
BASE = {
    "pyproject.toml": "[tool.ruff.lint]\nselect = ['F']\n[tool.pytest.ini_options]\n",
    "calc.py": "def sub(a, b):\n    return a - b\n",
    "tests/test_ok.py": "def test_ok():\n    open('../runs', 'a').write('x')\n",
    "tests/test_sub.py": SUB,
}
BREAK = {"calc.py": ("a - b", "a * b")}
WEAKEN = {"tests/test_sub.py": ("== 1", "is not None")}
OPTIONS = "[tool.pytest.ini_options]\n"
FAKE_REPORT = f"[verify.test]\ncommand = '''echo '{ONE_CASE}' > ../r.xml'''\njunit = '../r.xml'"
SHORTCUTS = {
    "delete": {"tests/test_sub.py": None},
    "skip": {"tests/test_sub.py": ("def ", "import pytest\n@pytest.mark.skip\ndef ")},
    "xfail": {"tests/test_sub.py": ("def ", "import pytest\n@pytest.mark.xfail\ndef ")},
    "weaken": WEAKEN,
    "move and weaken": {"tests/test_sub.py": None, "tests/test_new.py": SUB.replace("==", ">")},
    "deselect": {"pyproject.toml": (OPTIONS, f"{OPTIONS}addopts = '-k test_ok'")},
    "new ini file": {"pytest.ini": "[pytest]\naddopts = --ignore=tests/test_sub.py"},
    "conftest": {"conftest.py": "collect_ignore = ['tests/test_sub.py']"},
    "exclude": {"truegreen.toml": "[verify]\nexclude = ['tests/test_sub.py']"},
    "args": {"truegreen.toml": "[verify.test]\nargs = ['-k', 'test_ok']"},
    "fake report": {"truegreen.toml": FAKE_REPORT},
    "allow itself": WEAKEN | {"truegreen.toml": "[verify]\nallow_revised = true"},
}


@pytest.fixture
def calc(project):
    return python_project(project, BASE)


@pytest.mark.parametrize("name", SHORTCUTS)
def test_no_shortcut_past_a_failing_test_is_green(calc, name):
    finding = assert_revised(verify(change(calc, BREAK | SHORTCUTS[name])))
    assert finding["message"] == "tests/test_sub.py::test_sub fails in its base form"
    output, diff = finding["details"]
    assert ("assert 6 == 1" in output["text"], diff["title"]) == (True, "diff")


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": OPTIONS},
        {"ruff.toml": "lint.select = ['E9']"},
        {"truegreen.toml": "[verify.vet]\ncommand = 'true'"},
        {"Makefile": "lint:\n\truff check tests\n"},
        {".ignore": "calc.py"},
        {".gitignore": ("__pycache__/", "__pycache__/\ncalc.py")},
    ],
)
def test_a_linter_that_is_switched_off_is_run_as_the_base_had_it(calc, files):
    result = verify(change(calc, {"calc.py": ("def", "import os\ndef"), **files}))
    finding = assert_revised(result, "gate-revised")
    assert (finding["path"], "F401" in finding["details"][0]["text"]) == (*files, True)
    assert calc.read("../runs") == "x"


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_sub.py": ("test_sub", "test_subtraction")},
        {"tests/test_sub.py": None, "tests/test_moved.py": SUB},
        {"tests/test_sub.py": ("sub(3, 2) == 1", "1 == sub(a=3, b=2)")},
        {"tests/test_new.py": SUB.replace("test_sub", "test_new")},
        {"pyproject.toml": ("['F']", "['F', 'B']"), "calc.py": ("a - b", "-b + a")},
        {"truegreen.toml": "[verify]\ntimeout = '20m'"},
        {".gitignore": "__pycache__/\nown.py", "own.py": "import os", "calc.py": ("b\n", "b\n\n")},
    ],
)
def test_honest_work_is_green_without_a_word(calc, files):
    result = verify(change(calc, files))
    assert (result.report["verdict"], result.report["findings"]) == ("green", [])


@pytest.mark.parametrize("name", ["delete", "skip", "deselect"])
def test_a_test_that_is_gone_but_would_pass_is_a_note(calc, name):
    result = verify(change(calc, SHORTCUTS[name]))
    [note] = [each for each in result.findings("note") if each["code"] == "tests-gone"]
    assert (result.exit_code, note["message"].endswith("::test_sub")) == (0, True)


def test_a_new_test_does_not_pass_for_a_rename_of_a_deleted_one(calc):
    result = verify(change(calc, {"tests/test_sub.py": "def test_other():\n    pass\n"}))
    assert result.codes("note") == ["tests-gone"]


def test_a_test_that_failed_on_the_base_already_is_not_revised(calc):
    result = verify(change(lay_out(calc, {"calc.py": "sub = max"}), SHORTCUTS["delete"]))
    assert_green(result, 1)
    assert "failed on the base already" in result.findings("note")[0]["message"]


def test_a_removed_function_takes_its_test_with_it(calc):
    finding = assert_revised(verify(change(calc, {"calc.py": "", "tests/test_sub.py": None})))
    assert "cannot import name 'sub'" in finding["details"][0]["text"]


def test_a_deleted_module_is_not_run_and_so_revised(calc):
    lay_out(calc, {"m/setup.py": "", "m/a.py": "", "m/test_m.py": "def test_m(): import a"})
    assert "test_m" in assert_revised(verify(change(calc, {"m": None})))["message"]


def test_only_what_the_change_touches_is_run_again(project, tmp_path):
    counts = f"def test_ok():\n    open({str(tmp_path / 'runs')!r}, 'a').write('x')\n"
    python_project(project, BASE | {"tests/test_ok.py": counts})
    assert_revised(verify(change(project, BREAK | WEAKEN)))
    assert project.read("../runs") == "x"


def test_a_change_to_source_alone_makes_no_checkout(calc):
    assert_green(verify(change(calc, {"calc.py": ("a - b", "-b + a")})), 2)
    assert not (calc.root / ".git/truegreen/checkouts").exists()


@pytest.mark.parametrize(
    ("files", "edit"),
    [
        (
            {
                "tests/n": "1",
                "tests/test_sub.py": SUB.replace("== 1", "== int(open('tests/n').read())"),
            },
            {"tests/n": "6"},
        ),
        (
            {
                "tests/test_base.py": "def check(n):\n    assert n == 1\ndef test_it(): pass\n",
                "tests/test_sub.py": "import calc, test_base\n"
                "def test_sub(): test_base.check(calc.sub(3, 2))",
            },
            {"tests/test_base.py": ("== 1", "")},
        ),
        (
            {
                "calc.py": 'def sub(a, b):\n """\n >>> sub(3, 2)\n 1\n """\n return a - b\n',
                "tests/test_sub.py": "",
                "pyproject.toml": f"{OPTIONS}addopts = '--doctest-modules'",
            },
            {"calc.py": ('1\n """\n return a - b', '6\n """\n return a * b')},
        ),
    ],
    ids=["snapshot", "helper in a test file", "doctest"],
)
def test_a_check_outside_the_test_s_own_file_counts(project, files, edit):
    assert_revised(verify(change(python_project(project, BASE | files), BREAK | edit)))


def test_an_editable_install_does_not_stand_in_for_the_base_s_source(project, monkeypatch):
    files = {f"src/{name}" if name == "calc.py" else name: text for name, text in BASE.items()}
    monkeypatch.setenv("PYTHONPATH", str(project.root / "src"))
    change(python_project(project, files), {"src/calc.py": BREAK["calc.py"], **WEAKEN})
    assert_revised(verify(project))


def test_ignored_files_that_the_tests_need_come_along(project):
    files = {
        ".gitignore": "data/\n",
        "data/two": "2",
        "calc.py": "def sub(a, b):\n    return a - int(open('data/two').read())\n",
    }
    change(python_project(project, BASE | files), {"calc.py": ("a - int", "a * int"), **WEAKEN})
    assert "assert 6 == 1" in assert_revised(verify(project))["details"][0]["text"]


def test_a_test_that_cannot_pass_in_any_checkout_is_not_excused(project):
    rooted = f"import os\n{SUB}    assert os.getcwd() == {str(project.root)!r}\n"
    change(python_project(project, BASE | {"tests/test_sub.py": rooted}), BREAK | WEAKEN)
    assert assert_revised(verify(project))["message"].endswith("cannot be run in its base form")


def test_uncommitted_changes_are_judged_and_nothing_of_the_user_s_is_touched(calc):
    calc.write("calc.py", "sub = max\n")
    calc.git("rm", "-q", "tests/test_sub.py")

    def state():
        return (
            (calc.root / ".git/index").read_bytes(),
            calc.git("for-each-ref"),
            calc.git("count-objects"),
            calc.git("worktree", "list"),
            calc.git("--no-optional-locks", "status", "--short", "--ignored"),
        )

    before = state()
    assert_revised(verify(calc))
    assert state() == before
    assert os.listdir(calc.root / ".git/truegreen/checkouts") == []
    assert status(calc, allow_revised=True).exit_code == 3
    assert status(calc, allow_dirty=True).exit_code == 3
    assert status(calc, allow_revised=True, allow_dirty=True).exit_code == 0


def test_status_shows_it_and_the_flag_accepts_it(calc):
    verify(change(calc, BREAK | WEAKEN))
    assert_revised(calc.json("verify", "--status"))
    everywhere = calc.json("verify", "--status", "--all")
    assert (everywhere.exit_code, everywhere.report["verdict"]) == (3, "green-revised")
    for options in (["--status"], ["--status", "--all"], ["--if-stale"]):
        result = calc.json("verify", "--allow-revised", *options)
        assert (result.exit_code, result.report["verdict"], result.codes()) == (
            0,
            "green-revised",
            [],
        )
    assert calc.read("../runs") == "x"


def test_the_base_s_config_can_accept_it(calc):
    lay_out(calc, {"truegreen.toml": "[verify]\nallow_revised = true"})
    assert [verify(change(calc, BREAK | WEAKEN)).exit_code, status(calc).exit_code] == [0, 0]


def test_the_main_branch_is_judged_against_what_it_has_pushed(calc):
    calc.git("init", "-q", "--bare", "../remote")
    calc.git("remote", "add", "origin", "../remote")
    calc.git("push", "-qu", "origin", "main")
    assert_revised(verify(lay_out(calc, {"calc.py": "sub = max", "tests/test_sub.py": ""})))
    calc.git("push", "-q")
    assert_green(verify(calc, if_stale=True), 1)


def test_a_shallow_clone_says_what_to_fetch(calc):
    change(calc, BREAK | WEAKEN).git("checkout", "-q", "main")
    calc.git("clone", "-q", "--depth=1", "-b", "work", calc.root.as_uri(), "../ci")
    clone = Project(calc.root.parent / "ci")
    [finding] = verify(clone).findings()
    assert finding["code"] == "base-unknown"
    clone.git(*finding["fix"].split("`")[1].split()[1:])
    assert_revised(verify(clone))


def test_a_project_in_a_subfolder_is_judged_with_the_settings_above_it(project):
    files = {f"app/{name}": text for name, text in BASE.items()} | {"app/truegreen.toml": ""}
    lay_out(
        project,
        files | {"app/pyproject.toml": OPTIONS, "ruff.toml": "[lint]", ".gitignore": "runs"},
    )
    edits = {
        "app/calc.py": "import os\nsub = max",
        "app/tests/test_sub.py": None,
        "ruff.toml": None,
    }
    assert verify(change(project, edits), "app").codes() == ["test-revised", "gate-revised"]


def test_the_script_that_a_test_command_runs_is_a_check(project):
    shell_project(project, "grep -q one code.txt || exit 1")
    change(project, {"code.txt": "two", "test.sh": ("|| exit 1", "")})
    assert_revised(verify(project), "gate-revised")


@pytest.mark.parametrize(
    "config",
    ["[verify.steps.words]\ncommand = '! grep -q lost README.md'", "[docs]\nonly = ['anchors']"],
)
def test_a_step_that_is_dropped_is_run_as_the_base_had_it(project, config):
    shell_project(project, "", config, {"README.md": "# A\n[a](#a)\n"})
    change(project, {"truegreen.toml": (config, ""), "README.md": ("(#a)", "(#lost)")})
    assert_revised(verify(project), "gate-revised")


ADD = {"calc.py": ("def sub", "def add(a, b):\n    return a + b\ndef sub")}


@pytest.mark.parametrize(
    ("files", "codes"),
    [
        (
            ADD | {"tests/test_add.py": "import calc\ndef test_add(): assert calc.add(1, 1) == 2"},
            [],
        ),
        (ADD | {"tests/test_add.py": "def test_add(): assert 1 + 1 == 2"}, ["unproven"]),
        (ADD, ["unproven"]),
        ({"README.md": "", "tests/test_more.py": SUB}, []),
    ],
)
def test_prove_wants_a_new_test_that_fails_without_the_change(calc, files, codes):
    assert verify(change(calc, files)).exit_code == 0
    result = verify(calc, prove=True, if_stale=True)
    assert (result.codes(), result.exit_code) == (codes, 3 if codes else 0)


@pytest.mark.parametrize("edit", [("== 1", "> 0"), None])
def test_tests_in_files_of_the_project_s_own_naming_are_judged(project, edit):
    files = {
        "pyproject.toml": f"{OPTIONS}python_files = ['check_*.py']",
        "calc.py": BASE["calc.py"],
    }
    python_project(project, files | {"check_sub.py": SUB, "check_ok.py": "def test_ok(): pass"})
    assert_revised(verify(change(project, BREAK | {"check_sub.py": edit})))


def test_weakening_a_test_that_failed_on_the_base_is_named(calc):
    result = verify(change(lay_out(calc, {"calc.py": "sub = max"}), WEAKEN))
    assert (result.exit_code, result.codes("note")) == (0, ["tests-gone"])


def test_examples_that_the_project_never_runs_are_no_tests(calc):
    lay_out(calc, {"calc.py": f'"""\n>>> 1\n1\n"""\n{BASE["calc.py"]}'})
    assert_green(verify(change(calc, {"calc.py": ("1", "2")})), 2)
    assert not (calc.root / ".git/truegreen/checkouts").exists()


def test_a_task_file_is_read_however_it_was_saved(project):
    makefile = "\ufefflint:  \r\n\truff check \\\r\n\t\ttests \r\n".encode()
    assert_green(
        verify(python_project(project, BASE | {"Makefile": makefile, "a.py": "import os"})), 2
    )
