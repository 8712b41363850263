import os

import pytest

from tests.support.site import Api, block, codes, reply
from truegreen.core.messages import header
from truegreen.http.target import Target


def test_captures_go_through_jq_and_keep_long_integers(site):
    site.api.answers["POST /n"] = reply(201, {"id": 12345678901234567890123, "tags": ["a", "b"]})
    site.check(
        block("""
        ID=$(curl -X POST $BASE/n | jq -r .id) # -> 201
        export ALL="$(curl -X POST $BASE/n)"
        TAG=$(echo "$ALL" | jq -r '.tags | last')
        SAME=$(jq -r '. | .id' <<< "$ALL")
        curl $BASE/$ID/$TAG/$SAME # -> 404
        """)
    )
    assert site.api.targets()[-1] == "GET /12345678901234567890123/b/12345678901234567890123"


@pytest.mark.parametrize(
    "answer",
    [
        reply(200, {"id": None}),
        reply(200, {}),
        reply(200, b""),
        reply(200, b"<html>"),
        reply(200, {"id": ""}),
    ],
)
def test_a_capture_that_gives_nothing_blocks_what_needs_it(site, answer):
    site.api.answers["POST /n"] = answer
    report = site.check(
        block("""
        ID=$(curl -X POST $BASE/n | jq -r .id) # -> 200
        URL=$BASE/n/$ID
        curl -X DELETE $URL # -> 204
        curl -X DELETE $BASE/n/${ID:-} # -> 204
        """)
    )
    assert (codes(report), report.exit_code) == (["blocked", "blocked"], 3)
    assert site.api.targets() == ["POST /n"]


def test_a_failed_request_captures_nothing_even_if_its_body_has_the_key(site):
    site.api.answers["POST /n"] = reply(500, {"id": "trace-1"})
    page = block(
        "ID=old\nID=$(curl -X POST $BASE/n | jq -r .id) # -> 201\ncurl $BASE/n/$ID # -> 200"
    )
    assert codes(site.check(page)) == ["status-mismatch", "blocked"]


@pytest.mark.parametrize(
    "commands",
    [
        "curl $BASE/$NOPE",
        "curl $BASE/notes/<id>",
        "curl $BASE/ok -H 'Authorization: Bearer <your key>'",
        "A=1\nA=$(date)\ncurl $BASE/$A",
        "A=1\nread A\ncurl $BASE/$A",
        "A=1\nunset A\ncurl $BASE/$A",
        "export A=<your-key>\ncurl $BASE/$A",
        "if true; then\nA=1\nfi\ncurl $BASE/$A",
        "curl $BASE/$HOME",
    ],
)
def test_a_step_without_its_value_is_red_and_not_sent(site, commands):
    assert (codes(site.check(block(f"{commands} # -> 200"))), site.api.sent()) == (
        ["undefined-variable"],
        [],
    )


def test_variables_end_with_their_page(site):
    site.project.write("a.md", block("A=ok\ncurl $BASE/$A # -> 200"))
    assert codes(site.check(block("curl $BASE/$A # -> 200"))) == ["undefined-variable"]


def test_vars_override_the_page_and_fill_placeholders(site, monkeypatch):
    monkeypatch.setenv("FROM_ENV", "outside")
    page = block("""
        KEY=page
        curl API_URL/$KEY/<id>/$FROM_ENV -d '{"KEY": "<your-key>", "x": "<b>a</b>"}' \\
          -d '<your-key>' # -> 404
    """)
    given = {"KEY": "given", "<your-key>": "abc", "API_URL": "localhost", "id": 7}
    assert site.check(page, vars=given, env=["FROM_ENV"]).verdict == "green"
    [request] = site.api.sent()
    assert (request.target, request.body) == (
        "/given/7/outside",
        b'{"KEY": "abc", "x": "<b>a</b>"}&abc',
    )


