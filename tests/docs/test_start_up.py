"""Start-up is most of a small run, so a run imports only the parts that its pages need."""

import subprocess
import sys

from tests.support.site import block

RARELY_NEEDED = (
    "truegreen.docs.ledger",
    "truegreen.docs.claims.schemas",
    "truegreen.docs.read.openapi_recipes",
    "truegreen.httpie.command",
    "yaml",
)


def modules_after(code, folder):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return set(done.stderr.split())


def test_the_targets_can_start_before_the_engine_is_imported(project):
    loaded = modules_after("import truegreen.cli.docs", project.root)
    assert "truegreen.docs.run.targets" in loaded
    assert loaded.isdisjoint({"truegreen.markup", "truegreen.docs.model"})


def test_a_replay_of_curl_examples_leaves_the_rarer_parts_out(project, api):
    project.write("page.md", block("curl $BASE/ok # -> 200"))
    code = f"from truegreen.cli import main\nassert main(['docs', '--url', '{api.url}']) == 0"
    loaded = modules_after(code, project.root)
    assert "truegreen.curl.transfers" in loaded
    assert loaded.isdisjoint(RARELY_NEEDED)
