from tests.support.site import codes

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
curl localhost:8000/{id}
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
