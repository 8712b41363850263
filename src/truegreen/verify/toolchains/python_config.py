"""Which tools a Python project has configured, and where."""

import re
from pathlib import Path
from typing import Any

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


class PythonConfig:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._pyproject = read_toml(module.path / "pyproject.toml")

    @property
    def ruff(self) -> dict[str, Any] | None:
        for name in (".ruff.toml", "ruff.toml"):
            if (self._module.path / name).is_file():
                return read_toml(self._module.path / name)
        return table_in(self._pyproject, "tool", "ruff")

    @property
    def formatter(self) -> str | None:
        """Using ruff's linter does not say that a project uses its formatter."""
        ruff = self.ruff
        hooks = re.findall(
            r"^[\s-]*id:\s*['\"]?([\w-]+)",
            read_if_there(self._module.path / ".pre-commit-config.yaml"),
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
        if any(name.startswith("src/") for name in sources):
            return ["src"]
        tops = [name.removesuffix("/__init__.py") for name in sources]
        return [
            f"./{name}"
            for name in tops
            if "/" not in name and not _NOT_THE_PRODUCT.match(name.removesuffix(".py"))
        ] or ["."]