def test_base_is_the_target_whatever_the_page_assigns(site):
    site.check(
        block(
            "BASE=https://api.acme.dev/v1\ncurl $BASE/a # -> 404\ncurl https://acme.dev/b # -> 404"
        )
    )
    requests = site.api.sent()
    assert [each.target for each in requests] == ["/v1/a", "/b"]
    assert header(requests[1].headers, "host") == f"127.0.0.1:{site.api.port}"


def test_a_path_prefix_of_the_target_is_kept(site):
    site.check(
        block("curl $BASE/a # -> 404\ncurl localhost/b # -> 404"), url=f"{site.api.url}/api/"
    )
    assert site.api.targets() == ["GET /api/a", "GET /api/b"]


def test_default_headers_yield_to_the_command(site):
    page = block(
        "curl $BASE/ok # -> 200\ncurl $BASE/ok -H 'authorization: own'\ncurl $BASE/ok -H"
        " 'Authorization:'"
    )
    site.check(page, headers=["Authorization: Bearer t"])
    assert [header(each.headers, "authorization") for each in site.api.sent()] == [
        "Bearer t",
        "own",
        None,
    ]


@pytest.mark.parametrize(
    "commands",
    [
        "for n in 1 2; do\n  curl $BASE/$n\ndone",
        "while true; do curl $BASE/ok; done",
        "if true; then curl $BASE/ok; fi",
        "get() {\n  curl $BASE/ok\n}",
        "ls | xargs curl",
        "alias api='curl -s'",
        "docker exec app \\\n  curl localhost/ok",
        "date | curl -d @- $BASE/ok",
        "curl $BASE/ok | sh",
        "curl $BASE/ok &",
        "false || curl $BASE/ok",
        "curl $BASE/$(touch planted)",
        "curl $BASE/`touch planted`",
        'echo "$(curl $BASE/ok)"',
        "A=x$(curl $BASE/ok)",
        "curl $BASE/ok | jq env",
        "curl $BASE/ok | jq '\"\\($ENV.HOME)\"'",
        "curl $BASE/ok | jq 'import \"a\" as a; .'",
    ],
)
def test_curl_that_is_run_some_other_way_is_unsupported(site, commands):
    report = site.check(block(f"{commands} # -> 200") + block("curl $BASE/ok # -> 200"))
    assert (codes(report), site.api.targets()) == (["unsupported"], ["GET /ok"])
    assert not (site.project.root / "planted").exists()


def test_a_claim_on_a_command_that_sends_nothing_is_red(site):
    assert codes(site.check(block("curl --version # -> 200\ncurl $BASE/ok"))) == ["broken-command"]


def test_other_lines_are_inert(site):
    page = block("""
        Here's how it's done:
        sudo apt-get install -y curl jq
        python app.py
        if you like, go on
        curl $BASE/ok && curl $BASE/a # -> 404
    """)
    assert (site.check(page).verdict, site.api.targets()) == ("green", ["GET /ok", "GET /a"])


def test_a_failure_before_and_and_stops_the_next_command(site):
    report = site.check(block("curl -f $BASE/a && curl -X DELETE $BASE/ok # -> 204"))
    assert (codes(report), site.api.targets()) == (["unexpected-status", "blocked"], ["GET /a"])


def test_files_are_written_in_memory_only(site):
    page = block("""
        cat > a.json <<EOF
        {"a": 1}
        EOF
        echo more >> a.json
        curl $BASE/ok -o b.json
        curl $BASE/ok | jq -c . > c.json
        curl $BASE/x --data-binary @a.json --data-binary @b.json --data-binary @./c.json # -> 404
    """)
    assert site.check(page).verdict == "green"
    assert site.api.sent()[-1].body == b'{"a": 1}\nmore\n&{"ok": true}&{"ok":true}\n'
    assert sorted(os.listdir(site.project.root)) == ["page.md", "truegreen.toml"]


