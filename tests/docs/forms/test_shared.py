"""What every form shares: markers, variables, hosts, ids, matching, the ledger and `--update`."""

import json

import pytest

from tests.support.site import codes, reply

FORMS = ["httpie", "http", "url", "openapi"]
pytestmark = pytest.mark.parametrize("form", FORMS)


def example(form, url, shown, options=None):
    """A GET and its response. In a description, they stand in an operation's Markdown."""
    written = {
        "httpie": f"```sh\nhttp {url}\n```",
        "http": f"```http\nGET {url} HTTP/1.1\n```",
        "url": f"```\n{url}\n```",
        "openapi": f"```sh\nxh {url}\n```",
    }[form]
    marker = "" if options is None else f"<!-- doccheck {options} -->\n"
    return f"{marker}{written}\n\n```json\n{json.dumps(shown)}\n```\n\n"


def check(site, form, text, **overrides):
    if form != "openapi":
        return site.check(text, **{"all": True, "only": ["recipes"]} | overrides)
    indented = "".join(f"    {line}\n" for line in text.splitlines())
    site.project.write(
        "api.yaml", f"openapi: 3.1.0\npaths: {{}}\ninfo:\n  description: |\n{indented}"
    )
    return site.check(**{"all": True, "only": ["recipes"], "openapi": "api.yaml"} | overrides)


def page_of(form):
    return "api.yaml" if form == "openapi" else "page.md"


def test_a_true_example_is_green_and_counted_under_its_form(site, form):
    report = check(site, form, example(form, "http://localhost:8000/ok", {"ok": True}))
    assert (report.verdict, site.api.targets()) == ("green", ["GET /ok"])
    assert [step["form"] for step in report.extra["steps"]] == [form]


def test_a_key_that_never_comes_is_red_at_the_line_of_the_request(site, form):
    report = check(site, form, example(form, "http://localhost:8000/ok", {"fine": True}))
    [finding] = [each for each in report.findings if each.outcome == "fail"]
    assert (finding.code, finding.path) == ("body-mismatch", page_of(form))
    assert "/ok" in site.project.read(finding.path).split("\n")[finding.line - 1]


def test_a_marker_skips_an_example_or_sets_how_it_is_matched(site, form):
    site.api.answers["GET /n"] = reply(200, {"n": 1, "more": 2})
    skipped = example(form, "http://localhost/gone", {"n": 1}, 'skip="later"')
    assert check(site, form, skipped + example(form, "$BASE/n", {"n": 1}, "")).verdict == "green"
    assert site.api.targets() == ["GET /n"]
    assert codes(check(site, form, example(form, "$BASE/n", {"n": 1}, "match=exact"))) == [
        "body-mismatch"
    ]
    assert check(site, form, example(form, "$BASE/n", {"n": 7}, "match=shape")).verdict == "green"


def test_without_all_only_marked_examples_are_sent(site, form):
    text = example(form, "$BASE/gone", {"n": 1}) + example(form, "$BASE/ok", {"ok": True}, "")
    check(site, form, text, all=False)
    assert site.api.targets() == ([] if form == "openapi" else ["GET /ok"])


def test_forms_leaves_an_example_out(site, form):
    check(site, form, example(form, "$BASE/ok", {"ok": True}), forms=["curl"])
    assert site.api.targets() == []


def test_variables_and_placeholders_are_filled_in_or_the_example_is_not_sent(site, form):
    text = "```sh\nKIND=ok\n```\n\n" + example(form, "$BASE/$KIND?key=<key>", {"ok": True})
    assert codes(check(site, form, text)) == ["undefined-variable"]
    assert site.api.targets() == []
    assert check(site, form, text, vars={"key": "k1"}).verdict == "green"
    assert site.api.targets() == ["GET /ok?key=k1"]


def test_the_configured_headers_are_added(site, form):
    check(site, form, example(form, "$BASE/ok", {"ok": True}), headers=["X-Team: docs"])
    assert ("X-Team", "docs") in site.api.sent()[0].headers


def test_another_host_is_sent_nothing_until_it_is_named_as_ours(site, form):
    text = example(form, "https://api.acme.dev/ok", {"ok": True})
    assert (codes(check(site, form, text)), site.api.targets()) == (["foreign"], [])
    assert check(site, form, text, hosts=["api.acme.dev"]).verdict == "green"


def test_deny_holds(site, form):
    check(site, form, example(form, "$BASE/ok", {"ok": True}), deny=["GET /ok"])
    assert site.api.targets() == []


def test_an_id_from_an_earlier_response_is_carried(site, form):
    shown, live = "0b1f7c1e-52f4-4c6e-9a51-3f1d2a7be001", "9c2d6a40-1111-4c6e-9a51-3f1d2a7be777"
    site.api.answers["POST /notes"] = reply(201, {"id": live})
    site.api.answers[f"GET /notes/{live}"] = reply(200, {"id": live})
    create = f'```sh\ncurl -d a=1 $BASE/notes\n```\n\n```json\n{{"id": "{shown}"}}\n```\n\n'
    report = check(site, form, create + example(form, f"$BASE/notes/{shown}", {"id": shown}))
    assert (report.verdict, site.api.targets()[-1]) == ("green", f"GET /notes/{live}")


def test_a_baseline_excuses_a_failure_until_it_is_fixed(site, form):
    site.api.answers["GET /n"] = reply(200, {"count": 1})
    text = example(form, "$BASE/ok", {"ok": True}) + example(form, "$BASE/n", {"total": 1})
    assert check(site, form, text).verdict == "red"
    assert check(site, form, text, baseline="inherited").verdict == "done"
    assert check(site, form, text).verdict == "green"
    site.api.answers["GET /n"] = reply(200, {"total": 1})
    assert check(site, form, text).verdict == "red"


def test_update_rewrites_the_response_and_nothing_else(site, form):
    site.api.answers["GET /n"] = reply(200, {"name": "a", "size": 2})
    text = example(form, "$BASE/n", {"name": "a", "size": 1}, "")
    assert check(site, form, text).verdict == "red"
    before = site.project.read(page_of(form))
    assert check(site, form, text, update=True).verdict == "done"
    assert site.project.read(page_of(form)) == before.replace('"size": 1', '"size": 2')
