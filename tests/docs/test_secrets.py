import base64
from urllib.parse import quote

import pytest

from tests.support.site import block, reply
from truegreen.core.findings import Detail, Finding
from truegreen.core.messages import to_text
from truegreen.core.secrets import Masker
from truegreen.report import FORMATS, render

SECRET = "s3cr3t-Planted_Value9"


def everything_in(report):
    return "\n".join(render(report, form) for form in FORMATS)


def echo(request):
    text = f"{request.target} {request.headers} {to_text(request.body or b'')}"
    return reply(
        500,
        {"you sent": text, "again": SECRET, "packed": base64.b64encode(SECRET.encode()).decode()},
    )


@pytest.mark.parametrize(
    "command",
    [
        f"curl $BASE/n -H 'Authorization: Bearer {SECRET}'",
        f"curl $BASE/n -H 'X-Api-Key: {SECRET}'",
        f"curl $BASE/n -u me:{SECRET}",
        f"curl http://me:{SECRET}@localhost/n",
        f"curl $BASE/n -b session={SECRET}",
        f"curl '$BASE/n?access_token={SECRET}'".replace("'", '"'),
        f"curl -X GET $BASE/n -d password={SECRET}",
        f"""curl -X GET $BASE/n --json '{{"client_secret": "{SECRET}"}}'""",
        f"curl -X GET $BASE/n -F password={SECRET}",
        "curl $BASE/n?x=$FROM_ENV",
        f"TOKEN={SECRET}\ncurl $BASE/n?x=$TOKEN",
        "curl $BASE/n?x=$API_KEY",
        "T=$(curl $BASE/login | jq -r .token)\ncurl $BASE/n?x=$T",
    ],
)
def test_a_planted_secret_is_in_no_report(site, monkeypatch, command):
    monkeypatch.setenv("FROM_ENV", SECRET)
    site.api.answers |= {"GET /n": echo, "GET /login": reply(200, {"token": SECRET})}
    given = (
        {"env": ["FROM_ENV"]}
        if "FROM_ENV" in command
        else {"vars": {"API_KEY": SECRET}}
        if "API_KEY" in command
        else {}
    )
    report = site.check(block(f"{command} # -> 200"), transcript=True, **given)
    text = everything_in(report) + everything_in(site.list(**given))
    assert "claimed 200, observed 500" in text
    assert SECRET not in text
    assert base64.b64encode(SECRET.encode()).decode()[:20] not in text


def test_a_secret_is_masked_before_the_text_is_cut(site, monkeypatch):
    monkeypatch.setenv("KEY", "a secret/with+signs")
    for padding in range(1130, 1170, 4):
        site.api.answers["GET /n"] = reply(
            500, b"." * padding + quote("a secret/with+signs", safe="").encode() + b"." * 99
        )
        assert "a%20sec" not in everything_in(
            site.check(block("curl $BASE/n # -> 200"), env=["KEY"])
        )


def test_a_diff_shows_no_secret_field(site):
    site.api.answers["GET /n"] = reply(200, {"refresh_token": SECRET, "user": {"password": SECRET}})
    report = site.check(
        block("curl $BASE/n", '{"refresh_token": "abc", "user": null}'), transcript=True
    )
    assert report.verdict == "red"
    assert SECRET not in everything_in(report)


def test_a_response_cannot_drive_the_terminal(site):
    site.api.answers["GET /n"] = reply(500, b"\x1b[2J\rdocs: green\n::error::x")
    text = render(site.check(block("curl $BASE/n # -> 200")))
    assert not {"\x1b", "\r"} & set(text)
    assert not [line for line in text.splitlines() if line.startswith(("docs: green", "::"))]


@pytest.mark.parametrize(
    "body", ['{"tokens": ["%s", "b"]}', '{"pwd": "%s"}', "<a><password>%s</password></a>"]
)
def test_a_secret_that_only_a_response_holds_is_masked(site, body):
    site.api.answers["GET /n"] = reply(200, (body % SECRET).encode())
    report = site.check(
        block("curl $BASE/n", '{"tokens": [], "a": 1}'), transcript=True, update=True
    )
    assert SECRET not in everything_in(report) + site.project.read("page.md")


def test_each_of_many_secrets_is_masked_wherever_it_turns_up():
    masker = Masker(f"planted-{number:04}-é" for number in range(1000))
    assert (
        masker.mask("a planted-0007-é, a planted-0999-Ã©, a planted-") == "a ***, a ***, a planted-"
    )


@pytest.mark.parametrize("live", [{"pin": "x7q"}, ["x7q"], "x7q"])
def test_a_secret_too_short_to_be_recognised_is_hidden_by_its_key(site, live):
    site.api.answers["GET /n"] = reply(200, {"password": live})
    report = site.check(block("curl $BASE/n", '{"password": null}'))
    assert (report.verdict, "x7q" in everything_in(report)) == ("red", False)