def test_a_file_is_looked_for_beside_the_page_then_at_the_root(site):
    for name, content in {"docs/a": b"beside", "a": b"wrong", "b": b"root"}.items():
        site.project.write(name, content)
    site.project.write("docs/x.md", block("curl $BASE/x -d @a -d @b # -> 404"))
    site.check()
    assert site.api.sent()[0].body == b"beside&root"


@pytest.mark.parametrize(
    "name", ["../outside", "link", ".env", ".git/config", "/etc/hostname", "~/a", "missing"]
)
@pytest.mark.parametrize(
    "command", ["curl $BASE/x -d @{}", "cat {} | curl $BASE/x -d @-", "curl $BASE/x -T - < {}"]
)
def test_a_page_reads_only_the_projects_own_files(site, name, command):
    root = site.project.root
    (root.parent / "outside").write_text("secret")
    (root / "link").symlink_to(root.parent / "outside")
    site.project.write(".gitignore", ".env\n")
    site.project.write(".env", "secret")
    site.project.git("init", "-q")
    report = site.check(block(f"{command.format(name)} # -> 404"))
    assert (report.verdict, site.api.sent()) == ("red", [])


def test_retry_polls_until_the_claims_hold(site):
    site.api.answers["GET /job"] = [
        reply(202),
        reply(200, {"state": "busy"}),
        reply(200, {"state": "done"}),
    ]
    report = site.check(block("curl $BASE/job # -> 200", '{"state": "done"}', "retry=20s"))
    assert (report.verdict, report.counts["requests"], report.counts["steps"]) == ("green", 3, 1)
    assert codes(site.check(block("curl $BASE/job # -> 201", options="retry=50ms"))) == [
        "status-mismatch"
    ]


def test_without_retry_a_step_is_sent_once(site):
    site.check(block("curl -X POST $BASE/a # -> 200"))
    assert site.api.targets() == ["POST /a"]


def test_a_redirect_elsewhere_is_unmeasured_and_not_followed(site):
    with Api() as other:
        site.api.answers["GET /away"] = reply(302, Location=f"{other.url}/ok")
        report = site.check(block("curl -L $BASE/away # -> 200"))
        assert (codes(report), report.exit_code, other.take()) == (["foreign-redirect"], 3, [])


def test_a_redirect_to_the_targets_real_address_keeps_the_login(site):
    site.api.answers["GET /old"] = reply(301, Location=f"{site.api.url}/ok")
    assert site.check(block("curl -L -u a:b localhost:8000/old # -> 200")).verdict == "green"
    assert header(site.api.sent()[1].headers, "authorization") == "Basic YTpi"


@pytest.mark.parametrize(
    "command", ["-X PUT $BASE/admin/a/b", "-X PUT $BASE/%61dmin/a", "-L -X PUT $BASE/move"]
)
def test_denied_steps_are_skipped_and_counted(site, command):
    site.api.answers["PUT /move"] = reply(307, Location="/admin/a")
    report = site.check(
        block(f"curl {command} # -> 200\ncurl $BASE/admin/a # -> 404"), deny=["put /admin/*"]
    )
    assert (report.verdict, report.counts["skipped"]) == ("green", 1)
    assert [each for each in site.api.targets() if "dmin" in each] == ["GET /admin/a"]


def test_each_service_gets_its_own_hosts(site):
    with Api() as admin:
        services = {"admin": {"url": admin.url, "hosts": ["localhost:9180"]}}
        page = block(
            "curl 127.0.0.1:9180/ok # -> 200\ncurl localhost:9180/a # -> 404\ncurl localhost:9080/b"
            " # -> 404"
        )
        assert site.check(page, services=services).verdict == "green"
        assert (admin.targets(), site.api.targets()) == (["GET /ok", "GET /a"], ["GET /b"])


