"""Which folders are modules, and which tools each has configured. No tool is run."""

import pytest

from tests.verify.one_step import survey
from truegreen.verify.toolchains.python_config import PythonConfig, pytest_config
from truegreen.verify.unclaimed import unclaimed_tests

CRATE = '[package]\nname = "m"\n'
MEMBER = {"m/pyproject.toml": "", "m/m/__init__.py": ""}
HOOKS = ".pre-commit-config.yaml"


def empty(names):
    return dict.fromkeys(names.split(), "")


def verify_table(text):
    return {"truegreen.toml": f"[verify]\n{text}"}


def workspace(text):
    return {"Cargo.toml": f"[workspace]\n{text}", "a/Cargo.toml": CRATE}


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        (empty("go.mod samples/go.mod") | verify_table("exclude = ['samples']"), ["go"]),
        (empty("go.mod Cargo.toml") | verify_table("toolchains = ['rust']"), ["rust"]),
        (empty("requirements.txt app.py"), ["python"]),
        (empty("old-requirements.txt app.py"), []),
        (empty("api/Pipfile api/app/tests.py docs/Pipfile docs/conf.py"), ["python in api"]),
        (empty("setup.py api/requirements.txt api/test_a.py"), ["python"]),
        (empty("a/Pipfile a/b/Pipfile a/b/test_b.py"), ["python in a"]),
        (empty("setup.py tests/sample/setup.py app/setup.py app/__init__.py"), ["python"]),
        (empty("pyproject.toml"), ["python"]),
        (empty("go.mod") | {"pyproject.toml": "[tool.ruff]"}, ["go"]),
        (MEMBER | empty("pyproject.toml"), ["python in m"]),
        (MEMBER | {"pyproject.toml": "[tool.mypy]"}, ["python", "python in m"]),
        ({"package.json": "{}", "esm/package.json": '{"type": "module"}'}, ["node"]),
        ({"package.json": "{}", "a/package.json": '{"name": "a"}'}, ["node", "node in a"]),
        ({"package.json": "{}", "a.js": "", "a/package.json": "{"}, ["node", "node in a"]),
        (empty("go.mod") | {"data/package.json": '{"name": "data"}'}, ["go"]),
        (empty("setup.py a.py") | {"CMakeLists.txt": "project(a)"}, ["python"]),
        ({"CMakeLists.txt": "project(a)", "t/CMakeLists.txt": "enable_testing()"}, ["cmake"]),
        ({"a/package.json": "{}", "b/package.json": "{}"}, ["node in a", "node in b"]),
        ({"Cargo.toml": CRATE, "a/Cargo.toml": CRATE}, ["rust", "rust in a"]),
        ({"Cargo.toml": "workspace = 1", "a/Cargo.toml": CRATE}, ["rust", "rust in a"]),
        (workspace(""), ["rust"]),
        (workspace("") | {"a/Cargo.toml": "[workspace]"}, ["rust", "rust in a"]),
        (workspace("exclude = ['a']"), ["rust", "rust in a"]),
        (workspace("exclude = ['a']\nmembers = ['a']"), ["rust"]),
        (workspace("exclude = 1"), ["rust"]),
        (workspace("exclude = ['a']\nmembers = 1"), ["rust", "rust in a"]),
    ],
)
def test_a_manifest_makes_a_module_only_where_it_stands_alone(project, files, labels):
    assert [module.label for module in survey(project, files)[1]] == labels


def test_a_module_knows_its_own_files_and_the_modules_in_and_around_it(project):
    modules = survey(project, empty("a/go.mod a/x/b/go.mod a/x/b/b.go a/x/x.go Cargo.toml"))[1]
    assert [(each.files, each.nested, each.depth) for each in modules[:2]] == [
        (["go.mod", "x/x.go"], ["x/b"], 0),
        (["b.go", "go.mod"], [], 1),
    ]
    assert (modules[2].nested, modules[2].depth) == ([], 0)


@pytest.mark.parametrize(
    ("config", "unclaimed"),
    [("", ["b/b_test.go", "a/test_a.py", "a/a.spec.ts"]), ("toolchains = ['go']", ["b/b_test.go"])],
)
def test_a_test_file_is_claimed_only_by_a_module_of_its_language(project, config, unclaimed):
    files = empty("a/go.mod a/a_test.go a/test_a.py a/a.spec.ts b/b_test.go b/latest.go")
    files = dict.fromkeys(files, "func TestA(\ndef test_a(\nit('a', f)")
    seen, modules = survey(project, files | verify_table(config))
    assert [finding.path for finding in unclaimed_tests(seen, modules)] == unclaimed


def python_config(project, files, index=0):
    return PythonConfig(survey(project, files)[1][index])


@pytest.mark.parametrize(
    ("settings", "hook", "formatter"),
    [
        ("", "", None),
        ("tool = 1", "", None),
        ("[tool]\nblack = 1", "", None),
        ("[tool.ruff.lint]", "", None),
        ("[tool.ruff]\nline-length = 99", "", "ruff"),
        ("[tool.ruff]\nline-length = 99", "ruff", None),
        ("[tool.ruff]\nline-length = 99", "ruff-check", None),
        ("[tool.ruff]\nline-length = 99\n[tool.black]", "", "black"),
        ("[tool.ruff.format]\n[tool.black]", "", "ruff"),
        ("[tool.black]", "ruff-format", "ruff"),
        ("", "black", "black"),
    ],
)
def test_the_formatter_comes_from_the_settings_and_the_hooks(project, settings, hook, formatter):
    files = {"pyproject.toml": settings, HOOKS: f"- id: {hook}", "truegreen.toml": "", "a.py": ""}
    assert python_config(project, files).formatter == formatter


@pytest.mark.parametrize("name", ["ruff.toml", ".ruff.toml"])
def test_settings_above_a_module_are_its_own_unless_an_outer_module_runs_them(project, name):
    assert python_config(project, MEMBER | {name: "fix = true"}).ruff == {"fix": True}
    assert python_config(project, empty("setup.py"), 1).ruff is None


@pytest.mark.parametrize(
    ("files", "targets"),
    [
        ({"setup.cfg": "[metadata]"}, None),
        ({"setup.cfg": "[mypy]\nfiles = a.py", "a.py": ""}, []),
        ({"setup.cfg": "[mypy]\n[other]\nfiles = a.py", "a.py": ""}, ["./a.py"]),
        ({"pyproject.toml": "[tool.mypy]\npackages = ['a']"}, []),
        (empty("src/a.py b.py"), ["src"]),
        (empty("a/__init__.py a/x.py b.pyi setup.py tests/__init__.py go.txt"), ["./a", "./b.pyi"]),
        (empty("scripts/a.py"), ["."]),
        (MEMBER | empty("a.py"), ["./a.py"]),
        (MEMBER | empty("m/tests/__init__.py n/setup.cfg n/src/n.py"), ["./m/m", "./n/src"]),
    ],
)
def test_mypy_checks_what_its_section_names_or_else_the_product(project, files, targets):
    base = {"pyproject.toml": "" if "setup.cfg" in files else "[tool.mypy]"}
    assert python_config(project, base | files).mypy_targets == targets


def test_a_file_is_pytest_s_only_if_it_has_pytest_s_section(project):
    survey(
        project, {"m/pyproject.toml": "[project]", "m/tox.ini": "", "setup.cfg": "[tool:pytest]"}
    )
    assert pytest_config(project.root / "m", project.root) == project.root / "setup.cfg"
