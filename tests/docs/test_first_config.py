"""What `init` writes under `[docs]`, as settings and as suggestions in comments."""

import re
import tomllib

import pytest

from tests.support.site import block
from truegreen.api import load_config
from truegreen.api.init import init_project

APP = "app = Flask(__name__)\n"


def init(project, *urls, page=None):
    """The settings, and the suggestions as lines."""
    commands = "".join(f"curl {url}\n" for url in urls)
    project.write("a.md", f"```sh\n{commands}```\n" if page is None else page)
    init_project(load_config(project.root))
    text = project.read("truegreen.toml")
    return tomllib.loads(text), re.findall(r"(?m)^# (\[.*|\S+ = .*)", text)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("notes.txt", APP),
        ("web.py", "def make(config):\n    return Flask(config)"),
        ("web.py", "async def make():\n    return Flask(__name__)"),
        ("web.py", "from flask import Flask\napp = Blueprint()"),
    ],
)
def test_what_cannot_be_called_as_an_app_is_not_taken_for_one(project, name, source):
    project.write(name, source)
    assert init(project, "$BASE/a")[0] == {"docs": {"all": True}}


def test_other_apps_are_offered(project):
    for name in ("web.py", "examples/demo.py"):
        project.write(name, APP)
    assert init(project, "$BASE/a") == (
        {"docs": {"app": "web:app", "all": True}},
        ['app = "examples.demo:app"'],
    )


@pytest.mark.parametrize(
    ("manifest", "command"),
    [("Cargo.toml", "cargo run"), ("package.json", "npm start"), ("a", "./server --port {port}")],
)
def test_without_an_app_each_kind_of_target_is_offered(project, manifest, command):
    project.write(manifest, "{}" if manifest == "package.json" else "")
    offered = tomllib.loads("\n".join(init(project, "$BASE/a")[1]))
    assert (list(offered), offered["serve"]) == (["serve", "app", "url"], command)


def test_without_recipes_the_table_is_offered_for_the_other_claims(project):
    project.write("web.py", APP)
    settings, offered = init(project, page="Words.\n")
    assert (settings, tomllib.loads("\n".join(offered))) == (
        {},
        {
            "docs": {
                "only": ["anchors", "routes", "schemas", "defaults", "counts"],
                "app": "web:app",
            }
        },
    )


def test_a_marker_is_enough_for_a_table(project):
    assert init(project, page=block("A=1"))[0] == {"docs": {}}


@pytest.mark.parametrize(
    ("urls", "hosts", "offered"),
    [
        (["https://a.dev/", "https://a.dev/", "https://b.dev/"], ["a.dev"], ["b.dev"]),
        (["$BASE/", "$BASE/", "https://b.dev/"], None, ["b.dev"]),
        (["https://a.dev/", *["-O https://b.dev/x"] * 2], ["a.dev"], None),
    ],
)
def test_the_commonest_public_host_is_the_projects_and_downloads_do_not_count(
    project, urls, hosts, offered
):
    settings, lines = init(project, *urls)
    assert settings["docs"].get("hosts") == hosts
    assert tomllib.loads("\n".join(lines)).get("foreign_hosts") == offered


@pytest.mark.parametrize(
    ("second", "is_offered"),
    [("localhost:9000/", True), ("localhost/", False), ("https://a.dev:8443/", False)],
)
def test_a_second_local_port_is_offered_as_a_service(project, second, is_offered):
    project.write("web.py", APP)
    offered = init(project, "localhost:8000/", "localhost:8000/", "$BASE/", second)[1]
    service = {"hosts": ["localhost:9000"], "serve": "./other --port {port}"}
    assert tomllib.loads("\n".join(offered)).get("docs") == (
        {"services": {"other": service}} if is_offered else None
    )
    assert "local hosts: localhost:8000" in project.read("truegreen.toml")


def test_missing_values_are_offered_as_valid_keys(project):
    project.write("web.py", APP)
    offered = init(project, "$BASE/$KEY", "$BASE/<your-id>")[1]
    assert tomllib.loads("\n".join(offered)) == {"KEY": "", "<your-id>": ""}
