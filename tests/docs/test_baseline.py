"""A baseline row excuses the differences that it lists, and no others."""

import itertools
import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.support.site import block, codes, reply
from truegreen.api import check_docs, load_config
from truegreen.core.config import Config
from truegreen.docs.ledger.file_format import Row, field_lines, read_ledger

# Its ledger was written by release 0.1.0.
RELEASED = Path(__file__).with_name("data") / "release-0.1.0"
STATS = {"books": 120, "shelves": 4, "open": True}


def example(command, shown=None):
    response = f"```json\n{json.dumps(shown)}\n```\n\n" if shown else ""
    return f"```sh\n{command}\n```\n\n{response}"


GOOD = example("curl $BASE/ok")


def ledger_of(project):
    return yaml.safe_load(project.read("docs/claims.yaml"))


@pytest.fixture
def stats(site):
    """Checks a page whose sample differs in `books`, with a baseline, against another answer."""
    site.api.answers["GET /stats"] = reply(200, STATS | {"books": 3})
    site.check(GOOD + example("curl $BASE/stats?all=1", STATS), all=True, baseline="GAP-1")

    def check(body, status=200):
        site.api.answers["GET /stats"] = reply(status, body)
        return site.check(all=True)

    return check


def test_a_row_can_be_read(site, stats):
    [row] = ledger_of(site.project)["claims"]
    assert (row["request"], row["code"]) == ("GET /stats?all=1", "sample-differs")
    assert row["may_differ"] == ["$.books: value"]


@pytest.mark.parametrize(
    ("body", "status", "verdict", "message"),
    [
        (STATS | {"books": 9}, 200, "green", "$.books is shown as 120"),
        (STATS | {"books": 9, "shelves": 5}, 200, "unmeasured", "$.shelves is shown as 4"),
        (STATS | {"books": 9, "open": False}, 200, "red", "$.open is shown as true"),
        (STATS | {"books": "9"}, 200, "red", "$.books is shown as 120"),
        ({"volumes": 9, "shelves": 4, "open": True}, 200, "red", "$.books is shown, but not"),
        ({"books": 9, "racks": 4, "open": True}, 200, "red", "$.shelves is shown, but not"),
        ({"error": "oops"}, 500, "red", "no status is claimed"),
    ],
)
def test_any_other_difference_is_judged_as_usual(stats, body, status, verdict, message):
    report = stats(body, status)
    [finding] = report.findings
    assert (report.verdict, finding.message[: len(message)]) == (verdict, message)
    assert report.extra["steps"][1]["state"] == finding.outcome


def test_a_sample_that_matches_by_luck_is_green_with_a_note(stats):
    report = stats(STATS)
    assert (report.verdict, codes(report, "note")) == ("green", ["ledger-stale"])


def test_a_red_difference_that_is_mended_has_to_leave_its_row(site):
    site.api.answers["GET /stats"] = reply(200, STATS | {"books": 3, "open": False})
    site.check(GOOD + example("curl $BASE/stats", STATS), all=True, baseline="GAP-1")
    site.api.answers["GET /stats"] = reply(200, STATS | {"books": 3})
    [stale] = [each for each in site.check(all=True).findings if each.blocks_green]
    assert (stale.code, stale.fix) == ("ledger-stale", "delete that from the row")
    assert "$.open: value (red)" in stale.message


def test_missing_data_does_not_excuse_a_missing_route_and_is_stale_once_it_is_there(site):
    site.api.answers["GET /books/7"] = reply(404, {"error": "book 7 not found"})
    site.check(GOOD + example("curl $BASE/books/7"), all=True, baseline="GAP-1")
    assert site.check(all=True).verdict == "green"
    del site.api.answers["GET /books/7"]
    assert codes(site.check(all=True), "fail") == ["unexpected-status"]
    site.api.answers["GET /books/7"] = reply(200, {})
    assert codes(site.check(all=True), "fail") == ["ledger-stale"]


