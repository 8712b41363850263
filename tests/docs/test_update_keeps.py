"""What `--update` must not destroy, and what it must not write."""

import json
import os
import random
import re
import socket

import pytest

from tests.support.site import block, reply

RANDOM = "hX7kQ2mZp9Lw4VnB8sTr3yJd"
HEX = "9f86d081884c7d659a2feaa0c55ad015"


def updated(site, shown, live, command="curl $BASE/n", language="json"):
    """The shown response after an update, or `None` if the page was left alone and red."""
    site.api.answers["GET /n"] = live if hasattr(live, "status") else reply(200, live)
    page = block(command, shown, "response=text" * (language == "text"), language)
    report, after = site.check(page, update=True), site.project.read("page.md")
    if after == page:
        assert report.verdict == "red"
        assert "--update" not in "".join(each.fix or "" for each in report.findings)
        return None
    assert (report.verdict, site.check().verdict) == ("done", "green")
    return after.partition(f"```{language}\n")[2].removesuffix("\n```\n\n")


@pytest.mark.parametrize(
    ("shown", "live"),
    [
        ('{"a": [1], "n": 1}', {"a": [], "n": 0}),
        ('{"a": ["x", "y", "z"]}', {"a": ["x", "y"]}),
        ('[{"n": 1}, {"n": 2}, ...]', [{"n": 1}]),
        ('{"a": [\n"x", // one\n"y" // two\n]}', {"a": ["x"]}),
        ("[1]\n[2]", b"[1]"),
        ('{"a": [1], "n": 1}', {"a": None, "n": 1}),
        ('{"a": [1], "n": 1}', {"n": 1}),
        ('{"hits": [1, 2], "n": 1}', {"results": [], "n": 1}),
        ('{"a": [1, 2], "n": 1}', {"a": {"items": []}, "n": 1}),
        ('{"a": {"x": 1, "y": 1}, "n": 1}', {"a": {}, "n": 1}),
        ('{"a": "10s", "n": 1}', {"a": "", "n": 1}),
        ('{"finished": "yesterday", "n": 1}', {"finished": None, "n": 1}),
        ('{"yaml": "<your config>"}', {"yaml": "global: {}"}),
    ],
)
def test_an_example_is_not_cut_down_to_what_the_server_holds(site, shown, live):
    assert updated(site, shown, live) is None


def test_a_renamed_list_keeps_its_size(site):
    assert updated(site, '{"n": 1, "a": [1]}', {"n": 1, "b": [2]}) == '{"n": 1, "b": [2]}'


def test_one_error_is_never_rewritten_as_another(site):
    assert updated(site, '{"e": "a"}', reply(404, {"e": "b"}), "curl $BASE/n # -> 428") is None
    assert updated(site, '{"e": "a"}', reply(428, {"e": "b"}), "curl $BASE/n # -> 428")


@pytest.mark.parametrize(
    ("shown", "live"),
    [('done({"n": 1})', b'{"n": 1}'), ("a,b\n1,2\n3,4", b"a,b"), ("hello", b"<h1>Hi</h1>")],
)
def test_text_is_not_replaced_by_less_or_by_another_kind(site, shown, live):
    assert updated(site, shown, live, language="text") is None


@pytest.mark.parametrize(
    "detail",
    [
        "/tmp/truegreen-x1/db",
        f"--config={os.getcwd()}/a.yml",
        "file:///home/ann/data",
        "C:\\Users\\ann",
        "10.1.2.3",
        "localhost:43211",
        *{socket.gethostname()} - {"localhost"},
    ],
)
def test_nothing_of_this_machine_is_written(site, detail):
    assert updated(site, '{"a": "sample"}', {"a": detail}) is None
    assert updated(site, '{"a": {"n": 1}}', {"a": {detail: 1}}) is None
    assert json.loads(updated(site, '{"a": null}', {"a": [detail]}))["a"][0].endswith("...")


@pytest.mark.parametrize(
    "text", ["/notes/1", "a/b", "https://acme.dev/tmp/a", "1.10.2.3", "8.8.8.8"]
)
def test_routes_and_public_addresses_are(site, text):
    assert updated(site, '{"a": "sample"}', {"a": text}) == json.dumps({"a": text})


def test_a_link_to_the_target_keeps_the_pages_host(site):
    shown = '{"next": "http://localhost:8000/n?p=1"}'
    assert updated(site, shown, {"next": f"{site.api.url}/n?p=2"}) == shown.replace("=1", "=2")


@pytest.mark.parametrize("secret", [RANDOM, HEX])
@pytest.mark.parametrize("key", ["key", "sessionId", "anything", "note_id", "hash"])
def test_no_random_string_replaces_a_placeholder(site, key, secret):
    assert updated(site, f'{{"{key}": "MY KEY"}}', {key: secret}) == f'{{"{key}": "..."}}'


