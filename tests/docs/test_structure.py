import pytest

from tests.support.site import block, codes, reply

GOOD = block("curl $BASE/ok # -> 200")


def test_a_true_page_is_green_and_counted(site):
    report = site.check(GOOD + block("curl $BASE/ok # -> 200 OK", '{"ok": true}'))
    assert (report.verdict, report.exit_code, report.findings) == ("green", 0, [])
    wanted = {"markers": 2, "steps": 2, "verdicts": 3, "requests": 2, "xfails": 0, "foreign": 0}
    assert wanted.items() <= report.counts.items()
    assert "1 with a body compared, 1 with a status claimed, 0 only held to 2xx" in report.summary


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("<!-- doccheck -->\n", "marker-without-block", 1),
        ("<!-- doccheck -->\nWords.\n\n```sh\ncurl $BASE/ok\n```\n", "marker-without-block", 1),
        ("<!-- doccheck -->\n" + GOOD, "marker-without-block", 1),
        ("<!-- doccheck -->\n```sh\ncurl $BASE/ok # -> 200\n", "unterminated-fence", 1),
        (block("curl $BASE/ok"), "no-verdict", 1),
        (block("python app.py"), "no-verdict", 1),
        (block("sleep 0"), "no-verdict", 1),
        (block("curl $BASE/ok", '{"ok": true}', "response=none"), "no-verdict", 1),
        (block("curl $BASE/ok # -> 200\n# -> 200"), "stray-claim", 4),
        (block("curl $BASE/ok # -> 200\necho hi # -> 200"), "stray-claim", 4),
        (block("anything # -> 200\ncurl $BASE/ok # -> 200"), "stray-claim", 3),
        (GOOD.replace("doccheck", "doc-check"), "bad-marker", 1),
        (block("curl $BASE/ok # -> 200", options="retyr=5s"), "bad-marker", 1),
        (block("curl $BASE/ok # -> 200", options="retry=soon"), "bad-marker", 1),
        (block("curl $BASE/ok # -> 200", options="match=loose"), "bad-marker", 1),
        (block("curl $BASE/ok # -> 200", options="stream=0"), "bad-marker", 1),
        (block("curl $BASE/ok # -> 200", options="skip"), "bad-marker", 1),
        (block("curl $BASE/ok # -> 200", options='skip="open'), "bad-marker", 1),
        (block("curl $BASE/ok # -> 200", options="match=exact match=shape"), "bad-marker", 1),
    ],
)
def test_what_cannot_be_checked_is_red(site, text, code, line):
    site.project.write("other.md", GOOD)
    report = site.check(text)
    assert [(each.code, each.path, each.line) for each in report.findings] == [
        (code, "page.md", line)
    ]
    assert report.exit_code == 1


@pytest.mark.parametrize(
    "claim", ["=> 200", "→ 200", "-> 20", "-> 2000", "-> 2xx", "gives -> 200", "-> 200 or 404"]
)
def test_a_claim_that_is_nearly_right_is_not_dropped(site, claim):
    assert "stray-claim" in codes(site.check(block(f"curl $BASE/ok # {claim}")))


@pytest.mark.parametrize(
    "marker",
    ["<!--doccheck-->", "<!--  DocCheck  -->", "<!-- doccheck ignore=a, b match=Exact -->"],
)
def test_markers_take_any_case_and_spacing(site, marker):
    assert site.check(f"{marker}\n\n```\ncurl $BASE/ok #->200\n```\n").verdict == "green"


def test_a_run_that_replays_nothing_is_not_green_whatever_else_held(site):
    report = site.check("# Top\n\n[top](#top)\n\n```sh\ncurl $BASE/ok # -> 200\n```\n")
    assert (codes(report), report.exit_code) == (["nothing-checked"], 3)
    assert "--all" in report.findings[-1].fix
    assert site.check(only=["anchors"]).verdict == "green"
    assert codes(site.check("Words.\n", only=["anchors"])) == ["nothing-checked"]


def test_skipped_blocks_are_counted_and_are_no_pass(site):
    skipped = block("ID=$(curl $BASE/gone)\nA=1", options='skip="needs a mail server"')
    report = site.check(skipped)
    assert (codes(report), report.counts["skipped"], site.api.sent()) == (
        ["nothing-checked"],
        1,
        [],
    )
    assert "needs a mail server" in report.findings[0].message
    assert site.check(skipped + GOOD).verdict == "green"
    assert (
        codes(site.check(skipped + block("curl $BASE/$ID # -> 200\ncurl $BASE/$A # -> 200")))
        == ["blocked"] * 2
    )


def test_a_run_goes_on_after_a_failure(site):
    report = site.check(
        block("curl $BASE/a # -> 200\ncurl $BASE/ok # -> 200\ncurl $BASE/ok \\\n  -s # -> 201")
    )
    assert [(each.line, each.message) for each in report.findings] == [
        (3, "claimed 200, observed 404"),
        (5, "claimed 201, observed 200"),
    ]


def test_red_outranks_unmeasured(site):
    report = site.check(block("ID=$(curl $BASE/a) # -> 200\ncurl $BASE/$ID # -> 200"))
    assert (codes(report), report.verdict) == (["status-mismatch", "blocked"], "red")


