"""Finding the config, and what is said about one that is wrong."""

import pytest

from truegreen.core.config import Config, Section, load_config
from truegreen.core.durations import Duration
from truegreen.core.findings import Refusal
from truegreen.docs.settings import DocsSettings


def refusal_of(project, text, name="docs", shape=DocsSettings, **overrides):
    project.write("truegreen.toml", text)
    with pytest.raises(Refusal) as caught:
        load_config(project.root).section(name, shape, overrides)
    assert caught.value.finding.code == "bad-config"
    return str(caught.value)


def test_with_no_file_the_root_is_the_git_root_or_else_the_folder(project):
    inner = project.write("a/b/page.md", "").parent
    assert load_config(inner).root == inner
    project.git("init", "-q")
    assert load_config(inner).root == project.root


def test_the_search_ends_at_the_git_root(project):
    project.write("truegreen.toml", "[docs]\nall = true\n")
    project.git("init", "-q", "nested")
    assert load_config(project.root / "nested") == Config(project.root / "nested")


@pytest.mark.parametrize("text", ["[not TOML", '[project]\ndependencies = ["truegreen"]\n'])
def test_a_pyproject_without_our_table_is_passed_over(project, text):
    project.write("truegreen.toml", "")
    inner = project.write("package/pyproject.toml", text).parent
    assert load_config(inner).root == project.root


@pytest.mark.parametrize(("text", "line"), [("[docs]\nall = yes\n\n\n", 2), ("a = [\n1,\n2,\n", 3)])
def test_bad_toml_is_refused_at_its_line(project, text, line):
    assert refusal_of(project, text).startswith(f"truegreen.toml:{line}: not valid TOML")


def test_a_bad_override_is_not_laid_at_the_file(project):
    assert refusal_of(project, "[docs]\n", jobs=0).startswith("docs.jobs: ")


def test_an_unknown_key_in_a_list_of_tables_is_given_the_nearest(project):
    said = refusal_of(project, '[[docs.pages]]\nglob = "a"\nskap = "b"\n')
    assert said.startswith("truegreen.toml:3: unknown key `docs.pages[0].skap`")
    assert said.endswith("`skip`")


def test_python_under_a_table_is_told_where_it_goes(project):
    said = refusal_of(project, '[docs]\nall = true\npython = "venv"\n')
    assert said == "truegreen.toml:3: unknown key `docs.python`; `python` goes above every table"


def test_in_pyproject_python_goes_under_the_tool_table(project):
    project.write("pyproject.toml", '[tool.truegreen.docs]\npython = "venv"\n')
    with pytest.raises(Refusal, match=r"`python` goes right under \[tool.truegreen\]"):
        load_config(project.root).section("docs", DocsSettings)


def test_of_tables_that_the_user_named_the_wrong_one_is_named(project):
    text = '[docs.services.a]\nhosts = ["x"]\n[docs.services.b]\nhosts = ["y", 1]\n'
    said = refusal_of(project, text + '[docs.services.c]\nhosts = ["z"]\n')
    assert said.startswith("truegreen.toml:4: docs.services.b.hosts[1]: ")


class Server(Section, frozen=True):
    port: int = 0


class Site(Section, frozen=True):
    server: str | Server = ""


def test_a_key_that_takes_a_string_or_a_table_knows_the_tables_keys(project):
    assert refusal_of(project, "[docs.server]\nprot = 1\n", shape=Site).endswith("`port`")


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("500ms", 0.5), ("1h30m", 5400), ("168h", 604800), (Duration(123456.75), 123456.75)],
)
def test_a_duration_is_read_in_seconds(project, written, seconds):
    settings = Config(project.root).section("docs", DocsSettings, {"timeout": written})
    assert settings.timeout == seconds


@pytest.mark.parametrize("written", ["30", "-1s", "1d 2h", "5 minutes", "0s", "168h1s"])
def test_what_is_no_duration_or_is_out_of_range_is_refused(project, written):
    said = refusal_of(project, f'[docs]\ntimeout = "{written}"\n')
    assert said.startswith("truegreen.toml:2: docs.timeout: ")