@pytest.mark.parametrize(
    "live",
    [
        {"jwt": "short1"},
        {"signing_key": "short1"},
        {"private_key_pem": "-----BEGIN PRIVATE KEY-----\nshort1\n-----END PRIVATE KEY-----"},
        {"secret_base32": "short1"},
        {"token": {"value": "short1", "scope": "read"}},
        {"api_keys": [{"label": "read", "hint": RANDOM}]},
        {"url": f"https://hooks.acme.dev/a/{RANDOM}"},
    ],
)
def test_no_new_secret_is_written(site, live):
    text = updated(site, '{"a": null}', {"a": live})
    assert "short1" not in text
    assert RANDOM not in text
    assert ("read" in text) == ("read" in json.dumps(live))


def test_a_digest_is_put_right(site):
    assert HEX in updated(site, f'{{"md5": "{HEX[::-1]}"}}', {"md5": HEX})


ROLES = '{"roles": [\n  "admin",  // all\n  "editor", // write\n  "viewer"  // read\n]}'


@pytest.mark.parametrize(
    ("shown", "live", "written"),
    [
        (ROLES, {"roles": ["editor", "viewer"]}, ROLES.replace('  "admin",  // all\n', "")),
        (
            ROLES,
            {"roles": ["owner", "admin", "editor", "viewer"]},
            ROLES.replace("[\n", '[\n  "owner",\n'),
        ),
        (
            ROLES,
            {"roles": ["viewer", "admin"]},
            '{"roles": [\n  "viewer",  // read\n  "admin"  // all\n]}',
        ),
        (
            '[\n  {"id": 1, "n": "a"} // first\n]',
            [{"id": 7, "n": "b"}, {"id": 8, "n": "a"}],
            '[\n  {\n    "id": "...",\n    "n": "b"\n  },\n  {"id": 1, "n": "a"} // first\n]',
        ),
        ("[\n  1, // x\n  2 // y\n]", [2, 3], "[\n  2, // x\n  3 // y\n]"),
        ('{\n  "a": 1, // a\n  "b": 2 // b\n}', {"a": 1}, '{\n  "a": 1 // a\n}'),
        ('{\n  // a\n  "a": 1,\n  // b\n  "b": 2\n}', {"b": 2}, '{\n  // b\n  "b": 2\n}'),
        ('{\n  "a": 1, // a\n  "b": 2\n}', {"c": 1, "b": 2}, '{\n  "c": 1, // a\n  "b": 2\n}'),
        ('{ "a": 1, "b": 2 }', {"b": 2}, '{ "b": 2 }'),
        ('{"a": 1, /* a, b */ "b": 2,}', {"a": 1, "b": 3}, '{"a": 1, /* a, b */ "b": 3,}'),
        ('"a": [1],\n"b": 2', {"a": [1], "b": 3}, '"a": [1],\n"b": 3'),
    ],
)
def test_comments_stay_with_their_members(site, shown, live, written):
    assert updated(site, shown, live) == written


def test_an_unmarked_step_keeps_its_sample_data(site):
    page = '```sh\ncurl localhost/n\n```\n\n```json\n{"size": "5", "hits": [1, 2], "n": 9}\n```\n'
    site.api.answers["GET /n"] = reply(200, {"size": 5, "hits": [], "n": 0})
    site.check(page, all=True, update=True)
    assert site.project.read("page.md") == page.replace('"5"', "5")


def test_a_word_of_another_record_is_not_mixed_into_a_sample(site):
    page = '```sh\ncurl localhost/n\n```\n\n```json\n{"type": "import", "rows": 5}\n```\n'
    site.api.answers["GET /n"] = [reply(200, {"type": "dump", "rows": n}) for n in (0, 5)]
    site.check(page, all=True, update=True)
    assert site.project.read("page.md") == page
    site.check(all=True, update=True)
    assert site.project.read("page.md") == page.replace("import", "dump")


@pytest.mark.parametrize("seed", range(3))
def test_any_layout_is_rewritten_to_json_that_holds_with_no_comment_astray(site, seed):
    rng = random.Random(seed)
    page, kept = "", []
    for number in range(40):
        shown = rng.sample("abcdef", rng.randint(2, 5))
        live = dict.fromkeys([shown[0], *rng.sample("abcdef", rng.randint(0, 3))], 2)
        styles = [
            '"{0}": 1{1} ',
            '\n  "{0}": 1{1}',
            '"{0}": 1 /* {0} */{1}',
            '"{0}": 1{1} // {0}\n',
        ]
        commas = [","] * (len(shown) - 1) + [rng.choice(["", ","])]
        members = [rng.choice(styles).format(*each) for each in zip(shown, commas, strict=True)]
        site.api.answers[f"GET /{number}"] = reply(200, live)
        page += block(f"curl $BASE/{number}", "{" + "".join(members) + "}")
        kept += [x for x, text in zip(shown, members, strict=True) if x in live and "/" in text]
    assert site.check(page, update=True).verdict == "done"
    assert site.check().verdict == "green"
    commented = re.findall(r'"(\w)": 2[ ,]*/[*/] (\w)', site.project.read("page.md"))
    assert [key for key, comment in commented if key == comment] == kept
