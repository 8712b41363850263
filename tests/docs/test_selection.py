"""Which pages and kinds of claim a run takes, and how it shares them among jobs."""

import socket
import subprocess
import sys
import threading

import pytest

from tests.support.project import COMMAND
from tests.support.site import block, codes, reply

GOOD = block("curl $BASE/ok # -> 200")
LINKED = "# A\n[a](#a)\n\n"
APP = """
open("starts", "a").write("x")

def app(environ, start_response):
    start_response("200 OK", [])
    return [b""]
"""


def write_pages(project, *names, status=404):
    for name in names:
        project.write(f"{name}.md", block(f"curl $BASE/{name} # -> {status}"))


@pytest.mark.parametrize(
    ("overrides", "sent"),
    [
        ({}, ["/docs/a", "/docs/b"]),
        ({"exclude": ["docs/a.md"]}, ["/docs/b"]),
        ({"paths": ["docs"]}, ["/docs/a", "/docs/b"]),
        ({"paths": ["docs/b*.md"]}, ["/docs/b"]),
        ({"paths": ["build"]}, ["/build/c"]),
        ({"shard": "2/2"}, ["/docs/b"]),
    ],
)
def test_which_pages_are_replayed(site, overrides, sent):
    write_pages(site.project, "docs/a", "docs/b", "build/c")
    site.project.write(".gitignore", "build/\n")
    site.project.git("init", "-q")
    assert site.check(**overrides).verdict == "green"
    assert [each.target for each in site.api.sent()] == sent


def test_a_glob_for_a_page_that_only_paths_reaches_is_not_idle(site):
    write_pages(site.project, "a", ".hidden/b")
    report = site.check(paths=["a.md", ".hidden"], pages=[{"glob": ".hidden/*"}])
    assert (report.verdict, report.findings) == ("green", [])


@pytest.mark.parametrize("overrides", [{}, {"vars": {"A": 1}}, {"setup": ["gone.md"]}])
def test_recipes_that_only_leaves_out_send_nothing(site, overrides):
    report = site.check(LINKED + GOOD, only=["anchors", "routes"], **overrides)
    assert (report.verdict, report.counts["steps"], site.api.take()) == ("green", 0, [])


def test_without_recipes_secrets_are_still_masked_and_keys_still_checked(site, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2hunter2")
    [finding] = site.check("[a](#hunter2hunter2)\n", only=["anchors"], env=["KEY"]).findings
    assert (finding.code, "hunter2" in repr(finding)) == ("broken-anchor", False)
    assert site.check(LINKED, only=["anchors"], hosts=["a b"]).verdict == "refused"


@pytest.mark.parametrize(
    ("page", "unmarked", "advice"),
    [
        ("```\ncurl $BASE/ok\n```\n", False, "--all"),
        ("```\ncurl -O https://acme.dev/a\n```\n", True, "--only"),
        ("Words.\n", False, "--only"),
    ],
)
def test_a_run_that_replays_nothing_says_what_would_help(site, page, unmarked, advice):
    site.project.write("other.md", "Words.\n")
    assert advice in site.check(page, all=unmarked).findings[-1].fix


def test_jobs_start_one_app_each_and_count_a_setup_step_once(project):
    project.write("web.py", APP)
    project.write("truegreen.toml", '[docs]\napp = "web:app"\nsetup = ["login.md"]\njobs = 2\n')
    write_pages(project, "a", "b", "login", status=200)
    report = project.json("docs").report
    assert (report["verdict"], report["counts"]["steps"]) == ("green", 3)
    assert (project.read("starts"), "python" in report) == ("xx", True)


def test_jobs_report_the_setup_first_and_the_control_last(site):
    write_pages(site.project, "a", "b", "z", status=200)
    site.api.answers["GET /.truegreen-control"] = reply(99)
    report = site.check(setup=["z.md"], jobs=2, timeout="300ms")
    assert [each.path for each in report.findings] == ["z.md", "a.md", "b.md", None]


def test_jobs_cannot_share_a_fixed_port(site):
    write_pages(site.project, "a", "b")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    services = {"other": {"serve": "exit 1", "port": port, "hosts": ["other.test"]}}
    assert codes(site.check(services=services, jobs=2)) == ["bad-config"]


def test_a_refusal_in_any_job_refuses_the_run(site):
    site.project.write("a.md", "Words.\n")
    assert codes(site.check(GOOD, url=None, jobs=2)) == ["no-target"]


def test_a_job_starts_no_page_once_the_run_is_killed(project, api):
    write_pages(project, "a", "b", "c", "d")
    asked, killed = threading.Event(), threading.Event()

    def once_killed(request):
        asked.set()
        killed.wait(30)
        return reply(404)

    api.answers["GET /b"] = once_killed
    command = [*COMMAND, "docs", "--url", api.url, "--jobs", "2"]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) as run:
        was_asked = asked.wait(30)
        run.kill()
        run.wait()
        killed.set()
        # The job holds the pipe until it ends.
        run.stdout.read()
    assert (was_asked, "GET /d" in api.targets()) == (True, False)


def test_under_pytest_a_page_of_links_needs_no_recipe_of_its_own(project, api):
    project.write("truegreen.toml", f'[docs]\nurl = "{api.url}"\n')
    project.write("a.md", GOOD)
    project.write("links.md", LINKED)
    command = [sys.executable, "-m", "pytest", "-q", "--truegreen"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert (done.returncode, "2 passed" in done.stdout) == (0, True)
