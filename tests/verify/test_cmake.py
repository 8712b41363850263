"""CMake and CTest."""

import re

import pytest

from tests.support.tools import require
from tests.verify.support import assert_green, assert_revised, change, lay_out, statuses, verify

HEAD = "cmake_minimum_required(VERSION 3.21)\nproject(m NONE)\nenable_testing()\n"
OK = "add_test(NAME ok COMMAND true)\n"


def cmake_project(project, text, files=None):
    require("ctest")
    return lay_out(project, {"CMakeLists.txt": text, **(files or {})})


def test_it_builds_outside_the_tree_and_counts_ctest_s_tests(project):
    text = f"{HEAD.replace('NONE', 'C')}add_executable(a a.c)\nadd_test(NAME a COMMAND a)\n{OK}"
    assert_green(verify(cmake_project(project, text, {"a.c": "int main(void) { return 0; }"})), 2)
    assert project.git("status", "--short", "--ignored") == ""
    project.write("a.c", "int main(void) { return 1; }")
    assert verify(project).findings()[0]["message"] == "a.a failed"
    project.write("a.c", "int main(")
    assert statuses(verify(project))["build"] == "fail"


@pytest.mark.parametrize(
    ("text", "exit_code", "code"),
    [
        (f"{OK}set_tests_properties(ok PROPERTIES DISABLED ON)", 1, "no-tests-ran"),
        (f"{OK}add_test(NAME lost COMMAND ./not-built)", 3, "unrunnable"),
        (f"{OK}find_package(NotThere REQUIRED)", 3, "unrunnable"),
        ("", 3, "no-test-files"),
    ],
)
def test_what_ctest_does_not_run_is_not_green(project, text, exit_code, code):
    result = verify(cmake_project(project, HEAD + text))
    assert (result.exit_code, {*result.codes()}) == (exit_code, {code}), result.stdout


def test_tests_behind_an_option_give_the_line_that_turns_them_on(project):
    cmake_project(project, f'{HEAD}option(M_TESTS "Build tests" OFF)\nif(M_TESTS)\n{OK}endif()\n')
    table, line = re.fullmatch(
        r"under (\S+), set (.*)", verify(project).findings()[0]["fix"]
    ).groups()
    assert_green(verify(lay_out(project, {"truegreen.toml": f"{table}\n{line}"})), 1)


def test_a_test_that_is_taken_off_the_list_is_revised(project):
    line = "add_test(NAME two COMMAND true)\n"
    cmake_project(project, HEAD + OK + line)
    assert (
        "two" in assert_revised(verify(change(project, {"CMakeLists.txt": (line, "")})))["message"]
    )