def test_a_second_local_port_is_not_merged(site):
    page = block(
        "P=8000\ncurl localhost:9000/a # -> 404\ncurl localhost:$P/ok\ncurl localhost:8000/ok\ncurl"
        " $BASE/ok\ncurl localhost/ok"
    )
    report = site.check(page)
    assert [(each.code, each.line) for each in report.findings] == [("ambiguous-host", 4)]
    assert "GET /a" not in site.api.targets()
    assert codes(site.check(page, hosts=["localhost:9000"])) == ["ambiguous-host"] * 2
    assert site.check(page, hosts=["localhost:9000", "localhost:8000"]).verdict == "green"


def test_setup_runs_once_first_and_shares_its_variables(site):
    site.api.answers["POST /login"] = reply(200, {"name": "ok"})
    site.project.write(
        "z-login.md", block("NAME=$(curl -X POST $BASE/login | jq -r .name) # -> 200")
    )
    site.project.write("a.md", block("curl $BASE/$NAME # -> 200\nNAME=changed"))
    report = site.check(block("curl $BASE/$NAME # -> 200"), setup=["z-login.md"])
    assert (report.verdict, site.api.targets()) == ("green", ["POST /login", "GET /ok", "GET /ok"])


def test_before_page_runs_for_each_page_and_its_failure_is_not_green(site):
    site.project.write("a.md", block("curl $BASE/ok # -> 200"))
    site.project.write("plain.md", "No recipes.\n")
    assert (
        site.check(
            block("curl $BASE/ok # -> 200"), before_page="echo $TRUEGREEN_PAGE >> ran"
        ).verdict
        == "green"
    )
    assert site.project.read("ran") == "a.md\npage.md\n"
    site.api.take()
    report = site.check(before_page="echo no database; exit 4")
    assert (codes(report), site.api.sent()) == (["before-page-failed"] * 2, [])
    assert report.findings[0].details[0].text == "no database"


def test_shards_divide_the_pages(site):
    for name in "abc":
        site.project.write(f"{name}.md", block(f"curl $BASE/{name} # -> 404"))
    site.check(shard="1/2")
    assert site.api.targets() == ["GET /a", "GET /c"]
    site.check(shard="2/2")
    assert site.api.targets() == ["GET /b"]
    assert site.check(shard="4/4").verdict == "unmeasured"
    assert site.check(shard="3/2").verdict == "refused"


def test_a_filter_that_never_ends_is_stopped(site, monkeypatch):
    monkeypatch.setattr("truegreen.docs.session.filters.sandbox.MAX_SECONDS", 1)
    report = site.check(block("curl $BASE/ok | jq 'until(false; .)' # -> 200"))
    assert codes(report) == ["unsupported"]
    assert "limit" in report.findings[0].message


def test_a_variable_cannot_grow_without_bound(site):
    report = site.check(
        block("A=aaaaaaaa\n" + "A=$A$A$A$A\n" * 40 + "curl $BASE/ok -d $A # -> 200")
    )
    assert report.verdict == "red"
    assert "limit" in report.findings[0].message


def test_the_control_is_sent_last_and_is_not_counted(site):
    report = site.check(block("curl $BASE/ok # -> 200"))
    assert [each.target for each in site.api.take()] == ["/ok", "/.truegreen-control"]
    assert report.counts["requests"] == 1


def test_an_engine_that_cannot_fail_is_caught_by_the_control(site, monkeypatch):
    monkeypatch.setattr("truegreen.docs.verdicts.judge.Judgement.failed", lambda self, *_: self)
    report = site.check(block("curl $BASE/a # -> 200"))
    assert (codes(report), report.exit_code) == (["control-failed"], 3)


def test_answers_that_no_target_gave_are_caught_by_the_count(site, monkeypatch):
    send = Target.send

    def from_a_cache(self, request, *arguments, **options):
        return reply(200) if request.target == "/a" else send(self, request, *arguments, **options)

    monkeypatch.setattr(Target, "send", from_a_cache)
    assert codes(site.check(block("curl $BASE/a # -> 200"))) == ["control-failed"]


