"""Which tools a Python project has configured, and where."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from truegreen.core.git import find_git_root
from truegreen.verify.project import Module, folders_up_to
from truegreen.verify.toolchains.manifests import (
    graft_toml,
    read_if_there,
    read_toml,
    table_in,
    toml_table,
    value_at,
)
from truegreen.verify.toolchains.task_files import calls_of, paths_given, read_tasks

# In the order in which pytest looks, each with what makes the file pytest's.
_PYTEST_FILES = {
    "pytest.toml": "",
    ".pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": r"^\s*(?:\[\s*tool\s*\.\s*)?pytest\s*[.\]]",
    "tox.ini": r"^\[pytest\]",
    "setup.cfg": r"^\[tool:pytest\]",
}
_NOT_THE_PRODUCT = re.compile(r"(?:tests?|docs?|examples?|setup|conftest|noxfile|test_.*)$")
# By step: the tools whose settings decide it, wherever a project keeps those.
_TOOLS = {
    "test": ("pytest", "coverage"),
    "vet": ("ruff", "mypy", "flake8", "pylint", "pyright", "isort"),
    "format": ("ruff", "black", "isort"),
}
# Checkers that no built-in step runs: the file that configures each, and its usual command.
_OTHER_CHECKERS = {
    "flake8": (".flake8", "flake8"),
    "pylint": (".pylintrc", "pylint ."),
    "pyright": ("pyrightconfig.json", "pyright"),
    "isort": (".isort.cfg", "isort --check-only ."),
}
_CHECKERS = "ruff|mypy|black|flake8|pylint|pyright|stubtest"
# By step: the commands in task files that decide what the step runs.
_COMMANDS = {
    "test": r"pytest|unittest|django test|django-admin test|manage\.py test",
    "vet": "ruff|ruff-check|mypy",
    "format": "ruff|ruff-format|black",
}


def settings_by_step(name: str, text: str) -> dict[str, object]:
    """What a pyproject.toml, an ini file or a task file says about each step."""
    table = toml_table(text) if name == "pyproject.toml" else {}
    sections = re.findall(r"^\[(?:tool:)?(\w+)((?s:.*?))(?=^\[|\Z)", text, re.MULTILINE)
    return {
        step: [
            (value_at(table, f"tool.{tool}"), [body for head, body in sections if head == tool])
            for tool in tools
        ]
        + ([] if table else [calls_of(_COMMANDS[step], text)])
        for step, tools in _TOOLS.items()
    }


def with_settings_of(pyproject: str, donor: str) -> str:
    return graft_toml(pyproject, donor, {f"tool.{t}" for tools in _TOOLS.values() for t in tools})


def pytest_config(folder: Path, top: Path) -> Path | None:
    """The file that pytest would find, if it stopped at the top of the worktree."""
    for each in folders_up_to(folder, top):
        for name, section in _PYTEST_FILES.items():
            path = each / name
            if path.is_file() and re.search(section, read_if_there(path), re.MULTILINE):
                return path
    return None


def pytest_file_patterns(ini: Path) -> list[str]:
    """What `python_files` lists, in either syntax: on its line, or indented below it."""
    settings = re.findall(r"^[ \t]*python_files\s*[=:](.*(?:\n[ \t].*)*)", read_if_there(ini), re.M)
    return re.findall(r"""[^\s"']+\.py\b""", " ".join(settings))


