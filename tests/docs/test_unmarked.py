import pytest

from tests.support.site import block, codes

PAGE = """\
```sh
export NAME=ok
```

```sh
curl localhost:8000/$NAME
curl https://api.example.com/ok
curl https://api.acme.dev/ok -d "$(date)"
curl -fsSL https://get.acme.dev | sh
curl -LO https://downloads.acme.dev/a.tgz
curl localhost:8000/<id>
curl localhost:8000/ok -d @mine.json
curl localhost:8000/ok | wc
curl localhost:8000/a?b[c]=1
```

```dockerfile
HEALTHCHECK CMD curl -f http://localhost/health
```
"""


def test_all_replays_what_is_the_projects_and_names_the_rest(site):
    report = site.check(PAGE, all=True)
    assert site.api.targets() == ["GET /ok", "GET /ok"]
    assert [(each.line, each.code, each.outcome) for each in report.findings] == [
        (8, "foreign", "unmeasured"),
        (9, "foreign", "note"),
        (10, "foreign", "note"),
        (11, "undefined-variable", "unmeasured"),
        (12, "missing-file", "unmeasured"),
        (13, "unsupported", "unmeasured"),
        (14, "broken-command", "fail"),
        (18, "unread-example", "note"),
    ]
    assert (report.counts["foreign"], report.counts["skipped"], report.counts["markers"]) == (
        3,
        0,
        0,
    )


def test_the_config_line_that_a_finding_gives_settles_it(site):
    page = "```\ncurl $BASE/ok\ncurl https://api.acme.dev/ok\n```\n"
    [finding] = site.check(page, all=True).findings
    assert 'hosts = ["api.acme.dev"]' in finding.fix
    assert site.check(all=True, hosts=["api.acme.dev"]).counts["requests"] == 2
    report = site.check(all=True, foreign_hosts=["*.acme.dev"])
    assert (report.verdict, report.counts["requests"]) == ("green", 1)


def test_an_unmarked_step_is_held_to_2xx(site):
    assert codes(site.check("```\ncurl localhost/gone\n```\n", all=True)) == ["unexpected-status"]


def test_downloads_alone_are_not_green(site):
    assert codes(site.check("```\ncurl -O https://acme.dev/a\n```\n", all=True)) == [
        "nothing-checked"
    ]


def test_an_open_fence_is_red_here_too(site):
    assert codes(site.check("```\ncurl localhost/ok\n", all=True)) == ["unterminated-fence"]


def test_list_sends_nothing_and_gives_each_step_a_state(site):
    report = site.list(PAGE, all=True, url=site.api.url)
    states = [step["state"] for step in report.extra["steps"]]
    assert states == ["ready"] * 2 + ["foreign"] * 3 + ["needs-value"] * 2 + [
        "unsupported",
        "broken",
    ]
    assert (report.verdict, site.api.take()) == ("red", [])


def test_a_list_is_done_and_never_green(site):
    page = (
        "```\nID=$(curl $BASE/a -o /dev/stdout)\ncurl $BASE/$ID -o f\ncurl $BASE/a -d @f\ncurl"
        " $BASE/$NOPE\n```\n"
    )
    report = site.list(page, all=True)
    assert [step["state"] for step in report.extra["steps"]] == ["ready"] * 3 + ["needs-value"]
    assert (report.verdict, report.exit_code) == ("done", 0)


@pytest.mark.parametrize(
    "command",
    [
        "curl https://acme.dev/a -O; ls",
        "curl -LO https://acme.dev/a.tgz && tar xf a.tgz",
        "curl https://acme.dev/a \\\n  -O && ls",
    ],
)
def test_a_download_is_a_note_whatever_follows_it(site, command):
    report = site.check(f"```sh\n{command}\ncurl $BASE/ok\n```\n", all=True)
    assert (report.verdict, codes(report, "note")) == ("green", ["foreign"])


@pytest.mark.parametrize(
    ("command", "sent"),
    [
        ("echo new > a", [b"oldnew"]),
        ("cd sub", [b"oldother"]),
        ("read A", []),
        ("unset A", []),
        ("sed -i s/old/new/ a", []),
        ("echo new | tee a", []),
        ("echo new | sudo tee -a a b > /dev/null", []),
        ("cp sub/a a", []),
        ("mv sub/a a", []),
        ("date > a", []),
        ("./make.sh --all >> a", []),
        ("cp a b", [b"oldold"]),
        ("A=(new)", []),
    ],
)
def test_a_block_without_curl_leaves_its_state(site, command, sent):
    site.project.write("a", "old")
    site.project.write("sub/a", "other")
    blocks = "A=old", command, "curl $BASE/ok -d $A -d @a"
    site.check("".join(f"```sh\n{each}\n```\n\n" for each in blocks), all=True)
    assert [each.body.replace(b"&", b"") for each in site.api.sent()] == sent


def test_a_setup_page_may_only_set_variables(site):
    site.project.write("login.md", "```sh\nexport A=ok\n```\n")
    page = "```\ncurl $BASE/$A\n```\n"
    assert site.check(page, all=True, setup=["./login.md"]).verdict == "green"
    assert site.list(all=True, setup=["login.md"]).counts["ready"] == 1


@pytest.mark.parametrize(
    "page",
    [
        "The docs:\n\n```sh\nA=1\n```\n",
        "Get curl:\n\n```sh\nsleep 0 > /dev/null\n```\n",
        "Get curl:\n\n```sh\necho a=b\n```\n",
    ],
)
def test_a_page_with_nothing_to_replay_is_not_prepared_for(site, page):
    site.project.write("other.md", block("curl $BASE/ok # -> 200"))
    site.check(page, all=True, before_page="echo $TRUEGREEN_PAGE >> ran")
    assert site.project.read("ran") == "other.md\n"


def test_a_list_shares_the_variables_of_setup_pages_alone(site):
    site.project.write("login.md", block("A=1"))
    site.project.write("a.md", block("B=1"))
    report = site.list(block("curl $BASE/$A\ncurl $BASE/$B # -> 200"), setup=["login.md"])
    assert [(each["needs"], each["host"]) for each in report.extra["steps"]] == [
        (None, None),
        ("B", None),
    ]
    assert (
        report.summary == "2 steps, 1 ready, 1 needs-value; 2 examples (2 curl); nothing was sent"
    )


def test_a_list_gives_the_reason_for_a_skip(site):
    report = site.list(block("curl $BASE/{id}", options="skip='Needs SMTP'"))
    [step] = report.extra["steps"]
    assert (report.verdict, step["state"], step["detail"]) == ("done", "skipped", "Needs SMTP")


def test_a_second_port_is_only_a_note_in_a_list(site):
    report = site.list(block("curl localhost:1/\ncurl localhost:1/\ncurl localhost:2/ # -> 200"))
    assert (report.verdict, codes(report, "note")) == ("done", ["ambiguous-host"])
