import datetime as dt

import pytest

from tests.support.site import block, codes, reply

ROW = {"id": "GAP-1", "doc": "page.md", "board": "pending", "probe": "/flaky", "expect": 200}
PAGE = block("curl $BASE/ok # -> 200\ncurl $BASE/flaky?a=1 # -> 200", '{"n": 1}')


def ledger(site, *rows, top=""):
    lines = [
        "  - " + "\n    ".join(f"{key}: {value}" for key, value in row.items()) for row in rows
    ]
    site.project.write("docs/claims.yaml", f"{top}claims:\n" + "\n".join(lines) + "\n")


def days_ago(days):
    return dt.date.today() - dt.timedelta(days)


def test_a_row_excuses_the_status_and_the_shown_response(site):
    ledger(site, ROW)
    report = site.check(PAGE)
    assert (report.verdict, report.counts["xfails"], codes(report, "xfail")) == (
        "green",
        1,
        ["status-mismatch"],
    )


def test_an_xfail_is_not_a_claim_that_held(site):
    ledger(site, ROW)
    assert site.check(block("curl $BASE/flaky # -> 200")).verdict == "unmeasured"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"board": "done"}, ["status-mismatch", "ledger-closed"]),
        ({"expect": 404}, ["status-mismatch", "ledger-mismatch"]),
        ({"probe": "/fla"}, ["status-mismatch", "ledger-mismatch"]),
        ({"method": "POST"}, ["status-mismatch", "ledger-mismatch"]),
        ({"doc": "gone.md"}, ["status-mismatch", "ledger-mismatch"]),
        ({"since": days_ago(95)}, ["debt-expired"]),
        ({"since": days_ago(-5)}, ["debt-expired"]),
        ({"since": "soon"}, ["debt-expired"]),
        ({"since": ""}, ["debt-expired"]),
        ({"since": days_ago(80), "method": "get", "board": "Pending", "doc": "./page.md"}, []),
    ],
)
def test_each_rule_of_a_row(site, change, expected):
    ledger(site, ROW | change)
    assert codes(site.check(PAGE)) == expected


def test_a_row_turns_red_when_the_drift_is_gone(site):
    ledger(site, ROW)
    site.api.answers["GET /flaky"] = reply(200, {"n": 1})
    [finding] = site.check(PAGE).findings
    assert (finding.code, finding.place) == ("ledger-stale", "docs/claims.yaml:2")


def test_a_row_excuses_one_step_and_no_other(site):
    ledger(site, ROW)
    site.project.write("other.md", PAGE)
    report = site.check(PAGE + PAGE)
    assert [each.place for each in report.findings if each.outcome == "fail"] == [
        "other.md:4",
        "page.md:14",
    ]
    ledger(site, ROW, ROW)
    assert codes(site.check(PAGE, paths=["page.md"])) == ["ledger-mismatch"]


def test_a_path_with_a_variable_is_named_as_written(site):
    ledger(site, ROW | {"probe": "/notes/$ID"})
    assert (
        site.check(
            block("ID=$(curl $BASE/ok | jq .ok) # -> 200\ncurl $BASE/notes/$ID # -> 200")
        ).verdict
        == "green"
    )


def test_rows_outside_the_run_are_not_judged_but_count_toward_the_ceiling(site):
    site.project.write("other.md", "Nothing.\n")
    rows = ROW, ROW | {"doc": "other.md", "board": "done"}
    ledger(site, *rows, top="ceiling: 2\n")
    assert site.check(PAGE, paths=["page.md"]).verdict == "green"
    ledger(site, *rows, top="ceiling: 1\n")
    assert codes(site.check(paths=["page.md"])) == ["ceiling-exceeded"]


def test_rows_of_a_kind_that_is_left_out_are_not_judged(site):
    ledger(site, ROW)
    assert site.check("# A\n[a](#a)\n", only=["anchors"]).verdict == "green"


def test_an_unanswered_step_neither_settles_a_row_nor_is_excused(site):
    ledger(site, ROW)
    assert codes(site.check(PAGE, url=None, serve="exit 1")) == ["target-unavailable"]


def test_with_a_tracker_the_item_must_be_open(site):
    ledger(site, ROW)
    site.project.write("truegreen.toml", '[debts]\nboard = "BOARD.md"\n')
    site.project.write("BOARD.md", "- [ ] GAP-1 flaky\n")
    assert site.check(PAGE).verdict == "green"
    site.project.write("BOARD.md", "- [x] GAP-1 flaky\n")
    assert codes(site.check()) == ["debt-closed"]