class PythonConfig:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._pyproject = read_toml(module.path / "pyproject.toml")
        # ruff and pre-commit look upward for their settings. An outer module would run them itself.
        top = None if module.depth else find_git_root(module.path)
        self._folders = folders_up_to(module.path, top or module.path)

    @property
    def has_tools(self) -> bool:
        return any(each is not None for each in (self.ruff, self.formatter, self.mypy_targets))

    @cached_property
    def tasks(self) -> str:
        return read_tasks(self._module.path, self._module.files)

    def paths_for(self, command: str) -> list[str]:
        """The paths that the project's own tasks give to a command, if they all name some."""
        return paths_given(calls_of(command, self.tasks), self._module.path)

    @property
    def other_checks(self) -> dict[str, str]:
        """The checkers that are configured, and that no built-in step runs."""
        ini = "\n".join(read_if_there(self._module.path / n) for n in ("setup.cfg", "tox.ini"))
        found = {
            tool: command
            for tool, (file, command) in _OTHER_CHECKERS.items()
            if file in self._module.files
            or table_in(self._pyproject, "tool", tool) is not None
            or re.search(rf"^\[{tool}\b", ini, re.MULTILINE)
            or calls_of(tool, self.tasks)
        }
        if self._mypy_section is not None and self.mypy_targets is None:
            found["mypy"] = "mypy " + " ".join(self._product())
        return found

    @cached_property
    def ruff(self) -> dict[str, Any] | None:
        for folder in self._folders:
            for name in (".ruff.toml", "ruff.toml"):
                if (folder / name).is_file():
                    return read_toml(folder / name)
            table = table_in(read_toml(folder / "pyproject.toml"), "tool", "ruff")
            if table is not None:
                return table
        return None

    @property
    def formatter(self) -> str | None:
        """Using ruff's linter does not say that a project uses its formatter."""
        ruff = self.ruff
        hooks = re.findall(
            r"^[\s-]*id:\s*['\"]?([\w-]+)",
            "\n".join(read_if_there(each / ".pre-commit-config.yaml") for each in self._folders),
            re.MULTILINE,
        )
        if "format" in (ruff or {}) or "ruff-format" in hooks:
            return "ruff"
        if table_in(self._pyproject, "tool", "black") is not None or "black" in hooks:
            return "black"
        only_lints = ruff is None or list(ruff) == ["lint"] or {"ruff", "ruff-check"} & {*hooks}
        return None if only_lints else "ruff"

    @property
    def mypy_targets(self) -> list[str] | None:
        """What mypy has to be told to check, or `None` if the project does not use it.

        Editors and stubtest read mypy's settings too. So if the project's tasks run other checkers
        and never mypy, the settings alone do not count.
        """
        keys = self._mypy_section
        if keys is None or (calls_of(_CHECKERS, self.tasks) and not calls_of("mypy", self.tasks)):
            return None
        is_told = keys & {"files", "packages", "modules"}
        return self.paths_for("mypy") or ([] if is_told else self._product())

    @property
    def _mypy_section(self) -> set[str] | None:
        names = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
        return next((keys for keys in map(self._mypy_keys, names) if keys is not None), None)

    def _mypy_keys(self, name: str) -> set[str] | None:
        if name == "pyproject.toml":
            table = table_in(self._pyproject, "tool", "mypy")
            return None if table is None else set(table)
        text = read_if_there(self._module.path / name)
        section = re.search(r"^\[mypy\](.*?)(?=^\[|\Z)", text, re.MULTILINE | re.DOTALL)
        return set(re.findall(r"^(\w+)\s*[=:]", section[1], re.MULTILINE)) if section else None

    def _product(self) -> list[str]:
        sources = [name for name in self._module.files if name.endswith((".py", ".pyi"))]
        if not sources and (members := self._members()):
            return members
        if any(name.startswith("src/") for name in sources):
            return ["src"]
        tops = [name.removesuffix("/__init__.py") for name in sources]
        return [
            f"./{name}"
            for name in tops
            if "/" not in name and not _NOT_THE_PRODUCT.match(name.removesuffix(".py"))
        ] or ["."]

    def _members(self) -> list[str]:
        """The code of a workspace's members. Their tests would clash over module names."""
        found = []
        for member in self._module.nested:
            path = self._module.path / member
            names = [each.parent.name for each in sorted(path.glob("*/__init__.py"))]
            names = ["src"] if any(path.glob("src/**/*.py")) else names
            found += [f"./{member}/{name}" for name in names if not _NOT_THE_PRODUCT.match(name)]
        return found
