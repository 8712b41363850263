import subprocess
import sys

import pytest

from tests.support.site import block

APP = """
def app(environ, start_response):
    start_response("200 OK" if environ["PATH_INFO"] == "/ok" else "404 No", [])
    return [b"{}"]
"""
GOOD = block("curl $BASE/ok # -> 200")


def run_pytest(project, *arguments):
    unneeded = [f"-pno:{name}" for name in ("cacheprovider", "hypothesispytest", "anyio")]
    command = [sys.executable, "-m", "pytest", *unneeded, "-v", *arguments]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def shop(project):
    project.write("web.py", APP)
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\n")
    project.write("tests/test_own.py", "def test_own(): assert 1 + 1 == 2\n")
    project.write("truegreen.toml", '[docs]\napp = "web:app"\n')
    project.write("README.md", "See [the site](https://example.com).\n")
    project.write("docs/good.md", GOOD)
    return project


def test_without_its_option_the_plugin_loads_and_collects_nothing(shop):
    shop.write(
        "tests/test_own.py",
        "import sys\ndef test_own(): assert 'truegreen.core' not in sys.modules\n",
    )
    code, output = run_pytest(shop, ".")
    assert (code, "1 passed" in output) == (0, True)


@pytest.mark.parametrize("options", [[], ["."], ["-n", "2"]])
def test_each_page_is_an_item_that_fails_with_its_line(shop, options):
    shop.write("docs/bad.md", "Words.\n\n" + block("curl $BASE/gone # -> 200"))
    shop.write("docs/links.md", "[a](#nowhere)\n")
    code, output = run_pytest(shop, "--truegreen", *options)
    assert (code, "2 failed, 2 passed" in output) == (1, True)
    assert "docs/bad.md:5: fail[status-mismatch]: claimed 200, observed 404" in output
    assert "docs/links.md:1: fail[broken-anchor]" in output


@pytest.mark.parametrize("choice", [["docs/good.md"], ["docs/good.md::truegreen"], ["-k", "good"]])
def test_one_page_can_be_chosen(shop, choice):
    shop.write("docs/bad.md", block("curl $BASE/gone # -> 200"))
    code, output = run_pytest(shop, "--truegreen", *choice)
    assert (code, "1 passed" in output) == (0, True)


def test_unmeasured_fails_for_every_page(shop):
    shop.write("web.py", "import missing_dependency")
    shop.write("docs/more.md", GOOD)
    code, output = run_pytest(shop, "--truegreen", "-m", "truegreen")
    assert (
        code,
        "2 failed" in output,
        output.count("\ndocs/more.md:3: unmeasured[target-unavailable]"),
    ) == (1, True, 1)


@pytest.mark.parametrize("page", ["No recipes.\n", block("curl $BASE/ok", options='skip="later"')])
def test_docs_with_nothing_to_replay_fail(shop, page):
    shop.write("docs/good.md", page)
    code, output = run_pytest(shop, "--truegreen")
    assert (code, "nothing-checked" in output) == (1, True)


def test_a_bad_config_is_a_usage_error(shop):
    shop.write("truegreen.toml", "[docs]\nap = 1\n")
    code, output = run_pytest(shop, "--truegreen")
    assert (code, "truegreen.toml:2" in output) == (pytest.ExitCode.USAGE_ERROR, True)


def test_a_fixture_supplies_the_app_with_its_lifespan_and_its_mocks(shop):
    shop.write("truegreen.toml", "")
    shop.write(
        "conftest.py",
        """
        import contextlib, fastapi, pytest

        @pytest.fixture
        def truegreen_app():
            events = []

            @contextlib.asynccontextmanager
            async def lifespan(app):
                events.append("up")
                yield
                events.append("down")

            app = fastapi.FastAPI(lifespan=lifespan)
            app.get("/ok")(lambda: events)
            yield app
            assert events == ["up", "down"]
        """,
    )
    shop.write("docs/good.md", "`GET /ok`\n\n" + block("curl $BASE/ok", '["up"]'))
    shop.write("docs/more.md", block("curl $BASE/ok", '["up"]'))
    shop.write("docs/wrong.md", block("curl $BASE/ok", '["down"]'))
    code, output = run_pytest(shop, "--truegreen")
    assert (code, "1 failed, 3 passed in" in output, "docs/wrong.md:3" in output) == (1, True, True)


def test_the_ledger_is_held_to_account(shop):
    row = "claims: [{id: A-1, doc: docs/%s.md, board: pending, probe: /gone, expect: 200}]"
    shop.write("docs/claims.yaml", row % "deleted")
    code, output = run_pytest(shop, "--truegreen")
    assert (code, "ledger-mismatch" in output) == (1, True)
    shop.write("docs/claims.yaml", row % "good")
    shop.write("docs/good.md", block("curl $BASE/gone # -> 200"))
    code, output = run_pytest(shop, "--truegreen")
    assert (code, "1 passed, 1 xfailed" in output) == (1, True)
    shop.write("docs/more.md", GOOD)
    assert run_pytest(shop, "--truegreen")[0] == 0


