"""The package as users get it: outside this checkout, and beside a project's own environment."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from tests.support.project import Project
from tests.support.tools import require

CHECKOUT = Path(__file__).parents[2]
SHIPPED = (
    "pyproject.toml",
    "README.md",
    "LICENSE",
    "action.yml",
    ".pre-commit-hooks.yaml",
    ".gitignore",
)


def run(*command, cwd, **environment):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A git repository of the package as it stands, committed or not."""
    root = tmp_path_factory.mktemp("release")
    shutil.copytree(CHECKOUT / "src", root / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in SHIPPED:
        shutil.copy(CHECKOUT / name, root)
    Project(root).commit()
    return root


@pytest.fixture
def shop(project):
    """A FastAPI project with one true and one false recipe, and a `.venv` that alone has `own`."""
    project.write(
        "app/main.py",
        "import fastapi, own\napp = fastapi.FastAPI()\napp.get('/ok')(lambda: {'n': 1})\n",
    )
    project.write("README.md", "```\ncurl localhost:8000/ok\ncurl localhost:8000/gone\n```\n")
    project.write(".gitignore", ".venv\n")
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True
    )
    [packages] = project.root.glob(".venv/lib/*/site-packages")
    (packages / "own.py").touch()
    (packages / "fastapi.pth").write_text(sysconfig.get_path("purelib"))
    project.commit()
    return project


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_isolated_install_runs_the_projects_app(release, shop, tmp_path, source):
    uv, package = require("uv"), f"git+file://{release}"
    if source == "wheel":
        assert run(uv, "build", "--wheel", "-o", tmp_path / "dist", cwd=release)[0] == 0
        [package] = (tmp_path / "dist").glob("*.whl")
    places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    code, output = run(
        uv, "tool", "install", "--python", sys.executable, package, cwd=tmp_path, **places
    )
    assert code == 0, output
    assert list(tmp_path.glob("tools/**/truegreen/py.typed"))
    assert not list(tmp_path.glob("tools/**/fastapi"))
    command = tmp_path / "bin/truegreen"
    assert run(command, "init", cwd=shop.root)[0] == 0
    code, output = run(command, "docs", cwd=shop.root)
    assert (code, "README.md:3: fail[unexpected-status]" in output, "(1 failure" in output) == (
        1,
        True,
        True,
    )
    assert "claims nothing" in run(command, "explain", "no-verdict", cwd=shop.root)[1]


def test_pre_commit_runs_the_hook(release, shop):
    shop.write("truegreen.toml", '[docs]\napp = "app.main:app"\nall = true\n')
    command = [sys.executable, "-m", "pre_commit", "try-repo", release, "truegreen-docs", "-a"]
    code, output = run(*command, cwd=shop.root)
    assert (code, "README.md:3: fail[unexpected-status]" in output) == (1, True), output


def test_the_action_passes_actionlint_and_annotates(release, shop, tmp_path):
    workflow = (
        "on: push\njobs:\n  docs:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: ./\n      "
        "  with: {args: docs --all}\n"
    )
    Project(release).write(".github/workflows/docs.yml", workflow)
    assert run(require("actionlint"), cwd=release) == (0, "")
    script = yaml.safe_load((release / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    code, output = run(
        *("bash", "-eo", "pipefail", "-c", script),
        cwd=shop.root,
        ACTION_PYTHON=sys.executable,
        TRUEGREEN_ARGS="docs --all --app 'app.main:app' --var 'A=$(touch planted)'",
        RUNNER_TEMP=str(tmp_path),
        GITHUB_ACTION_PATH=str(release),
    )
    assert (code, "::error file=README.md,line=3" in output) == (1, True), output
    assert not (shop.root / "planted").exists()