def test_without_a_date_the_rows_commit_starts_the_clock(site, monkeypatch):
    ledger(site, ROW)
    site.project.commit()
    assert site.check(PAGE).verdict == "green"
    site.project.git("commit", "-q", "--amend", "--no-edit", f"--date={days_ago(100)}T12:00:00")
    assert codes(site.check()) == ["debt-expired"]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("claims:\n  - id: A\n    doc: a.md\n    bord: pending\n", 4, "`board`"),
        ("claims:\n  - {id: A, doc: a.md, board: pending, probe: /a}\n", 2, "`expect`"),
        ("claims:\n  - {id: A, doc: a.md, board: pending, probe: /a, expect: OK}\n", 2, "status"),
        ("claims:\n  - {id: A, doc: a.md, board: pending, code: foreign}\n", 2, "`command`"),
        ("claims: []\nceiling: many\n", 2, "whole number"),
        ("claim: []\n", 1, "`claims`"),
        ("claims: a\n", 1, "list"),
        ("claims:\n  - a\n", 2, "mapping"),
        ("claims: []\nclaims: []\n", 2, "claims"),
    ],
)
def test_a_malformed_ledger_is_refused_with_its_place(site, text, line, cause):
    site.project.write("docs/claims.yaml", text)
    report = site.check(PAGE)
    assert (report.exit_code, report.findings[0].place) == (2, f"docs/claims.yaml:{line}")
    assert cause in report.findings[0].message


def test_a_ledger_that_is_named_must_exist(site):
    assert site.check(PAGE, ledger="known.yaml").verdict == "refused"


FAILING = (
    "[a](#gone)\n\n"
    + PAGE
    + block("curl $BASE/ok", '{"ok": 1}')
    + "```\ncurl https://acme.dev/a\ncurl $BASE/$NOPE\n```\n"
)


def test_a_baseline_adopts_a_failing_site_once(site):
    report = site.check(FAILING, all=True, baseline="#12")
    assert (report.verdict, report.exit_code) == ("done", 0)
    assert "ceiling: 5\n" in site.project.read("docs/claims.yaml")
    report = site.check("A new first line.\n\n" + FAILING, all=True)
    assert (report.verdict, report.counts["xfails"]) == ("green", 5)
    assert site.check(all=True, baseline="#12").verdict == "refused"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("/ok # -> 200", "/ok # -> 201", ["status-mismatch"]),
        ('{"ok": 1}', '{"ok": 2}', ["body-mismatch", "ledger-stale"]),
        ('{"ok": 1}', '{"ok": true}', ["ledger-stale"]),
        ("a=1 # -> 200", "a=1 # -> 202", ["status-mismatch", "ledger-stale"]),
        ("[a](#gone)", "[a](#gone)\n[a](#gone)", ["broken-anchor"]),
        ("[a](#gone)", "", ["ledger-stale"]),
    ],
)
def test_after_a_baseline_any_new_drift_is_red(site, old, new, expected):
    site.check(FAILING, all=True, baseline="GAP-1")
    assert codes(site.check(FAILING.replace(old, new), all=True)) == expected


def test_a_run_that_cannot_be_trusted_writes_no_baseline(site):
    assert site.check(PAGE, url=None, serve="exit 1", baseline="GAP-1").verdict == "unmeasured"
    assert site.check("No recipes.\n", baseline="GAP-1").verdict == "unmeasured"
    assert not (site.project.root / "docs").exists()


def test_an_excused_404_does_not_cover_a_500(site):
    site.check(PAGE, baseline="GAP-1")
    assert codes(site.check(url=None, serve="exit 1")) == ["target-unavailable"]
    site.api.answers["GET /flaky"] = reply(500)
    assert codes(site.check()) == ["status-mismatch", "ledger-stale"]


def test_a_row_for_a_status_excuses_no_other_finding(site):
    ledger(site, ROW)
    site.api.answers["GET /flaky"] = reply(200, {"n": 2})
    assert codes(site.check(PAGE)) == ["body-mismatch", "ledger-stale"]


def test_a_row_for_a_step_that_was_not_sent_is_not_judged(site):
    ledger(site, ROW | {"method": "GET"})
    assert codes(site.check(PAGE.replace("a=1", "a=$NOPE"))) == ["undefined-variable"]


def test_a_row_for_a_setup_page_is_judged_with_any_page(site):
    ledger(site, ROW)
    site.project.write("other.md", block("curl $BASE/ok # -> 200"))
    assert site.check(PAGE, paths=["other.md"], setup=["page.md"]).verdict == "green"


def test_links_do_not_stand_in_for_recipes_that_are_all_excused(site):
    site.check("# A\n[a](#a)\n" + block("curl $BASE/$NOPE # -> 200"), baseline="GAP-1")
    assert codes(site.check()) == ["nothing-checked"]


