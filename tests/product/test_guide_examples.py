"""The examples behind the guides are green, go red as the guides say, and are quoted whole."""

import re
import shutil
from glob import glob
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.tools import missing, require

ROOT = Path(__file__).parents[2]
# For each guide: its example, and the edit that it suggests for seeing red.
GUIDES = {
    "python-app": ("bookshop", "*.py", "added_by", "owner"),
    "other-languages": ("shortener", "*.go", "http.StatusCreated", "http.StatusOK"),
}


@pytest.mark.parametrize("guide", GUIDES)
def test_an_example_is_green_until_the_app_drifts(project, guide):
    example, files, old, new = GUIDES[guide]
    if example == "shortener":
        require("go")
    elif not find_spec("psycopg"):
        missing("psycopg")
    elif not glob("/usr/lib/postgresql/*/bin/initdb"):
        require("initdb")
    shutil.copytree(ROOT / "examples" / example, project.root, dirs_exist_ok=True)
    text = (ROOT / f"docs/guides/{guide}.md").read_text()
    green = project.run("docs")
    assert green.exit_code == 0, green.stdout
    for path in project.root.glob(files):
        path.write_text(path.read_text().replace(old, new))
    red = project.run("docs")
    assert red.exit_code == 1, red.stdout
    [finding] = re.findall(r"^docs/\S+: fail\[[\w-]+\]", text, re.MULTILINE)
    assert finding in red.stdout


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_shows_its_example_s_whole_config(guide):
    config = ROOT / "examples" / GUIDES[guide][0] / "truegreen.toml"
    assert f"```toml\n{config.read_text()}```" in (ROOT / f"docs/guides/{guide}.md").read_text()
