import os
import subprocess

import pytest

from tests.support.project import COMMAND
from tests.support.site import block


def test_flags_add_to_the_config_and_replace_its_target(project, api):
    project.write(
        "truegreen.toml",
        '[docs]\napp = "gone:app"\nheaders = ["X-A: 1", "X-B: 1"]\nvars = {A = "ok"}\n',
    )
    project.write("docs/é page.md", block("curl $BASE/$A?$B # -> 200"))
    project.write("docs/other.md", block("curl $BASE/a # -> 200"))
    flags = ["--url", api.url, "--var", "B=b=1", "--header", "x-b: 2"]
    result = project.json("docs", "é page.md", *flags, cwd="docs", env={"LC_ALL": "C"})
    [request] = api.sent()
    assert (result.exit_code, request.target, request.headers[-2:]) == (
        0,
        "/ok?b=1",
        [("X-A", "1"), ("x-b", "2")],
    )


def test_with_no_path_git_says_which_pages_there_are(project, api):
    project.write(".gitignore", "build/\n")
    for name in ("b.md", "a/z.MD", "build/c.md"):
        project.write(name, block(f"curl $BASE/{name} # -> 404"))
    project.git("init", "-q")
    project.run("docs", "--url", api.url)
    assert api.targets() == ["GET /a/z.MD", "GET /b.md"]


def test_a_failure_reads_like_a_compilers(project, api):
    project.write("api.md", block("curl $BASE/a # -> 200"))
    result = project.run("docs", "--url", api.url)
    lines = result.stdout.splitlines()
    assert lines[:2] == [
        "api.md:3: fail[status-mismatch]: claimed 200, observed 404",
        "    3 | curl $BASE/a # -> 200",
    ]
    assert (result.exit_code, lines[-1].startswith("docs: red (1 failure;")) == (1, True)


@pytest.mark.parametrize(
    ("config", "arguments", "cause"),
    [
        ("", ["missing.md"], "no such file"),
        ("", ["--timeout", "soon"], "duration"),
        ("", ["--only", "recipe"], "--only"),
        ("", ["--var", "A"], "NAME=VALUE"),
        ("", ["--header", "A"], "Name: value"),
        ("", ["--app", "a:b", "--url", "localhost"], "not allowed"),
        ("", ["--url", "ftp://localhost"], "http"),
        ("[docs]\nheaderz = []", [], "`headers`"),
        ("[docs]\nall = 'yes'", [], "docs.all"),
        ("[docs]\napp = 'a:b'\nurl = 'localhost'", [], "app and url"),
        ("[docs]\nhosts = ['a b']", [], "not a host"),
        ("[docs]\nsetup = ['gone.md']", [], "cannot read"),
        ("[docs.services.a]\nhosts = ['a']", [], "has none"),
        ("[docs", [], "TOML"),
    ],
)
def test_bad_usage_is_refused_with_its_cause(project, config, arguments, cause):
    project.write("truegreen.toml", config)
    result = project.json("docs", *arguments)
    assert (result.exit_code, result.report["verdict"]) == (2, "refused")
    assert cause in result.findings()[0]["message"]


def test_a_closed_stdout_keeps_the_verdict(project, api):
    project.write("api.md", block("curl $BASE/a # -> 200"))
    script = ["sh", "-c", '"$@" >&-', "sh", *COMMAND, "docs", "--url", api.url]
    done = subprocess.run(script, cwd=project.root, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")


def test_an_update_that_cannot_be_written_loses_nothing(project, api, monkeypatch):
    # Python would leave bytecode that is cut off at the limit.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    page = block("curl $BASE/ok # -> 201") + "Words.\n" * 2000
    project.write("api.md", page)
    script = ["sh", "-c", 'ulimit -f 4; "$@"', "sh", *COMMAND, "docs", "--url", api.url, "--update"]
    done = subprocess.run(script, cwd=project.root, capture_output=True)
    assert (done.returncode, project.read("api.md")) == (2, page)
    assert [path.name for path in project.root.iterdir()] == ["api.md"]


@pytest.mark.parametrize(
    "overrides",
    [{"headers": ["X A: 1"]}, {"headers": [": 1"]}, {"headers": ["A: 1\nB: 2"]}, {"shard": "3/2"}],
)
def test_a_header_or_a_shard_that_makes_no_sense_is_refused(site, overrides):
    report = site.check(block("curl $BASE/ok # -> 200"), **overrides)
    assert (report.verdict, site.api.take()) == ("refused", [])


def test_headers_may_be_a_table(site):
    site.check(block("curl $BASE/ok # -> 200"), headers={"X-A": "1"})
    assert ("X-A", "1") in site.api.sent()[0].headers


def test_a_run_leaves_no_process_behind(site):
    def children():
        command = ["pgrep", "-P", str(os.getpid())]
        return set(subprocess.run(command, capture_output=True).stdout.split())

    before = children()
    report = site.check(block("curl $BASE/ok | jq 'to_entries | map(.key)'", '["ok"]'))
    assert (report.verdict, children() - before) == ("green", set())