def test_the_first_step_on_a_dead_target_does_not_make_its_row_stale(site):
    site.check(block("curl $BASE/gone # -> 200"), baseline="GAP-1")
    assert codes(site.check(url=None, serve="exit 1")) == ["target-unavailable"]


GOOD = block("curl $BASE/ok # -> 200")


@pytest.mark.parametrize("text", ["", "# Nothing yet.\n", "claims:\n", "ceiling: 0\n"])
def test_a_ledger_may_be_empty(site, text):
    site.project.write("docs/claims.yaml", text)
    assert site.check(GOOD).verdict == "green"


@pytest.mark.parametrize("change", [{"id": "[A, B]"}, {"id": ""}, {"command": "f0"}])
def test_a_row_with_a_wrong_or_a_missing_value_is_refused(site, change):
    ledger(site, ROW | change)
    assert codes(site.check(PAGE)) == ["bad-ledger"]


def test_a_closed_row_is_no_debt(site):
    ledger(site, ROW | {"board": "done", "since": days_ago(95)})
    assert codes(site.check(GOOD)) == ["ledger-closed"]


def test_a_row_without_a_date_ages_beside_one_that_has_one(site):
    ledger(site, ROW, ROW | {"since": days_ago(1)})
    site.project.commit()
    site.project.git("commit", "-q", "--amend", "--no-edit", f"--date={days_ago(100)}T12:00:00")
    assert codes(site.check(PAGE + PAGE)) == ["debt-expired"]


def test_outside_a_repository_the_ledger_needs_no_git(site, monkeypatch):
    ledger(site, ROW)
    monkeypatch.setenv("PATH", "")
    assert site.check(PAGE).verdict == "green"


@pytest.mark.parametrize(
    ("step", "expect"),
    [
        (block("A=flaky\ncurl $BASE/$A?a=1 # -> 200"), 200),
        (block("curl -i $BASE/flaky", "HTTP/1.1 201 Created"), 201),
        (block("curl -iL $BASE/flaky # -> 200", "HTTP/1.1 302 Found"), 200),
    ],
)
def test_a_row_names_the_path_as_sent_and_the_status_as_printed(site, step, expect):
    ledger(site, ROW | {"expect": expect})
    report = site.check(GOOD + step, transcript=True)
    assert [each["outcome"] for each in report.extra["recipes"]] == ["pass", "xfail"]
    assert report.verdict == "green"


def test_a_row_takes_a_step_that_got_no_answer_before_one_that_held(site):
    ledger(site, ROW, ROW)
    site.api.answers["GET /flaky"] = reply(200)
    page = block("curl $BASE/flaky # -> 200\ncurl $BASE/flaky -d $NOPE # -> 200")
    stale = [each.line for each in site.check(page).findings if each.code == "ledger-stale"]
    assert stale == [7]


@pytest.mark.parametrize(
    ("doc", "overrides"),
    [
        ("other.md", {"exclude": ["other.md"]}),
        ("other.md", {"shard": "2/2"}),
        ("gone.md", {"paths": ["page.md"]}),
    ],
)
def test_a_row_for_a_page_that_is_left_out_is_not_judged(site, doc, overrides):
    site.project.write("other.md", GOOD)
    ledger(site, ROW | {"doc": doc})
    assert site.check(GOOD, **overrides).verdict == "green"


def test_a_page_that_could_not_be_prepared_for_is_neither_judged_nor_baselined(site):
    site.check(PAGE, before_page="exit 1", baseline="GAP-1")
    assert "claims: []" in site.project.read("docs/claims.yaml")
    ledger(site, ROW)
    assert codes(site.check(before_page="exit 1")) == ["before-page-failed"]


@pytest.mark.parametrize(
    ("path", "expected"), [("/ok", ["no-answer", "blocked"]), ("/true", ["no-answer"])]
)
def test_a_baselined_step_that_is_not_answered_is_not_stale(site, path, expected):
    site.check(block("A=$(curl $BASE/ok | jq .ok)\ncurl $BASE/$A # -> 200"), baseline="GAP-1")
    site.api.answers[f"GET {path}"] = reply(99)
    assert codes(site.check(timeout="300ms")) == expected


def test_a_row_is_stale_once_its_step_lacks_something_else(site):
    site.check("```\ncurl $BASE/ok\ncurl $BASE/ok -d @$A\n```\n", all=True, baseline="GAP-1")
    assert codes(site.check(all=True, vars={"A": "a"})) == ["missing-file", "ledger-stale"]


