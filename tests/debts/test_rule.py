import datetime as dt
import time

import pytest

from truegreen.core.config import Config
from truegreen.core.findings import Refusal
from truegreen.debts.board import board_items
from truegreen.debts.rule import Ceiling, Debt, judge_debts, today


def days_ago(days):
    return (today() - dt.timedelta(days)).isoformat()


def judge(project, *debts, ceiling=None, needs_tracker=False, **settings):
    config = Config(project.root, {"debts": settings})
    return judge_debts(config, debts, ceiling, needs_tracker=needs_tracker)


def codes(tally):
    return [(each.code, each.outcome) for each in tally.findings]


def debt(item="GAP-1", age=1):
    return Debt(item, days_ago(age), "ledger", 3)


def test_a_debt_lives_for_exactly_its_age_cap(project):
    last_day = judge(project, debt(age=90))
    assert (last_day.findings, last_day.held) == ([], 0)
    assert last_day.extra["debts"] == [
        {"id": "GAP-1", "path": "ledger", "since": days_ago(90), "days_left": 0}
    ]
    (expired,) = judge(project, debt(age=91)).findings
    assert (expired.code, expired.outcome, expired.place) == ("debt-expired", "fail", "ledger:3")
    assert codes(judge(project, debt(age=8), max_age_days=7)) == [("debt-expired", "fail")]


@pytest.mark.parametrize("since", [None, "", "soon", "01/02/2026", "2026-02-30", days_ago(-2)])
def test_an_unreadable_or_future_date_is_expired(project, since):
    assert codes(judge(project, Debt("A", since, "ledger"))) == [("debt-expired", "fail")]


def test_a_commit_timestamp_is_a_date_in_utc(project):
    tally = judge(project, Debt("A", f"{days_ago(1)}T01:00:00+09:00", "ledger"))
    assert tally.extra["debts"][0]["days_left"] == 88


def test_the_ceiling_is_inclusive_and_only_goes_down(project):
    ceiling = Ceiling(1, "ceiling.json")
    assert codes(judge(project, debt(), ceiling=ceiling)) == []
    assert codes(judge(project, debt(), debt(), ceiling=ceiling)) == [("ceiling-exceeded", "fail")]
    assert (ceiling.lowered(0), ceiling.lowered(5)) == (0, 1)


def test_a_needed_tracker_that_is_absent_is_unmeasured(project):
    assert codes(judge(project, debt(), needs_tracker=True)) == [("no-tracker", "unmeasured")]
    assert codes(judge(project, needs_tracker=True)) == []
    assert codes(judge(project, debt(), board="gone.md")) == [("tracker-unreachable", "unmeasured")]


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.encode("utf-8-sig")])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_an_open_board_item_tracks_a_debt(project, encode, newline):
    project.write("BOARD.md", encode(f"- [ ] GAP-10 open {newline}- [X] GAP-2 done{newline}"))
    tally = judge(project, debt("gap-10"), debt("GAP-2"), debt("GAP-1"), board="BOARD.md")
    assert [each.message for each in tally.findings] == [
        "the tracking item GAP-2 is closed on BOARD.md",
        "the tracking item GAP-1 is not on BOARD.md",
    ]
    assert set(codes(tally)) == {("debt-closed", "fail")}


def test_a_board_is_read_as_markdown():
    board = """
- [ ] **A-1**: bold
  - [ ] [B_2](b.md) nested, see C-3
*\xa0[ ]\xa0#4 numbered
- [ ] `E.5`.
- [ ] twice
- [x] twice
- [ ] twice
- [ ] parent
  - child
- plain

<!--
- [ ] commented
-->

```
- [ ] fenced
```
"""
    opened = dict.fromkeys(["a-1", "b_2", "4", "e.5", "parent"], False)
    assert board_items(board) == opened | {"twice": True}


@pytest.mark.parametrize(
    "settings", [{"board": "B.md", "github": "a/b"}, {"github": "a/.."}, {"max_age_days": -1}]
)
def test_contradictory_settings_are_refused(project, settings):
    with pytest.raises(Refusal, match="debts"):
        judge(project, **settings)


@pytest.mark.parametrize("zone", ["EAST-14", "WEST+12"])
def test_a_plain_date_is_the_same_day_in_any_time_zone(project, monkeypatch, zone):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        tally = judge(project, debt(age=90))
    time.tzset()
    assert (tally.findings, tally.extra["debts"][0]["days_left"]) == ([], 0)
