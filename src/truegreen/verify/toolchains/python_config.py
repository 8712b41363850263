"""Which tools a Python project has configured, and where."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from truegreen.core.git import find_git_root
from truegreen.verify.project import Module, folders_up_to
from truegreen.verify.toolchains.manifests import read_if_there, read_toml, table_in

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
        top = None if module.has_outer else find_git_root(module.path)
        self._folders = folders_up_to(module.path, top or module.path)

    @property
    def has_tools(self) -> bool:
        return any(each is not None for each in (self.ruff, self.formatter, self.mypy_targets))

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
        """What mypy has to be told to check, or `None` if it is not configured."""
        for name in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
            keys = self._mypy_keys(name)
            if keys is not None:
                return [] if keys & {"files", "packages", "modules"} else self._product()
        return None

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
