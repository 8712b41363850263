"""Every example is counted, and one that is not replayed is named."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.site import block, codes
from truegreen.docs.model import RecipeOptions
from truegreen.docs.read.page_recipes import ReadRules, recipes_in
from truegreen.markup.blocks import CodeBlock

URL = "http://localhost:8000/gone"
UNREAD = ["unread-example"]


def fence(text, info="sh"):
    return f"```{info}\n{text}\n```\n\n"


GOOD = (
    fence("curl localhost:8000/ok") + "## The next section, whose heading is too long for a tab\n\n"
)
FORMS = (
    GOOD
    + fence("http :8000/ok")
    + "## The same request as raw HTTP, in a section of its own\n\n"
    + fence("GET /ok HTTP/1.1", "http")
    + fence("wget -qO- http://localhost:8000/ok")
    + fence("requests.get(URL)", "python")
    + fence("print(1)", "python")
)
ONE_OF_EACH = {"curl": 1, "httpie": 1, "http": 1, "wget": 1, "code": 1}


def test_examples_are_counted_by_form_and_those_never_replayed_do_not_block(site):
    report = site.check(FORMS, all=True)
    assert (report.verdict, report.counts["examples"]) == ("green", ONE_OF_EACH)
    assert "3 of 5 examples checked (1 curl, 1 httpie, 1 http, 1 wget, 1 code)" in report.summary


def test_a_list_counts_them_too(site):
    report = site.list(FORMS, all=True)
    assert report.counts["examples"] == ONE_OF_EACH
    assert [step["form"] for step in report.extra["steps"]] == ["curl", "httpie", "http"]


def test_unmarked_examples_are_counted_without_all(site):
    report = site.check(FORMS + block("curl $BASE/ok # -> 200"))
    assert (codes(report), site.api.targets()) == ([], ["GET /ok"])
    assert "1 of 6 examples checked" in report.summary


def test_jobs_add_up_their_examples(site):
    site.project.write("other.md", GOOD)
    assert site.check(GOOD, all=True, jobs=2).counts["examples"] == {"curl": 2}


def test_forms_leaves_the_others_out_and_counts_them(site):
    left_out = block("http DELETE :8000/gone", '{"a": 1}')
    report = site.check(FORMS + left_out, all=True, forms=["curl"])
    assert (codes(report), site.api.targets()) == ([], ["GET /ok"])
    assert report.counts["examples"] == ONE_OF_EACH | {"httpie": 2}


def test_a_curl_tab_is_sent_when_the_tab_before_it_is_left_out(site):
    site.check(fence("http :8000/ok") + GOOD, all=True, forms=["curl"])
    assert site.api.targets() == ["GET /ok"]


@pytest.mark.parametrize(
    "text",
    [
        fence(f"$> curl {URL}"),
        fence(f"~ curl {URL}"),
        fence(f"~# curl {URL}"),
        fence(f"bash: curl {URL}"),
        fence(f'# curl {URL}\n{{"a": 1}}'),
        fence(f"# curl \\\n  {URL}"),
        f"`curl {URL}`\n",
    ],
)
def test_a_command_after_any_prompt_is_sent(site, text):
    site.check(GOOD + text, all=True)
    assert site.api.targets() == ["GET /ok", "GET /gone"]


@pytest.mark.parametrize(
    "text",
    [
        fence(f"# curl -X DELETE {URL}", "console"),
        fence(f"# curl -X DELETE \\\n#   {URL}"),
        fence(f"C:\\Users\\me> curl {URL}"),
        fence(f"* curl {URL}", "text"),
        f"Then run `curl -X DELETE {URL}` once.\n",
        f"Then:\ncurl -X DELETE {URL}\n",
    ],
)
def test_what_looks_like_a_request_and_is_not_sent_is_unmeasured(site, text):
    report = site.check(GOOD + text, all=True)
    assert (codes(report), report.verdict, site.api.targets()) == (
        UNREAD,
        "unmeasured",
        ["GET /ok"],
    )
    assert report.counts["examples"] == {"curl": 2}
    assert site.list(all=True).extra["steps"][-1]["state"] == "unread"


@pytest.mark.parametrize("text", [fence(f"# curl {URL}"), f"Then run `curl {URL}` once.\n"])
def test_skip_settles_an_unread_example(site, text):
    assert site.check(GOOD + "<!-- doccheck skip=no -->\n" + text, all=True).verdict == "green"


def test_a_marked_block_hides_no_command_either(site):
    assert codes(site.check(block("$ curl $BASE/ok # -> 200\n# curl $BASE/gone"))) == UNREAD


def test_a_marker_replays_the_command_in_a_sentence(site):
    report = site.check(f"<!-- doccheck -->\nRun `curl {URL} # -> 404` first.\n")
    assert (report.verdict, site.api.targets()) == ("green", ["GET /gone"])


def test_an_invisible_character_before_the_program_is_red(site):
    assert codes(site.check(GOOD + fence(f"\u200bcurl {URL}"), all=True)) == ["broken-command"]


@pytest.mark.parametrize(
    "text",
    [
        fence(f"# curl {URL}\ncurl localhost:8000/ok"),
        fence(f"echo 'try curl {URL}'"),
        fence(f"RUN curl {URL}", "dockerfile"),
    ],
)
def test_a_request_that_the_reader_does_not_run_is_a_note(site, text):
    report = site.check(GOOD + text, all=True)
    assert (report.verdict, codes(report, "note")) == ("green", UNREAD)


@pytest.mark.parametrize(
    "text",
    [fence("apt install -y curl jq"), fence("http {\n}", "nginx"), "Use `curl -v` to see more.\n"],
)
def test_a_mention_of_a_program_is_no_example(site, text):
    report = site.check(GOOD + text, all=True)
    assert (report.findings, report.counts["examples"]) == ([], {"curl": 1})


def test_an_include_that_cannot_be_followed_is_unmeasured(site):
    page = GOOD + '--8<-- "gone.md"\n'
    assert codes(site.check(page, all=True)) == UNREAD
    assert site.check(block("curl $BASE/ok # -> 200") + page).verdict == "green"


def test_an_included_file_that_is_skipped_is_not_sent_from_its_page(site):
    site.project.write("part.md", fence(f"curl -X DELETE {URL}"))
    pages = [{"glob": "part.md", "skip": "it deletes"}]
    report = site.check(GOOD + '--8<-- "part.md"\n', all=True, pages=pages)
    assert (report.verdict, site.api.targets()) == ("green", ["GET /ok"])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_page_in_another_format_is_unmeasured_if_it_shows_requests(site, end):
    site.project.write("words.adoc", "Install curl first.\n")
    site.project.write("api.adoc", f"= API\n\n----\ncurl {URL}\n----\n".replace("\n", end))
    [finding] = site.check(GOOD, all=True).findings
    assert (finding.code, finding.outcome, finding.place) == (UNREAD[0], "unmeasured", "api.adoc:4")
    assert site.check(all=True, exclude=["**/*.adoc"]).verdict == "green"
    assert site.check(all=True, paths=["page.md"]).verdict == "green"


_STARTS = ["", "$ ", "# ", "> ", "~ ", "x> ", "echo ", "a | ", "A=$(", "'", "1. ", "{", "if ", "\t"]
_LINES = st.tuples(st.sampled_from(_STARTS), st.sampled_from(["", " \\", "'", ")", " &&"]))


@given(st.lists(_LINES, min_size=1, max_size=6), st.sampled_from(["sh", "", "yaml"]))
def test_each_line_with_a_command_is_in_a_step_or_a_response_or_has_a_finding(lines, language):
    text = "".join(f"{start}curl {URL}{end}\n" for start, end in lines)
    [recipe] = recipes_in(
        [CodeBlock(1, text, language)], ReadRules(RecipeOptions(), runs_unmarked=True)
    )
    spans = [(step.line, step.source) for step in recipe.steps]
    spans += [(x.line, x.body) for step in recipe.steps if (x := step.expected.shown)]
    known = {line + n for line, source in spans for n in range(source.count("\n") + 1)}
    assert known | {each.line for each in recipe.findings} >= set(range(1, len(lines) + 1))
