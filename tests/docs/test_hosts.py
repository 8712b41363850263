"""Which target a step goes to, and which steps go to none."""

import pytest

from tests.support.site import Api, block, codes, reply

CLAIMED = block("curl $BASE/ok # -> 200")
AMBIGUOUS = ["ambiguous-host"]


@pytest.fixture
def admin():
    with Api() as server:
        yield server


@pytest.mark.parametrize(
    ("its_host", "main_host", "url", "is_its"),
    [
        ("acme.dev:443", "other.dev", "https://acme.dev", True),
        ("acme.dev:443", "other.dev", "http://acme.dev", False),
        ("acme.dev", "acme.dev:81", "acme.dev:81", False),
        ("acme.dev", "acme.dev:81", "acme.dev:82", True),
        ("acme.dev:81", "acme.dev", "acme.dev:81", True),
    ],
)
def test_the_entry_that_names_the_port_wins(site, admin, its_host, main_host, url, is_its):
    services = {"admin": {"url": admin.url, "hosts": [its_host]}}
    site.check(block(f"curl {url}/ok # -> 200"), services=services, hosts=[main_host])
    assert (len(admin.sent()), len(site.api.sent())) == (is_its, not is_its)


@pytest.mark.parametrize(
    ("commands", "given", "expected"),
    [
        ("curl localhost:1/ok\ncurl localhost:2/ok", {}, AMBIGUOUS),
        ("A=1\ncurl localhost:$A/ok\nA=2\ncurl localhost:$A/ok", {}, AMBIGUOUS),
        ("curl <host>:1/ok\ncurl <host>:2/ok", {"host": "localhost"}, AMBIGUOUS),
        ('curl localhost:1/ok\ncurl localhost:"$A"/ok', {"A": 2}, AMBIGUOUS),
        ('curl localhost:1/ok\ncurl "$A":2/ok', {"A": "localhost"}, AMBIGUOUS),
        ("curl localhost:1/ok\ncurl ${A:-localhost}:2/ok", {}, AMBIGUOUS),
        ("curl localhost:<a>/ok\ncurl localhost:<b>/ok", {"a": 1, "b": 2}, AMBIGUOUS),
        ("curl $A/ok\ncurl $B/ok", {"A": "localhost:1", "B": "localhost:2"}, AMBIGUOUS),
        ("curl http://localhost/ok\ncurl localhost:1/ok\ncurl localhost:2/ok", {}, AMBIGUOUS),
        ("curl acme.dev:3/ok\ncurl localhost:1/ok\ncurl localhost:2/ok", {}, AMBIGUOUS),
        ("BASE=localhost:2\ncurl $BASE/ok\ncurl localhost:1/ok", {}, []),
    ],
)
def test_a_second_local_port_is_found_however_it_is_written(site, commands, given, expected):
    assert codes(site.check(block(f"{commands} # -> 200"), vars=given)) == expected


def test_a_second_local_port_may_come_from_a_setup_page(site):
    site.project.write("vars.md", block("API=localhost:1\nADMIN=localhost:2\nread C"))
    page = block("curl $API/ok # -> 200\ncurl $ADMIN/x # -> 404")
    assert codes(site.check(page, setup=["vars.md"])) == AMBIGUOUS
    assert site.api.targets() == ["GET /ok"]


@pytest.mark.parametrize("setup", [[], ["vars.md"]])
def test_a_page_with_one_local_port_may_follow_a_link_that_the_app_gives(site, setup):
    site.project.write("vars.md", block("A=1"))
    site.api.answers["GET /link"] = reply(200, b"http://localhost:2/ok")
    page = block("LINK=$(curl localhost:1/link) # -> 200\ncurl $LINK # -> 200")
    assert codes(site.check(page, setup=setup)) == []
    assert site.api.targets() == ["GET /link", "GET /ok"]


def test_a_skipped_block_has_no_say_in_the_usual_port(site):
    page = block("curl localhost:2/ok", options='skip="later"')
    assert site.check(page + block("curl localhost:1/ok # -> 200")).verdict == "green"


def test_the_port_of_a_service_is_never_the_usual_one(site, admin):
    page = block("P=$(echo 1 | jq .)\ncurl localhost:2/ok\ncurl localhost:$P/ok # -> 200")
    services = {"admin": {"url": admin.url, "hosts": ["localhost:2"]}}
    assert site.check(page, services=services).verdict == "green"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("curl --digest https://ours.dev/x", ["unsupported"]),
        ("curl --digest https://theirs.dev/x", ["foreign"]),
        ("curl --digest THEIRS/x", ["foreign"]),
        ("curl https://theirs.dev/<id>", ["foreign"]),
        ('curl "https://theirs.dev/<id>/$NOPE"', ["foreign"]),
        ("curl 'THEIRS/<id>'", ["foreign"]),
        ("curl POST http://localhost/x", ["broken-command"]),
        ("curl POST localhost/x", ["broken-command"]),
        ("curl https://theirs.dev/x -o out", []),
        ("curl https://theirs.dev/x -o out -d a", ["foreign"]),
    ],
)
def test_a_problem_is_reported_only_in_a_step_for_the_projects_own_host(site, command, expected):
    settings = {"all": True, "hosts": ["ours.dev"], "vars": {"THEIRS": "https://theirs.dev"}}
    assert codes(site.check(f"```sh\n{command}\n```\n{CLAIMED}", **settings)) == expected
    assert site.api.targets() == ["GET /ok"]


def test_a_listed_host_in_a_response_stands_for_the_target(site):
    site.api.answers["GET /n"] = reply(200, {"url": f"{site.api.url}/n"})
    page = block("curl $BASE/n", '{"url": "https://acme.dev/n"}')
    assert site.check(page, hosts=["acme.dev"]).verdict == "green"
    assert site.check(page.replace("acme.dev", "localhost:99999")).verdict == "red"


def test_a_rule_with_no_method_denies_every_method_on_its_paths_alone(site):
    page = block("curl $BASE/admin/a\ncurl -X PUT $BASE/admin/a\ncurl $BASE/ok # -> 200")
    assert site.check(page, deny=["/admin/*"]).counts["skipped"] == 2
    assert site.api.targets() == ["GET /ok"]


@pytest.mark.parametrize(
    ("before", "given", "path"),
    [
        ("", {}, "/api"),
        ("BASE=https://acme.dev", {}, "/api"),
        ("BASE=https://acme.dev/v1", {}, "/v1"),
        ("BASE=$(date)", {}, "/api"),
        ("", {"BASE": "https://acme.dev/v2"}, "/v2"),
    ],
)
def test_base_keeps_only_the_path_that_it_is_given(site, before, given, path):
    page = block(f"{before}\ncurl localhost/x -d $BASE # -> 404")
    site.check(page, url=f"{site.api.url}/api", vars=given)
    assert site.api.sent()[0].body.decode() == site.api.url + path
