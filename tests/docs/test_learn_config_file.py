"""Lessons go into a config however it is laid out, and all else in it stays."""

import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truegreen.api import load_config
from truegreen.core.config import Config
from truegreen.docs.learn.config_file import ConfigFile
from truegreen.docs.learn.lessons import Lesson, with_lessons

LESSONS = [
    Lesson("ignore", ["took"], "reason 1"),
    Lesson("steps", [{"page": "a.md", "match": "shape"}], "reason 2"),
    Lesson("ignore", ["age"], "reason 3"),
    Lesson("fresh", True, "reason 4"),
    Lesson("vars", {"<host>": "localhost"}, "reason 5"),
]
SUGGESTIONS = [
    Lesson("settle", {"get": "/a"}, "reason 6", is_decided=False),
    Lesson("vars", {"KEY": ""}, "reason 7", is_decided=False),
    Lesson("pages", [{"glob": "b.md", "match": "shape"}], "reason 8", is_decided=False),
]
LAYOUTS = [
    "",
    "# mine\n[verify]\nexclude = []",
    "[docs] # mine\nall = true # mine\n\n# mine\n[verify]\n",
    '[docs]\nignore = ["a", "b"] # mine\n',
    '[docs]\nignore = [\n  # mine\n  "a", # mine\n  "b" # mine\n]\n',
    '[docs]\nignore = [\n  "a"\n]\nvars = { A = "1" } # mine\n',
    '[docs]\nall = true\n[docs.vars]\nA = "1" # mine\n[[docs.steps]]\npage = "z.md"\n[verify]\n',
    '[docs.vars]\nA = "1"\n[verify]\n[docs]\nall = true # mine\n',
    '[docs.services.a]\nurl = "http://localhost" # mine\n',
    '[docs]\nsteps = [{ page = "z.md" }]\nvars.A = "1"\n',
    'docs = { all = true } # mine\npython = "python3"\n',
    "docs.all = true # mine\n",
    'docs.all = true # mine\ndocs.ready = "/" # mine\ndocs.vars.A = "1"\n',
]


def docs_in(text):
    table = tomllib.loads(text)
    return table.get("tool", {}).get("truegreen", table).get("docs", {})


def in_pyproject(layout):
    own = re.sub(r"(?m)^(\[+)(?=\w)", r"\1tool.truegreen.", layout)
    return f'[project]\nname = "a"\n\n[tool.truegreen]\n{own}\n[tool.ruff] # mine\nfix = true\n'


@pytest.mark.parametrize(
    ("name", "old"),
    [
        *(("truegreen.toml", each) for each in LAYOUTS),
        *(("pyproject.toml", in_pyproject(each)) for each in LAYOUTS),
        (
            "pyproject.toml",
            "[tool.truegreen.docs]\nall = true\n[tool.a]\n[tool.truegreen.verify]\n",
        ),
    ],
)
def test_lessons_are_added_and_suggestions_work_once_uncommented(project, name, old):
    project.write(name, old)
    ConfigFile(load_config(project.root)).add(LESSONS + SUGGESTIONS)
    new = project.read(name)
    assert docs_in(new) == with_lessons(docs_in(old), LESSONS)
    assert new.count("# mine") == old.count("# mine")
    assert sorted(re.findall(r"# reason (\d)", new)) == list("12345678")
    assert ConfigFile(load_config(project.root)).add(SUGGESTIONS) == ([], [])
    uncommented = docs_in(re.sub(r"(?m)^# (?!mine)", "", new))
    assert (uncommented["settle"], uncommented["vars"]["KEY"]) == ({"get": "/a"}, "")
    assert uncommented["pages"] == SUGGESTIONS[2].value


def test_a_bom_and_crlf_are_kept(project):
    project.write("truegreen.toml", "\ufeff# é\r\n[docs]\r\nall = true\r\n".encode())
    ConfigFile(load_config(project.root)).add(LESSONS + SUGGESTIONS)
    new = project.read("truegreen.toml")
    assert new.startswith("\ufeff# é\r\n[docs]\r\nall = true\r\n")
    assert new.count("\n") == new.count("\r\n")
    assert ConfigFile(load_config(project.root)).add(SUGGESTIONS) == ([], [])


@given(st.text(min_size=1))
def test_text_from_a_page_stays_text(tmp_path, text):
    (tmp_path / "truegreen.toml").write_bytes(b"")
    lessons = [Lesson("ignore", [text], text), Lesson("steps", [{"contains": text}], text)]
    suggestion = Lesson("vars", {text: ""}, text, is_decided=False)
    ConfigFile(Config(tmp_path)).add([*lessons, suggestion])
    assert load_config(tmp_path).table["docs"] == with_lessons({"vars": {}}, lessons)
    assert ConfigFile(Config(tmp_path)).add([suggestion]) == ([], [])
