"""A large site's recipes are read on several cores, and remembered."""

import pytest

from tests.support.site import block, codes, reply

PROSE = "Words about the API.\n\n" * 6000
ODD = [
    block("curl $BASE/ok # -> 201"),
    block("curl $BASE/ok", '{"ok": false, ...}'),
    block("curl $BASE/ok", '{"ok": '),
    block("curl $BASE/ok?a=1&b=2 # -> 200"),
    block('curl "$BASE/${A:-ok}/$1" # -> 200'),
    block("for a in 1; do curl $BASE/ok; done # -> 200"),
    block("A=$(curl $BASE/ok | jq .ok)\ncurl $BASE/$A # -> 404"),
    block("curl $BASE/ok", options="nonsense"),
]


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/truegreen"


def test_a_large_site_has_the_findings_of_a_small_one_on_each_run(site, cache):
    for number, text in enumerate(ODD):
        site.project.write(f"{number}.md", text)
    small = site.check(only=["recipes"])
    assert len(codes(small)) == len(ODD) - 1
    assert not cache.exists()
    for _ in range(2):
        large = site.check(PROSE * 2, only=["recipes"])
        assert (large.findings, large.counts) == (small.findings, small.counts)
    assert cache.stat().st_mode & 0o077 == 0


def test_an_edit_is_seen(site):
    assert codes(site.check(block("curl $BASE/ok # -> 200") + PROSE)) == []
    assert codes(site.check(block("curl $BASE/ok # -> 201") + PROSE)) == ["status-mismatch"]


@pytest.mark.parametrize(
    ("setting", "code"),
    [
        ("all = true", "unexpected-status"),
        ('match = "exact"', "body-mismatch"),
        ('[[docs.pages]]\nglob = "page.md"\nmatch = "exact"', "body-mismatch"),
    ],
)
def test_so_is_a_change_of_the_config(site, setting, code):
    site.api.answers["GET /two"] = reply(200, {"a": 1, "b": 2})
    page = block("curl $BASE/two", '{"a": 1}') + "```sh\ncurl $BASE/none\n```\n\n" + PROSE
    assert codes(site.check(page)) == []
    site.project.write("truegreen.toml", f"[docs]\n{setting}\n")
    assert codes(site.check()) == [code]


def test_so_is_a_page_that_becomes_a_setup_page(site):
    site.project.write("login.md", "```sh\nA=ok\n```\n\n" + PROSE)
    page = "```sh\ncurl $BASE/$A\n```\n"
    assert codes(site.check(page, all=True)) == ["undefined-variable"]
    assert codes(site.check(all=True, setup=["login.md"])) == []