def test_a_placeholder_takes_what_setup_captured(site):
    site.project.write("login.md", block("KEY=$(curl $BASE/ok | jq .ok) # -> 200"))
    site.check(block("curl $BASE/<key> # -> 404"), setup=["login.md"], vars={"<key>": "$KEY"})
    assert site.api.targets() == ["GET /ok", "GET /true"]


def test_a_file_that_an_inert_command_edits_is_not_sent_as_it_was(site):
    page = block("echo 1 > a\nsed -i s/1/2/ a\ncurl $BASE/ok -d @a # -> 200")
    assert codes(site.check(page)) == ["unsupported"]


def test_and_and_guards_assignments_and_only_follows_its_own_line(site):
    page = block("curl -f $BASE/a && A=ok # -> 404\ncurl $BASE/$A\ncd docs && curl $BASE/ok")
    assert (codes(site.check(page)), site.api.targets()) == (["blocked"], ["GET /a", "GET /ok"])


def test_a_folder_that_the_page_enters_is_searched_first(site):
    for name in ("a", "sub/a"):
        site.project.write(name, name)
    site.check(block("curl $BASE/ok -d @a\ncd sub\ncurl $BASE/ok -d @a # -> 200"))
    assert [each.body for each in site.api.sent()] == [b"a", b"sub/a"]


@pytest.mark.parametrize("prompt", ["➜  ~ ", "➜  shop git:(main) ✗ ", "λ ", "/ # ", "!"])
def test_less_usual_prompts_are_dropped(site, prompt):
    assert site.check(block(f"{prompt}curl $BASE/ok # -> 200")).verdict == "green"


@pytest.mark.parametrize(("keep", "use"), [("B{}=$A", "$B9"), ("echo $A > b{}", "@b9")])
def test_a_page_cannot_hold_without_bound(site, monkeypatch, keep, use):
    monkeypatch.setattr("truegreen.docs.session.store.MAX_HELD", 500)
    kept = "".join(f"{keep.format(number)}\n" for number in range(10))
    report = site.check(block(f"A={'a' * 100}\n{kept}curl $BASE/ok -d {use} # -> 404"))
    assert (codes(report), "limit" in report.findings[0].message) == (["unsupported"], True)


@pytest.mark.parametrize(
    ("status", "claim", "expected"),
    [
        (300, 200, ["status-mismatch", "blocked"]),
        (201, 200, ["status-mismatch"]),
        (409, 409, []),
    ],
)
def test_a_capture_is_kept_unless_an_error_was_a_surprise(site, status, claim, expected):
    site.api.answers["GET /n"] = reply(status, {"name": "ok"})
    page = block(f"A=$(curl $BASE/n | jq -r .name) # -> {claim}\ncurl $BASE/$A")
    assert codes(site.check(page)) == expected


def test_retry_waits_for_a_capture_to_have_a_value_and_no_longer(site):
    site.api.answers["GET /n"] = [reply(200, {}), reply(200, {"name": "ok"}), reply(500)]
    page = block("A=$(curl $BASE/n | jq -r .name) # -> 200\ncurl $BASE/$A", options="retry=5s")
    assert (site.check(page).verdict, site.api.targets()) == (
        "green",
        ["GET /n", "GET /n", "GET /ok"],
    )


def test_a_port_elsewhere_is_not_ambiguous(site):
    page = block("curl localhost:1/ok # -> 200\ncurl acme.dev:2/ok\n# see localhost:3")
    assert site.check(page).verdict == "green"


def test_a_step_is_prepared_in_its_own_pages_shell(site):
    for name in "ab":
        site.project.write(
            f"{name}.md", block(f"A={name}\ncurl $BASE/$A # -> 404\ncurl $BASE/$A # -> 404")
        )
    site.check()
    assert site.api.targets() == ["GET /a", "GET /a", "GET /b", "GET /b"]