def test_a_status_after_an_unsettled_write_may_come_and_go(site):
    site.api.answers["POST /books"] = reply(202, {})
    site.api.answers["GET /books/7"] = [reply(404, {"error": "no book 7"}), reply(200, {})]
    page = example("curl $BASE/books -d id=7\ncurl $BASE/books/7")
    site.check(page, all=True, baseline="GAP-1")
    assert site.check(all=True).verdict == "green"


def test_each_of_two_equal_steps_has_its_own_row(site):
    answers = [reply(200, STATS), reply(200, STATS | {"open": False})]
    site.api.answers["GET /stats"] = answers.copy()
    site.check(example("curl $BASE/stats", STATS) * 2, all=True, baseline="GAP-1")
    site.api.answers["GET /stats"] = answers.copy()
    assert site.check(all=True).verdict == "green"
    site.api.answers["GET /stats"] = answers[::-1]
    assert codes(site.check(all=True)) == ["body-mismatch", "ledger-stale"]


def test_a_row_holds_no_live_value(site):
    site.api.answers["GET /ok"] = reply(200, {"next": "q7Zk29xLm4"})
    page = block("A=$(curl $BASE/ok | jq -r .next)\ncurl $BASE/reset/$A?a=$A # -> 200")
    site.check(page, baseline="GAP-1")
    assert ledger_of(site.project)["claims"][0]["request"] == "GET /reset/*"


def test_what_is_included_is_excused_in_any_shard_and_judged_in_a_whole_run(site):
    gone, selected = example("curl $BASE/gone"), {"all": True, "paths": ["a.md", "b.md"]}
    site.project.write("part.md", gone + block("curl $BASE/ok", options="bad"))
    for page in selected["paths"]:
        site.project.write(page, f'{GOOD}Words.\n\n--8<-- "part.md"\n')
    site.check(baseline="GAP-1", **selected)
    assert [row["doc"] for row in ledger_of(site.project)["claims"]] == ["a.md", "b.md", "part.md"]
    assert site.check(shard="2/2", **selected).verdict == site.check(**selected).verdict == "green"
    site.project.write("part.md", gone)
    assert codes(site.check(**selected)) == ["ledger-stale"]


# `took` matches the page in every other start, and on /lucky only until `late` exists.
TIMED = """
import json, pathlib
starts = pathlib.Path("starts")

def app(environ, start_response, seen=[]):
    if not seen:
        seen.append(len(starts.read_text()))
        starts.write_text("x" * (seen[0] + 1))
    took = {"/timed": seen[0] % 2, "/lucky": 5 * pathlib.Path("late").exists()}
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"took": took.get(environ["PATH_INFO"], 0)}).encode()]
"""


def test_what_varies_between_restarts_is_green_on_every_rerun(site):
    site.project.write("timed.py", TIMED)
    site.project.write("starts", "")
    page = GOOD + "".join(example(f"curl $BASE/{path}", {"took": 0}) for path in ("timed", "lucky"))
    target = {"url": None, "app": "timed:app", "all": True}
    site.check(page, baseline="GAP-1", **target)
    written = ledger_of(site.project)
    assert (written["varies"], len(written["claims"])) == (["took"], 1)
    site.project.write("late", "")
    assert [site.check(**target).verdict for _ in range(2)] == ["green"] * 2


# A job is done in time in every other start. With `late`, another is not; `renamed` is drift.
RACING = """
import json, pathlib
starts = pathlib.Path("starts")

def app(environ, start_response, seen=[]):
    if not seen:
        seen.append(len(starts.read_text()))
        starts.write_text("x" * (seen[0] + 1))
    path, exists = environ["PATH_INFO"], lambda name: pathlib.Path(name).exists()
    is_late = seen[0] % 2 and exists("races") if path == "/a" else exists("late")
    start_response("202 X" if path == "/jobs" else "200 X", [("Content-Type", "application/json")])
    return [json.dumps({"sum" if exists("renamed") else path[1:]: int(not is_late)}).encode()]
"""