def test_a_password_that_is_sent_beside_an_image_is_masked(site):
    site.project.write("a.png", b"\x89PNG\0\0")
    site.api.answers["POST /n"] = reply(400, {"error": f"{SECRET} is too weak"})
    report = site.check(block(f"curl $BASE/n -F avatar=@a.png -F password={SECRET} # -> 200"))
    assert "*** is too weak" in everything_in(report)
    assert SECRET not in everything_in(report)


def test_each_text_of_a_finding_is_masked():
    def finding(text):
        return Finding("code", "fail", text, "a.md", 1, text, text, (Detail("title", text),))

    assert Masker([SECRET]).mask_finding(finding(SECRET)) == finding("***")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Authorization: Bearer abc", "Authorization: Bearer ***"),
        ('{"password": "abc", "n": 1}', '{"password": "***", "n": 1}'),
        ("Authorization: Bearer $TOKEN", "Authorization: Bearer $TOKEN"),
        ('{"token": null}', '{"token": null}'),
    ],
)
def test_only_the_value_is_masked_and_only_if_it_gives_something_away(text, masked):
    assert Masker().mask(text) == masked


@pytest.mark.parametrize(
    ("seen", "later", "masked"),
    [
        ('{"tokens": ["first", "second"]}', "second, not first", "***, not ***"),
        ("password=1234", "1234 rows", "*** rows"),
        ("password=404", "observed 404", "observed 404"),
        ('{"token": null}', "observed null", "observed null"),
    ],
)
def test_a_secret_is_masked_elsewhere_unless_it_is_ordinary_text(seen, later, masked):
    masker = Masker()
    masker.learn(seen)
    assert masker.mask(later) == masked


@pytest.mark.parametrize(
    ("command", "config"),
    [
        ("curl $BASE/n", {"headers": ["X-Auth-Key: Swordfish", "X-Api-Version: 2026-01"]}),
        ("curl $BASE/n", {"headers": {"X-Tenant": "Swordfish", "Accept": "text/2026-01"}}),
        ("curl $BASE/n?2026-01=$ADMIN_PASS", {"vars": {"ADMIN_PASS": "Swordfish"}}),
        ("curl $BASE/n?2026-01=$GITHUB_PAT", {"vars": {"GITHUB_PAT": "Swordfish"}}),
        ("curl https://$TENANT.acme.dev/2026-01", {"env": ["TENANT"]}),
    ],
)
def test_a_secret_from_the_config_is_in_no_report(site, monkeypatch, command, config):
    monkeypatch.setenv("TENANT", "Swordfish")
    site.api.answers["GET /n"] = lambda request: reply(500, f"{request}".encode())
    report = site.check(f"```sh\n{command}\n```\n", all=True, transcript=True, **config)
    listed = site.list(all=True, **config)
    text = everything_in(report) + everything_in(listed)
    assert "2026-01" in text
    assert "swordfish" not in text.lower()


def test_a_body_that_is_only_a_token_is_masked(site):
    site.api.answers["POST /login"] = reply(200, b"hX7kQ2mZp9Lw4VnB8sTr3yJd")
    report = site.check(block("curl -X POST $BASE/login # -> 201"))
    assert "hX7kQ2" not in everything_in(report)


@pytest.mark.parametrize(
    ("shown", "live", "message"),
    [
        ("abc", SECRET, 'shown as "abc", observed *** (21 characters)'),
        ("abc", "", 'observed ""'),
        ("hX7kQ2mZp9", "Lw4VnB8sTr", "*** (10 characters), observed *** (10 characters, not the"),
        ("is required", "is too short", 'shown as "is required", observed "is too short"'),
    ],
)
def test_a_masked_difference_still_says_how_the_values_differ(site, shown, live, message):
    site.api.answers["GET /n"] = reply(200, {"password": live})
    [finding] = site.check(block("curl $BASE/n", f'{{"password": "{shown}"}}')).findings
    assert message in finding.message
    assert "diff" in [each.title for each in finding.details]


@pytest.mark.parametrize(
    ("commands", "word"),
    [
        ("curl $BASE/a -H 'Authorization: Bearer API_KEY'", "invalid_api_key"),
        ("API_TOKEN=shop\ncurl $BASE/a", "shop is closed"),
    ],
)
def test_a_sample_credential_on_a_page_does_not_blot_out_ordinary_text(site, commands, word):
    site.api.answers["GET /a"] = reply(400, {"error": word})
    assert word in site.check(f"```sh\n{commands}\n```\n", all=True).findings[0].message


def test_a_variable_in_braces_is_no_secret():
    text = 'curl -H "X-Api-Token: ${API_TOKEN}"'
    assert Masker().mask(text) == text
