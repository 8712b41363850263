"""What the plugin makes of pytest's reports, also where other plugins have a hand in them."""

import pytest

from tests.verify.one_step import run_step
from tests.verify.support import FAILING, PASSING


def pytest_step(project, tests, options="", files=None):
    base = {"pytest.ini": f"[pytest]\naddopts = --assert=plain {options}", "test_a.py": tests}
    return run_step(project, "test", base | (files or {}))


@pytest.mark.parametrize("options", ["-p no:legacypath", "-p xdist -n 1"])
def test_a_test_that_a_plugin_passes_over_is_unfinished(project, options):
    conftest = "def pytest_runtest_protocol(item): return item.name == 'test_bad' or None"
    tests = f"{PASSING}{FAILING}def test_slow(): pass"
    options += " -k 'not slow'"
    ran = pytest_step(project, tests, options, {"conftest.py": conftest})
    assert ran.codes == ["deselected", "tests-unfinished"]
    assert ran.message("deselected").endswith("leave out test_a.py::test_slow")
    assert ran.message("tests-unfinished").endswith("end of test_a.py::test_bad")


def test_a_test_that_is_only_set_up_is_unfinished(project):
    assert pytest_step(project, PASSING, "--setup-only").codes == ["tests-unfinished"]


def test_a_test_has_not_passed_before_its_teardown_ends_but_may_have_failed(project):
    tests = f"""import os\n{FAILING}def teardown_function(): os._exit(0)"""
    assert pytest_step(project, tests).codes == ["test-failed"]
    ran = pytest_step(project, tests.replace(FAILING, PASSING))
    assert (ran.codes, ran.executed) == (["tests-unfinished"], 0)


def test_an_interrupt_during_collection_is_a_kill(project):
    ran = pytest_step(project, "raise KeyboardInterrupt", "-W error")
    assert ran.statuses == ["killed"]


def test_each_failure_points_at_its_own_line_and_keeps_its_output(project):
    conftest = """
        import pytest

        def helper():
            assert False

        @pytest.fixture
        def check(): return helper

        class Lint(pytest.Item):
            def runtest(self): raise ValueError
            def repr_failure(self, excinfo): return "not tidy"

        def pytest_collection_modifyitems(items):
            items.append(Lint.from_parent(items[0].parent, name="lint"))
    """
    tests = """
        import pytest
        def test_here():
            print("printed" + " clue")
            assert False

        def test_in_a_helper(check):
            check()
        @pytest.mark.xfail(strict=True)
        def test_fixed(): pass
    """
    ran = pytest_step(project, tests, files={"conftest.py": conftest})
    assert ran.places == [("test_a.py", line) for line in (4, 6, 8, 1)]
    assert "printed clue" in ran.output


def test_only_a_mark_and_an_outcome_together_make_a_failure_expected(project):
    conftest = """
        import pytest

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport(item):
            report = (yield).get_result()
            if item.name == "test_made_to_pass":
                report.outcome = "passed"
            if item.name == "test_excused" and report.failed:
                report.outcome, report.wasxfail = "skipped", ""
    """
    tests = """
        import pytest
        @pytest.mark.xfail
        def test_made_to_pass(): assert False
        def test_excused(): assert False
        @pytest.mark.xfail
        def test_known_bug_in_a_part(subtests):
            with subtests.test(): assert False
        def test_gives_up_a_part(subtests):
            with subtests.test(): pytest.xfail()
    """
    ran = pytest_step(project, tests, files={"conftest.py": conftest})
    failed = [each.message.removeprefix("test_a.py::") for each in ran.findings]
    assert failed == ["test_made_to_pass failed", "test_excused failed"]
    assert [*ran.steps.counts.values()] == [4, 1, 2, 0, 1]


def test_a_test_is_flaky_only_if_it_failed_before_it_passed(project):
    conftest = """
        import pytest
        from _pytest.runner import runtestprotocol

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_protocol(item, nextitem):
            if item.name.startswith("test_repeated"):
                for log in (False, False, True):
                    runtestprotocol(item, log, nextitem)
                return True

        soft_failures = ["once"]

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport(item, call):
            report = (yield).get_result()
            if item.name == "test_soft" and call.when == "call" and soft_failures:
                report.outcome, report.longrepr = "failed", soft_failures.pop()
    """
    tests = """
        import pytest
        failures = [1]
        def test_repeated_and_sound(): pass
        def test_repeated(): assert not (failures and failures.pop())
        @pytest.mark.flaky(reruns=1)
        def test_soft(): pass
    """
    ran = pytest_step(project, tests, "-p rerunfailures", {"conftest.py": conftest})
    assert (ran.statuses, ran.executed, ran.codes) == (["pass"], 3, ["flaky", "flaky"])
    assert [each.line for each in ran.findings] == [4, 5]


def test_a_worker_that_is_killed_is_not_a_failed_test(project):
    tests = f"import os\n{PASSING}def test_dies(): os.kill(os.getpid(), 9)"
    ran = pytest_step(project, tests, "-p xdist -n 1 --max-worker-restart=0")
    assert (ran.statuses, ran.executed) == (["killed"], 1)


def import_from_outside(project, monkeypatch, tests, ours, theirs):
    for name, source in theirs.items():
        project.write(f"../{name}", source)
    folders = [str(project.root.parent / name) for name in ("other", "site-packages")]
    monkeypatch.setenv("PYTHONPATH", ":".join(folders), prepend=":")
    return pytest_step(project, f"{tests}\n{PASSING}", files=dict.fromkeys(ours, "X = 1\n"))


def test_each_module_that_stands_in_for_the_project_s_own_is_named(project, monkeypatch):
    tests = (
        "import package, single, outdated, sys, types\n"
        "sys.modules['plugin'] = types.ModuleType('plugin')\n"
        "sys.modules['plugin'].__file__ = 'src/single.py'"
    )
    theirs = ["other/package/__init__.py", "other/single.py", "site-packages/outdated.py"]
    ours = [f"src/{name.partition('/')[2]}" for name in theirs]
    ran = import_from_outside(project, monkeypatch, tests, ours, dict.fromkeys(theirs, "X = 2\n"))
    named = ", ".join(str(project.root.parent / name) for name in theirs)
    assert named in ran.message("foreign-import")


def test_a_module_that_only_shares_a_name_with_the_project_s_is_not_foreign(project, monkeypatch):
    tests = "import sys, inner, installed, shared.theirs\nsys.modules['alias'] = inner"
    ours = ["lib/__init__.py", "lib/inner.py", "src/installed.py", "src/shared/ours.py"]
    ours += ["src/alias.py", "src/types.py"]
    theirs = {"other/inner.py": "", "other/shared/theirs.py": ""}
    theirs["site-packages/installed.py"] = "X = 1\n"
    ran = import_from_outside(project, monkeypatch, tests, ours, theirs)
    assert (ran.statuses, ran.codes) == (["pass"], [])


def test_a_strict_project_without_pytest_s_cache_is_not_failed_by_our_options(project):
    config = "[verify.test]\nargs = ['-p', 'no:cacheprovider', '--strict-config']"
    assert pytest_step(project, PASSING, files={"truegreen.toml": config}).statuses == ["pass"]


@pytest.mark.parametrize(("second", "codes"), [("pytest.skip()", ["no-tests-ran"]), ("pass", [])])
def test_a_test_whose_subtests_all_skip_has_not_passed(project, second, codes):
    tests = f"""
        import pytest
        def test_parts(subtests):
            with subtests.test(): pytest.skip()
            with subtests.test(): {second}
    """
    assert pytest_step(project, tests).codes == codes