def test_recipes_with_no_target_are_refused_but_other_claims_need_none(site):
    report = site.check(GOOD, url=None)
    assert (codes(report), report.exit_code) == (["no-target"], 2)
    assert site.check("# A\n[a](#a)\n" + GOOD, url=None, only=["anchors"]).verdict == "green"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_page_that_cannot_be_decoded_is_refused_before_anything_is_sent(site, encoding):
    site.project.write("a.md", GOOD)
    report = site.check(f"Café\n\n{GOOD}".encode(encoding))
    assert (codes(report), report.exit_code, site.api.sent()) == (["unreadable-file"], 2, [])


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.rstrip(),
        lambda text: "".join(f"> {line}\n" for line in text.splitlines()),
    ],
)
def test_a_page_as_people_save_it_gives_the_same_findings(site, saved):
    page = block("curl $BASE/ok # -> 200", '{"ok": true}') + block("curl $BASE/ok", '{"ok": 1}')
    report = site.check(saved(page).encode())
    assert [(each.code, each.line) for each in report.findings] == [("body-mismatch", 12)]


def test_options_by_glob_need_no_edit_to_the_page(site):
    site.api.answers["GET /n"] = reply(200, {"n": 2})
    page = block("curl $BASE/n", '{"n": 1}')
    assert site.check(page, pages=[{"glob": "other.md", "ignore": ["n"]}]).verdict == "red"
    assert site.check(page, pages=[{"glob": "*.md", "ignore": ["n"]}]).verdict == "green"


@pytest.mark.parametrize("unmarked", [True, False])
@pytest.mark.parametrize("rest", [GOOD, "<!-- doccheck -->\n"])
def test_a_marker_that_an_open_fence_takes_in_is_red(site, rest, unmarked):
    report = site.check(f"{GOOD}```python\nprint(1)\n\n{rest}", all=unmarked)
    assert [(each.code, each.line) for each in report.findings] == [("unterminated-fence", 6)]


def test_a_marker_that_a_page_only_shows_is_text(site):
    assert (
        site.check(f"{GOOD}````md\n{GOOD}````\n\n```html\n<!-- doccheck -->\n```\n").findings == []
    )


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("```sh\ncurl $BASE/gone # -> 200\n```\n", "unmarked-claim"),
        (block('A=1\n# curl $BASE/gone\n{"a": 1}'), "unread-example"),
        (block("$ A=$(curl $BASE/ok) # -> 200\n$ echo $A\nwrong"), "response-not-compared"),
        (block("A=$(curl $BASE/ok | jq -r .renamed) # -> 200"), "empty-output"),
        (block("curl $BASE/ok | grep renamed # -> 200"), "empty-output"),
    ],
)
def test_what_goes_unchecked_gets_a_note(site, text, code):
    assert [(each.code, each.outcome) for each in site.check(GOOD + text).findings] == [
        (code, "note")
    ]


def test_a_setup_page_does_not_stand_in_for_the_pages_asked_for(site):
    site.project.write("login.md", GOOD)
    assert codes(site.check("Words.", paths=["page.md"], setup=["login.md"])) == ["nothing-checked"]


def test_a_near_miss_is_found_on_a_page_with_nothing_else(site):
    assert codes(site.check("<!-- dcocheck -->\n")) == ["bad-marker"]


def test_a_glob_that_matches_no_page_gets_a_note(site):
    site.project.write("other.md", "Words.")
    entries = [{"glob": "other.md"}, {"glob": ["pgae.md"]}]
    [note] = site.check(GOOD, paths=["page.md"], pages=entries).findings
    assert (note.code, "pgae.md" in note.message) == ("idle-glob", True)


def test_options_that_cannot_be_read_are_red(site):
    assert codes(site.check(block("curl $BASE/ok # -> 200", options='"slow"'))) == ["bad-marker"]


@pytest.mark.parametrize(
    ("overrides", "options"),
    [
        ({"match": "shape", "pages": [{"glob": "*.md", "ignore": ["c"]}]}, ""),
        ({"unordered": ["a"]}, "unordered=b"),
        ({"unordered": True}, "unordered=b"),
        ({"unordered": False}, "unordered=a,b"),
        ({}, "match=SHAPE"),
    ],
)
def test_options_add_to_those_of_the_config(site, overrides, options):
    site.api.answers["GET /n"] = reply(200, {"a": [2, 1], "b": [2, 1]})
    page = block("curl $BASE/n", '{"a": [1, 2], "b": [1, 2]}', options)
    assert site.check(page, **overrides).verdict == "green"


def test_a_skipped_block_need_claim_nothing(site):
    assert site.check(GOOD + block("curl $BASE/ok", options="skip=slow")).verdict == "green"


@pytest.mark.parametrize("start", ["<!-- doccheck -->\n```sh\nA=1", "```sh\nA=1"])
def test_a_shell_block_that_takes_in_the_next_marker_is_red(site, start):
    swallowed = "<!-- doccheck -->\n```sh\nB=1\n```\n\n"
    assert codes(site.check(f"{start}\n\n{swallowed}{GOOD}", all=True)) == ["unterminated-fence"]


@pytest.mark.parametrize(
    "text",
    [
        "```python\nprint(1)\n",
        "```md\ncurl $BASE/ok # -> 200\n```\n",
        "```text\n.. doccheck\n\ncurl $BASE/ok # -> 200\n```\n",
        "```sh\nmytool --like-curl /ok # -> 200\n```\n",
    ],
)
def test_a_block_that_was_not_meant_to_be_checked_gets_no_finding(site, text):
    assert site.check(GOOD + text).findings == []