@pytest.mark.parametrize(("races", "verdict"), [(True, "green"), (False, "unmeasured")])
def test_only_a_race_that_was_seen_excuses_data_after_a_202(site, races, verdict):
    site.project.write("racing.py", RACING)
    for name in ["starts", "races"][: 1 + races]:
        site.project.write(name, "")
    reads = "".join(example(f"curl $BASE/{path}", {path: 1}) for path in "ab")
    target = {"url": None, "app": "racing:app", "all": True}
    site.check(example("curl $BASE/jobs -d a") + reads, baseline="GAP-1", **target)
    site.project.write("late", "")
    assert site.check(**target).verdict == verdict
    assert site.check(settle="true", **target).verdict == "unmeasured"
    site.project.write("renamed", "")
    assert codes(site.check(**target)) == ["body-mismatch"] * 2


def test_a_record_that_a_race_kept_from_the_baseline_may_have_any_value_but_not_other_keys(site):
    site.api.answers["POST /jobs"] = reply(202)
    site.api.answers["GET /a/1"] = reply(404, {"error": "item 1 not found"})
    page = example("curl $BASE/jobs -d a") + example("curl $BASE/a/1?q=ab", {"q": "a"})
    site.check(page, all=True, baseline="GAP-1")
    site.api.answers["GET /a/1"] = reply(200, {"q": "ab"})
    assert site.check(all=True).verdict == "red"
    site.project.write("docs/claims.yaml", site.project.read("docs/claims.yaml") + "races: true\n")
    assert site.check(all=True).verdict == "green"
    site.api.answers["GET /a/1"] = reply(200, {"query": "ab"})
    assert site.check(all=True).verdict == "red"


def test_an_unreadable_response_keeps_its_row_whether_or_not_its_record_is_there(site):
    page = example("curl $BASE/a/1") + '```json\n{"a": 1 "b": 2}\n```\n'
    site.api.answers["GET /a/1"] = reply(404, {"error": "item 1 not found"})
    site.check(page + example("curl $BASE/ok"), all=True, baseline="GAP-1")
    assert "body: unreadable-response (red)" in site.project.read("docs/claims.yaml")
    site.api.answers["GET /a/1"] = reply(200, {"a": 1, "b": 2})
    findings = site.check(all=True).findings
    assert [each.outcome for each in findings if each.code == "unreadable-response"] == ["xfail"]


def test_a_row_for_an_unreadable_response_does_not_excuse_a_key_that_goes(site):
    page = example("curl $BASE/ok") + '```json\n{"ok": true "n": 2}\n```\n'
    site.check(page + example("curl $BASE/ok"), all=True, baseline="GAP-1")
    assert site.check(all=True).verdict == "green"
    site.api.answers["GET /ok"] = reply(200, {"fine": True})
    [finding] = [each for each in site.check(all=True).findings if each.blocks_green]
    assert finding.message == "$..ok is shown, but not in the response"


def test_varies_never_excuses_what_is_red(site):
    site.project.write("docs/claims.yaml", "version: 2\nvaries: [ok]\n")
    assert codes(site.check(example("curl $BASE/ok", {"ok": False}), all=True)) == ["body-mismatch"]


def test_a_target_at_a_url_gets_each_write_once(site):
    site.check(example("curl $BASE/books -d a=1"), all=True, baseline="GAP-1")
    assert site.api.targets() == ["POST /books"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version: 3\nlater: 1\n", "upgrade"),
        ("varies: took\n", "list"),
        ("claims:\n- {id: A, doc: a.md, board: pending, code: a, differences: [a]}", "`step`"),
        ("claims:\n- id: A\n  may_differ:\n  - $.a: value\n", "quotes"),
    ],
)
def test_a_malformed_ledger_is_refused(site, text, cause):
    site.project.write("docs/claims.yaml", text)
    [finding] = site.check(GOOD).findings
    assert (finding.code, cause in finding.message) == ("bad-ledger", True)