@pytest.mark.parametrize(("testpaths", "options"), [("tests docs", []), ("tests", ["tests"])])
def test_every_page_runs_in_order_unless_some_are_named(shop, testpaths, options):
    shop.write("pytest.ini", f"[pytest]\ntestpaths = {testpaths}\n")
    shop.write("README.md", GOOD)
    code, output = run_pytest(shop, "--truegreen", *options)
    assert (code, "= 3 passed in" in output) == (0, True)
    assert output.index("\nREADME") < output.index("\ndocs/good")


def test_the_lack_of_recipes_is_a_failure_beside_pages_that_pass(shop):
    shop.write("docs/good.md", "# A\n[a](#a)\n")
    code, output = run_pytest(shop, "--truegreen")
    assert (code, "1 failed, 2 passed in" in output) == (1, True)


def test_only_a_page_with_no_other_objection_is_an_xfail(shop):
    gone = block("curl $BASE/gone # -> 200")
    shop.write("docs/good.md", gone + block("curl $BASE/ok", options='skip="later"'))
    shop.write("docs/bad.md", gone + "[a](#nowhere)\n")
    row = "- {id: A-1, doc: docs/%s.md, board: pending, probe: /gone, expect: 200}\n"
    shop.write("docs/claims.yaml", "claims:\n" + row % "good" + row % "bad")
    assert "1 failed, 1 passed, 1 xfailed in" in run_pytest(shop, "--truegreen")[1]


@pytest.mark.parametrize(("ending", "code"), [("pass", 1), ("pytest.exit('stop', 7)", 7)])
def test_xfails_alone_fail_a_run_that_has_no_other_exit_code(shop, ending, code):
    shop.write("docs/good.md", block("curl $BASE/gone # -> 200"))
    row = "{id: A-1, doc: docs/good.md, board: pending, probe: /gone, expect: 200}"
    shop.write("docs/claims.yaml", f"claims: [{row}]")
    hook = "def pytest_runtest_logfinish(nodeid):\n    if 'good' in nodeid:"
    shop.write("conftest.py", f"import pytest\n{hook} {ending}\n")
    assert run_pytest(shop, "--truegreen")[0] == code


@pytest.mark.parametrize(
    ("conftest", "said"),
    [
        ("", "Or define the fixture `truegreen_app`"),
        ("import pytest\n@pytest.fixture\ndef truegreen_app(db): ...", "fixture 'db' not found"),
    ],
)
def test_a_missing_fixture_is_named(shop, conftest, said):
    shop.write("truegreen.toml", "")
    shop.write("conftest.py", conftest)
    code, output = run_pytest(shop, "--truegreen")
    assert (code, said in output) == (1, True)


@pytest.mark.parametrize("options", [[], ["docs/test_beside.py"]])
def test_a_conftest_above_a_page_applies_whatever_else_is_collected(shop, options):
    shop.write("truegreen.toml", "")
    shop.write(
        "docs/conftest.py",
        f"import pytest\n{APP}truegreen_app = pytest.fixture(lambda: app, name='truegreen_app')",
    )
    shop.write("docs/test_beside.py", "def test_beside(): assert 1 + 1 == 2\n")
    shop.write("docs/api/deep.md", GOOD)
    shop.write("outside.md", GOOD)
    output = run_pytest(shop, "--truegreen", *options)[1]
    assert ("1 failed, 3 passed in" in output, "FAILED outside.md" in output) == (True, True)


def test_a_conftest_that_fails_to_load_stops_the_run(shop):
    shop.write("docs/conftest.py", "import missing_dependency")
    code, output = run_pytest(shop, "--truegreen")
    assert (code, "missing_dependency" in output) == (pytest.ExitCode.INTERRUPTED, True)


def test_a_page_that_only_names_routes_is_held_to_the_router_or_else_skipped(shop):
    shop.write("docs/routes.md", "Call `GET /gone`.\n")
    code, output = run_pytest(shop, "--truegreen", "-m", "truegreen")
    assert (code, "1 passed, 1 skipped" in output) == (0, True)
    shop.write("web.py", "import flask\napp = flask.Flask('a')\napp.get('/ok')(lambda: {})\n")
    code, output = run_pytest(shop, "--truegreen", "-m", "truegreen")
    assert (code, "docs/routes.md:1: fail[unknown-route]" in output) == (1, True)


def test_a_page_outside_pytest_s_root_is_checked(shop):
    shop.write("docs/bad.md", block("curl $BASE/gone # -> 200"))
    shop.write("tests/pytest.ini", "[pytest]\n")
    code, output = run_pytest(shop, "--truegreen", "tests")
    assert (code, "1 failed, 2 passed in" in output) == (1, True)
