"""Which Python runs the project's own code."""

import os
import sys
from functools import cache
from pathlib import Path

from truegreen.core.config import Config
from truegreen.core.git import clean_environment

# Files that uv and pipx leave in an environment that holds one tool and nothing else.
_TOOL_INSTALL_MARKS = ("uv-receipt.toml", "pipx_metadata.json")


def project_python(config: Config, folder: Path | None = None) -> str:
    """The interpreter for the code in `folder`, by default the project's root."""
    if named := config.table.get("python"):
        return _named(config, named)
    environments = (
        folder and folder / ".venv",
        config.root / os.environ.get("UV_PROJECT_ENVIRONMENT", ".venv"),
        config.root / ".venv",
        _activated_venv(),
        config.root / "venv",
    )
    for environment in environments:
        if environment and (python := _python_in(Path(environment))):
            return python
    # Many shells always have conda's base environment activated, so it comes last.
    other = _poetry_environment(folder or config.root) or os.environ.get("CONDA_PREFIX")
    if other and (python := _python_in(Path(other))):
        return python
    if _is_isolated():
        return _on_path("python3") or sys.executable
    return sys.executable


def project_environment(config: Config) -> dict[str, str]:
    """The environment for a command from the config, as if the project's were activated."""
    folders = [os.path.dirname(project_python(config)), *os.get_exec_path()]
    return clean_environment() | {"PATH": os.pathsep.join(folders), "PYTHONUNBUFFERED": "1"}


def _activated_venv() -> str | None:
    virtual = os.environ.get("VIRTUAL_ENV")
    if virtual != sys.prefix or not _is_isolated():
        return virtual
    # pre-commit activates the environment that it built for our hook. The user's is still on PATH.
    python = _on_path("python3")
    environment = python and os.path.dirname(os.path.dirname(python))
    return environment if environment and os.path.isfile(f"{environment}/pyvenv.cfg") else None


@cache
def _poetry_environment(folder: Path) -> str | None:
    """poetry keeps its environments outside the project, under names that only it can work out."""
    manifest = folder / "pyproject.toml"
    is_poetry = (folder / "poetry.lock").is_file() or (
        manifest.is_file() and b"[tool.poetry" in manifest.read_bytes()
    )
    if not is_poetry or not (poetry := _on_path("poetry")):
        return None
    import subprocess

    environment = clean_environment()
    environment.pop("VIRTUAL_ENV", None)
    command = [poetry, "env", "info", "--path", "--no-interaction"]
    answer = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    return None if answer.returncode else os.fsdecode(answer.stdout).strip()


def _is_isolated() -> bool:
    prefix = Path(sys.prefix)
    return any((prefix / mark).exists() for mark in _TOOL_INSTALL_MARKS) or any(
        prefix.glob(".install_state_v*")
    )


def _named(config: Config, named: str) -> str:
    path = config.root / os.path.expanduser(named)
    found = _python_in(path) or (str(path) if path.is_file() else _on_path(named))
    if found is None:
        raise config.refusal("python", f"the interpreter `{named}` does not exist")
    return found


def _python_in(environment: Path) -> str | None:
    paths = (environment / "bin/python", environment / "Scripts/python.exe")
    return next((str(path) for path in paths if path.exists()), None)


def _on_path(name: str) -> str | None:
    import shutil

    folders = os.get_exec_path()
    if _is_isolated():
        folders = [folder for folder in folders if folder != os.path.dirname(sys.executable)]
    return shutil.which(name, path=os.pathsep.join(folders))