@given(st.text(min_size=1).filter(lambda text: text == text.strip()))
def test_any_text_in_a_row_reads_back(tmp_path, text):
    row = Row(2, text, "a.md", "pending", request=text, code="c", differences=(text,), step="f1")
    (tmp_path / "l.yaml").write_bytes(("claims:\n- " + "\n  ".join(field_lines(row))).encode())
    assert read_ledger(Config(tmp_path), "l.yaml").rows == [row]


@pytest.fixture
def released(project):
    shutil.copytree(RELEASED, project.root, dirs_exist_ok=True)
    # The rows keep the date on which they were written, and must not expire.
    project.write(
        "truegreen.toml", project.read("truegreen.toml") + "[debts]\nmax_age_days = 99999\n"
    )
    return lambda **options: check_docs(load_config(project.root), **options)


def test_rows_of_the_last_release_excuse_their_steps_under_new_codes(project, released):
    report, rows = released(), ledger_of(project)["claims"]
    assert (report.verdict, report.counts["xfails"]) == ("green", len(rows))
    assert {"sample-differs", "needs-data", "needs-login"} <= set(codes(report, "xfail"))


def test_a_row_of_the_last_release_does_not_excuse_another_status(project, released):
    project.write("answers.json", project.read("answers.json").replace("401", "500"))
    assert codes(released()) == ["unexpected-status", "ledger-stale"]


@pytest.mark.parametrize(
    ("bom", "newline"), list(itertools.product(["", "\ufeff"], ["\n", "\r\n"]))
)
def test_an_update_rewrites_them_and_keeps_ids_dates_and_comments(project, released, bom, newline):
    old = project.read("docs/claims.yaml").replace("body-mismatch", "body-mismatch # Ask Sam.")
    old = re.sub(r"since: .*", "since: 2026-01-05", old)
    project.write("docs/claims.yaml", (bom + old).replace("\n", newline).encode())
    page = project.read("docs/api.md")
    assert released(update=True).verdict == "done"
    new, rows = project.read("docs/claims.yaml"), ledger_of(project)["claims"]
    assert re.findall("#.*", new.replace(newline, "\n"))[:1] == re.findall("#.*", old)[:1]
    assert (new.count("# Ask Sam."), new.count("since: 2026-01-05")) == (2, len(rows))
    assert (new.startswith(bom), new.count(newline)) == (True, new.count("\n"))
    assert [row["code"] for row in rows if "command" in row] == ["broken-anchor"]
    assert (ledger_of(project)["version"], project.read("docs/api.md")) == (2, page)
    assert (released(update=True).verdict, project.read("docs/claims.yaml")) == ("green", new)
    project.write("answers.json", project.read("answers.json").replace('"open"', '"isOpen"'))
    assert codes(released(), "fail") == ["body-mismatch"]


def test_an_old_row_is_red_once_its_status_is_mended(project, released):
    project.write("answers.json", project.read("answers.json").replace("410", "200"))
    assert codes(released()) == ["ledger-stale"]


def test_an_update_drops_an_old_row_whose_step_holds_now(project, released):
    rows = len(ledger_of(project)["claims"])
    project.write(
        "answers.json", project.read("answers.json").replace('"books": 0', '"books": 120')
    )
    report = released()
    assert (report.verdict, codes(report, "note")) == ("green", ["ledger-stale"])
    assert released(update=True).verdict == "done"
    assert (len(ledger_of(project)["claims"]), ledger_of(project)["ceiling"]) == (rows - 1,) * 2
    assert project.read("docs/claims.yaml").count("when it was recorded") == rows - 1


def test_a_row_also_excuses_a_list_that_only_changes_its_order(site):
    site.api.answers["GET /a"] = reply(200, {"n": 2, "kinds": ["a", "b"]})
    page = GOOD + example("curl $BASE/a", {"n": 1, "kinds": ["a", "b"]})
    site.check(page, all=True, baseline="GAP-1")
    for kinds, verdict in ((["b", "a"], "green"), (["b", "c"], "unmeasured")):
        site.api.answers["GET /a"] = reply(200, {"n": 2, "kinds": kinds})
        assert site.check(all=True).verdict == verdict
