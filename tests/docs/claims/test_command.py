import pytest

APP = """
    from flask import Flask

    TIMEOUT = 30
    app = Flask(__name__)
    app.add_url_rule("/notes", "notes", lambda: [], methods=["GET", "POST"])
"""
CLAIMS = """
# Notes

[Up](#notes): `POST /notes` waits `30` <!-- doccheck default=service:TIMEOUT --> seconds.
There are 2 <!-- doccheck count=routes --> routes.
"""
RECIPE = "\n<!-- doccheck -->\n```sh\ncurl $BASE/notes # -> 200\n```\n"


@pytest.fixture(autouse=True)
def _app(project):
    project.write("service.py", APP)
    project.write("truegreen.toml", '[docs]\napp = "service:app"\n')


def test_a_true_page_is_green_and_the_routes_that_it_leaves_out_are_named(project):
    project.write("api.md", CLAIMS + RECIPE)
    result = project.json("docs")
    counts = [result.report["counts"][kind] for kind in ("anchors", "routes", "defaults", "counts")]
    assert (result.exit_code, counts) == (0, [1, 1, 1, 1])
    assert [route["exercised"] for route in result.report["routes"]] == [True, False]
    assert "exercises 1 of 2 routes:\n    | POST /notes\n" in project.run("docs").stdout


@pytest.mark.parametrize(
    ("true", "false", "code"),
    [
        ("#notes", "#note", "broken-anchor"),
        ("POST", "PUT", "unknown-route"),
        ("`30`", "`60`", "default-mismatch"),
        ("are 2", "are 3", "count-mismatch"),
    ],
)
def test_one_false_claim_makes_the_run_red(project, true, false, code):
    project.write("api.md", CLAIMS.replace(true, false) + RECIPE)
    result = project.json("docs")
    assert (result.exit_code, result.codes()) == (1, [code])


def test_claims_that_hold_do_not_stand_in_for_recipes(project):
    project.write("api.md", CLAIMS)
    assert project.json("docs").codes() == ["nothing-checked"]
    result = project.json("docs", "--only", "anchors,routes,defaults,counts")
    assert (result.exit_code, result.report["counts"]["routes"]) == (0, 1)


@pytest.mark.parametrize(
    ("key", "beside"),
    [
        ("", "password=hunter2-hunter2"),
        ('env = ["SESSION"]', "hunter2-hunter2"),
        ('vars = { API_TOKEN = "hunter2-hunter2" }', "hunter2-hunter2"),
    ],
)
def test_a_run_without_recipes_masks_secrets(project, key, beside):
    project.write("truegreen.toml", f"[docs]\n{key}\n")
    project.write("api.md", f"[Up](#gone) {beside}\n")
    result = project.json("docs", "--only", "anchors", env={"SESSION": "hunter2-hunter2"})
    assert result.findings()[0]["source"].endswith("***")
    assert "hunter2" not in result.stdout


@pytest.mark.parametrize("key", ['hosts = ["a b"]', 'foreign_hosts = ["a b"]', 'fail_if = "(("'])
def test_a_run_without_recipes_refuses_a_bad_key_of_the_replay(project, key):
    project.write("truegreen.toml", f'[docs]\napp = "service:app"\n{key}\n')
    project.write("api.md", CLAIMS)
    assert project.json("docs", "--only", "anchors").codes() == ["bad-config"]