def test_routes_that_cannot_be_listed_make_no_baseline_and_no_stale_row(site):
    paths = {"openapi": "3.1.0", "paths": {"/a": {"get": {}}}}
    site.api.answers["GET /openapi.json"] = reply(200, paths)
    routes = {"only": ["routes"], "openapi": "/openapi.json"}
    dead = routes | {"url": None, "serve": "exit 1"}
    site.check("`GET /a` and `GET /b`\n", baseline="GAP-1", **dead)
    assert site.check(baseline="GAP-1", **routes).verdict == "done"
    assert codes(site.check(**dead)) == ["routes-unknown"]


@pytest.mark.parametrize(
    ("kept", "target", "expected"),
    [
        ("[a](#gone)", {}, ["ledger-stale"]),
        ("`GET /b`", {"url": None, "serve": "exit 1"}, ["routes-unknown", "ledger-stale"]),
    ],
)
def test_only_a_routes_row_waits_for_the_routes(site, kept, target, expected):
    paths = {"openapi": "3.1.0", "paths": {"/a": {"get": {}}}}
    site.api.answers["GET /openapi.json"] = reply(200, paths)
    kinds = {"only": ["routes", "anchors"], "openapi": "/openapi.json"}
    site.check("`GET /a`\n`GET /b`\n[a](#gone)\n", baseline="GAP-1", **kinds)
    assert codes(site.check(f"`GET /a`\n{kept}\n", **kinds, **target)) == expected


@pytest.mark.parametrize("options", ["", 'skip="later"'])
def test_a_baselined_step_that_now_passes_or_is_skipped_is_stale(site, options):
    good, step = block("curl $BASE/ok # -> 200"), "curl $BASE/$A\ncurl $BASE/ok # -> 200"
    site.check(good + block(step), baseline="GAP-1")
    report = site.check(good + block(step, options=options), vars={"A": "ok"})
    assert codes(report) == ["ledger-stale"]


@pytest.mark.parametrize("item", [" ", "A\nB"])
def test_a_baseline_needs_an_item(site, item):
    assert codes(site.check(PAGE, baseline=item)) == ["bad-usage"]


@pytest.mark.parametrize(("rows", "top"), [([ROW], ""), ([], "ceiling: 0\n")])
def test_rows_or_a_ceiling_refuse_a_baseline(site, rows, top):
    ledger(site, *rows, top=top)
    assert codes(site.check(PAGE, baseline="GAP-1")) == ["bad-ledger"]


def test_a_baseline_keeps_the_files_comments_and_leaves_out_notes(site):
    site.project.write("docs/claims.yaml", "# Ask Sam.\nclaims: []\n")
    site.check(PAGE + block("curl $BASE/a", options="skip=slow"), baseline="GAP-1")
    assert site.project.read("docs/claims.yaml").startswith(
        "# Ask Sam.\nversion: 2\nceiling: 1\nclaims:\n  # at line 4 when it was recorded\n"
    )


def test_editing_the_first_command_on_a_line_makes_its_row_stale(site):
    page = GOOD + block("curl $BASE/a && ls # -> 200")
    site.check(page, baseline="GAP-1")
    assert codes(site.check(page.replace("/a", "/b"))) == ["status-mismatch", "ledger-stale"]


@pytest.mark.parametrize(
    ("top", "lowered"),
    [
        ("ceiling: 5 # not ceiling: 6\n", "ceiling: 1 # not ceiling: 6\n"),
        ("ceiling: # at most\n  5\n", "ceiling: # at most\n  1\n"),
        ("ceiling: 1\n", None),
        ("", None),
    ],
)
def test_an_update_and_nothing_else_lowers_the_ceiling(site, top, lowered):
    ledger(site, ROW, top=top)
    assert site.check(PAGE).verdict == "green"
    assert site.check(update=True).verdict == ("done" if lowered else "green")
    assert site.project.read("docs/claims.yaml").partition("claims:")[0] == (lowered or top)


def test_an_update_never_raises_the_ceiling(site):
    ledger(site, ROW, top="ceiling: 0\n")
    assert codes(site.check(PAGE, update=True)) == ["ceiling-exceeded"]
    assert site.project.read("docs/claims.yaml").startswith("ceiling: 0\n")


def test_an_update_leaves_a_baselined_step_alone(site):
    page = GOOD + block("curl $BASE/ok", '{"ok": 1}')
    site.check(page, baseline="GAP-1")
    assert (site.check(update=True).verdict, site.project.read("page.md")) == ("green", page)


def test_a_row_whose_block_is_now_skipped_is_stale(site):
    site.check(GOOD + block("curl $BASE/a # -> 200"), baseline="GAP-1")
    skipped = block("curl $BASE/a # -> 200", options="skip=slow")
    assert codes(site.check(GOOD + skipped)) == ["ledger-stale"]
