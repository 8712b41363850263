"""Which Python runs the project's code."""

import os
import sys

import pytest

from truegreen.core.config import Config
from truegreen.core.findings import Refusal
from truegreen.core.interpreter import project_python

MARKS = ["uv-receipt.toml", "pipx_metadata.json", ".install_state_v2"]


@pytest.fixture
def chosen(project, monkeypatch):
    """With truegreen installed in `own`, which comes before `system` on PATH."""
    root = project.root
    install(project, "own", "system", "active", "conda")
    monkeypatch.setattr(sys, "prefix", str(root / "own"))
    monkeypatch.setattr(sys, "executable", str(root / "own/bin/python"))
    monkeypatch.setenv("PATH", f"{root}/own/bin:{root}/system/bin")

    def choose(python=None, folder=None, **variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, str(root / value))
            found = project_python(Config(root, {"python": python}), folder and root / folder)
        return os.path.relpath(found, root)

    return choose


def install(project, *environments):
    for environment in environments:
        for name in ("python", "python3"):
            project.write(f"{environment}/bin/{name}", "").chmod(0o755)


def test_each_environment_outranks_those_after_it(project, chosen):
    activated = {"VIRTUAL_ENV": "active", "CONDA_PREFIX": "conda"}
    assert chosen() == "own/bin/python"
    assert chosen(CONDA_PREFIX="conda") == "conda/bin/python"
    assert chosen(**activated) == "active/bin/python"
    install(project, ".venv", "uv", "nested/.venv")
    assert chosen(**activated) == ".venv/bin/python"
    assert chosen(UV_PROJECT_ENVIRONMENT="uv") == "uv/bin/python"
    assert chosen(folder="nested") == "nested/.venv/bin/python"
    assert chosen("system", folder="nested") == "system/bin/python"


@pytest.mark.parametrize("mark", MARKS)
def test_an_isolated_install_gives_way_to_python3_on_path(project, chosen, mark):
    project.write(f"own/{mark}", "")
    assert chosen() == chosen("python3") == "system/bin/python3"
    assert chosen(PATH="own/bin") == "own/bin/python"
    assert chosen(VIRTUAL_ENV="active") == "active/bin/python"


def test_our_own_environment_counts_as_activated_unless_it_is_isolated(project, chosen):
    assert chosen(VIRTUAL_ENV="own", CONDA_PREFIX="conda") == "own/bin/python"
    project.write("own/.install_state_v2", "")
    assert chosen(VIRTUAL_ENV="own", CONDA_PREFIX="conda") == "conda/bin/python"


def test_the_key_takes_a_path_from_the_root_or_a_name_on_path(chosen):
    assert chosen("conda/bin/python3") == "conda/bin/python3"
    assert chosen("python3") == "own/bin/python3"
    with pytest.raises(Refusal, match="`python9` does not exist"):
        chosen("python9")