def test_a_target_that_does_not_count_the_control_is_caught(site, monkeypatch):
    send = Target.send

    def uncounted(self, request, *arguments, **options):
        return (
            reply(404)
            if "control" in request.target
            else send(self, request, *arguments, **options)
        )

    monkeypatch.setattr(Target, "send", uncounted)
    assert codes(site.check(block("curl $BASE/ok # -> 200"))) == ["control-failed"]


def test_a_name_in_env_that_is_not_set_has_no_value(site):
    report = site.check(block("curl $BASE/$NOT_SET # -> 200"), env=["NOT_SET"])
    assert codes(report) == ["undefined-variable"]


@pytest.mark.parametrize("value", ["xKEY", "$2b$12$hash"])
def test_a_value_that_names_no_variable_of_a_setup_page_is_sent_as_it_is(site, value):
    site.project.write("login.md", block("KEY=captured"))
    site.check(block("curl $BASE/x -d <key> # -> 404"), setup=["login.md"], vars={"<key>": value})
    assert site.api.sent()[0].body.decode() == value


def test_before_page_is_not_run_for_a_marker_with_no_block(site):
    assert codes(site.check("<!-- doccheck -->\n", before_page="touch ran")) == [
        "marker-without-block"
    ]
    assert not (site.project.root / "ran").exists()


@pytest.mark.parametrize(
    ("filters", "is_sent"),
    [
        ("grep -q true", True),
        ("grep -q false", False),
        ("grep -c false", False),
        ("grep false | head -1", True),
        ("jq -e .ok", True),
        ("jq -e .missing", False),
        ("jq .ok.deeper", False),
    ],
)
def test_and_and_goes_by_the_status_of_the_last_filter(site, filters, is_sent):
    site.check(block(f"curl $BASE/ok | {filters} && curl -X DELETE $BASE/ok # -> 404"))
    assert site.api.targets() == ["GET /ok", *["DELETE /ok"] * is_sent]


@pytest.mark.parametrize("writes", ["-o a", "-D ./a", "> a", "| jq . >> a"])
@pytest.mark.parametrize("why", [{"options": 'skip="later"'}, {}])
def test_a_file_that_an_unsent_step_would_replace_is_not_sent_as_it_was(site, writes, why):
    page = block("echo old > a") + block(f"curl $BASE/$UNSET {writes} # -> 200", **why)
    assert codes(site.check(page + block("curl $BASE/ok -d @a # -> 404")))[-1:] == ["blocked"]
    assert site.api.targets() == []


@pytest.mark.parametrize("reads", ["-T a", "-d @- < a"])
def test_a_file_that_a_skipped_step_only_reads_is_still_sent(site, reads):
    page = block("echo old > a") + block(f"curl $BASE/ok {reads}", options='skip="later"')
    assert site.check(page + block("curl $BASE/ok -d @a # -> 404")).verdict == "green"
    assert [each.body for each in site.api.sent()] == [b"old"]


def test_a_file_of_the_project_stands_in_for_a_download_that_is_skipped(site):
    site.project.write("a", "sample")
    page = block("curl $BASE/a -o a", options='skip="large"')
    assert site.check(page + block("curl $BASE/ok -d @a # -> 404")).verdict == "green"
    assert [each.body for each in site.api.sent()] == [b"sample"]


def test_a_redirect_of_another_descriptor_is_no_argument(site):
    assert codes(site.check(block("curl $BASE/ok 3> a # -> 200"))) == ["unsupported"]


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ("$'/ok HTTP/1.1\\r\\nHost: a\\r\\n\\r\\nGET /admin'", "broken-command"),
        ("'/admin HTTP/1.0'", "broken-command"),
        ("$'/admin\\t'", "broken-command"),
        ("http://localhost/admin?a", "skipped"),
    ],
)
def test_a_request_target_does_not_get_past_deny(site, target, code):
    report = site.check(block(f"curl $BASE/ok --request-target {target} # -> 200"), deny=["/admin"])
    assert (report.findings[0].code, site.api.targets()) == (code, [])
