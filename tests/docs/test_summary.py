"""A run's counts, its closing line and its transcript."""

from tests.support.site import block, reply

GOOD = block("curl $BASE/ok # -> 200")


def test_each_step_is_counted_once_by_what_became_of_it(site):
    page = (
        GOOD
        + block("curl $BASE/ok", '{"ok": true}')
        + block("curl $BASE/ok", options="skip=slow")
        + "```sh\ncurl $BASE/ok\nSome text.\ncurl $BASE/$NOPE\ncurl -O https://acme.dev/a\n```\n"
    )
    report = site.check(page, all=True)
    kinds = "bodies_compared", "statuses_claimed", "only_2xx", "skipped", "foreign", "not_compared"
    assert [report.counts[kind] for kind in kinds] == [1] * 6
    assert report.summary == (
        "1 page; 6 steps: 1 with a body compared, 1 with a status claimed, 1 only held to 2xx,"
        " 1 skipped, 1 foreign, 1 not answered; 3 of 6 examples checked (6 curl);"
        " 1 output not compared"
    )


def test_the_closing_line_names_the_three_strengths_and_no_other_zero(site):
    assert site.check(GOOD).summary == (
        "1 page; 1 step: 0 with a body compared, 1 with a status claimed, 0 only held to 2xx;"
        " 1 of 1 example checked (1 curl)"
    )
    assert site.check("# A\n[a](#a)\n").summary == "1 page; 0 steps; 1 anchor"


def test_a_transcript_has_the_diff_and_nothing_for_a_step_that_was_not_sent(site):
    page = block("curl $BASE/ok", '{"ok": 1}') + block("curl $BASE/$NOPE # -> 200")
    report = site.check(page, transcript=True)
    drifted, unsent = report.extra["recipes"]
    assert [drifted["diff"]] == [
        each.text for each in report.findings[0].details if each.title == "diff"
    ]
    assert [unsent[key] for key in ("request", "response", "diff")] == [None] * 3


def test_a_transcript_masks_what_only_a_later_step_shows_to_be_a_secret(site):
    secret = "hunter2hunter2"
    site.api.answers["POST /n"] = reply(200, {"n": secret})
    page = block(
        f"curl $BASE/n -d n={secret} # -> 200\ncurl $BASE/ok -H 'Authorization: Bearer {secret}'"
    )
    first, _ = site.check(page, transcript=True).extra["recipes"]
    assert (first["request"][:7], first["response"][:3]) == ("POST /n", "200")
    assert secret not in repr(first)
