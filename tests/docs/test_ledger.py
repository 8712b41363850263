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
