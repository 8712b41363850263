import random
import string

import pytest

from truegreen.core.secrets import Masker
from truegreen.core.word_shapes import looks_random

RANDOM = "hX7kQ2mZp9Lw4VnB8sTr3yJd"


@pytest.mark.parametrize(
    "text",
    [
        *(f'{{"{key}": "%s"}}' for key in ("jwt", "signing_key", "sessionId", "secret_base32")),
        '{"token": {"value": "%s", "scope": "read"}}',
        '{"api_keys": ["%s"',
        "{'credentials': {'me': {'key': '%s'}}}",
        '{"name": "DB_PASSWORD", "value": "%s"}',
        '"{\\"password\\": \\"%s\\"}"',
        "ADMIN_PASS=%s ./run",
        "GITHUB_PAT=%s",
        "Ocp-Apim-Subscription-Key: %s",
        "user[password]=%s&a=1",
        "password = %s",
        "db:\n  password: %s",
        "User(name=bob, password=%s, age=3)",
        "http -a me:%s :8000/",
        "http :8000/ Authorization:%s",
    ],
)
def test_even_a_plain_word_is_masked_under_a_secrets_name(text):
    assert Masker().mask(text % "swordfish") == text % "***"


@pytest.mark.parametrize(
    "secret",
    [
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl",
        "-----BEGIN EC PRIVATE KEY-----\nMHcCAQEE\nIBdi\n-----END EC PRIVATE KEY-----",
        f"ghp_{RANDOM}",
        f"sk-proj-{RANDOM}",
    ],
)
def test_a_known_format_needs_no_name(secret):
    assert Masker().mask(f"got {secret}; sorry") == "got ***; sorry"


@pytest.mark.parametrize(
    ("key", "value", "is_masked"),
    [
        ("key", RANDOM, True),
        ("key", "0b9d1c52-7a41-4c0e-9f3b-5d2e8a6c4f10", True),
        ("anything", RANDOM, True),
        ("anything", "9f86d081884c7d659a2feaa0c55ad015", True),
        ("key", "background", False),
        ("id", RANDOM, False),
        ("sha256", "9f86d081884c7d659a2feaa0c55ad015", False),
        ("public_key", RANDOM, False),
        ("owner", "0b9d1c52-7a41-4c0e-9f3b-5d2e8a6c4f10", False),
        ("handler", "AbstractSingletonProxyFactoryBean", False),
    ],
)
def test_a_secret_is_learnt_by_its_shape(key, value, is_masked):
    masker = Masker()
    masker.learn(f'{{"{key}": "{value}"}}')
    assert masker.mask(f"got {value}") == ("got ***" if is_masked else f"got {value}")


@pytest.mark.parametrize(
    "text",
    [
        '  File "app.py", line 3, in login\n    user = find(token=t2)',
        '    token = request.headers["X-Token"]',
        "    secret = settings.SECRET",
        ">       password = given",
        "def login(password: str, authorization: str = Header()):",
        "connect(user=user, password=password)",
        '{"Authorization": f"Bearer {token}", "token": t}',
        '{"password": "This field is required.", "token_type": "bearer", "max_tokens": 512}',
        '{"password": ["is too short"]}',
        "Invalid token: expired",
        "Authorization: Bearer <your-token>",
        "--- PASS: TestLogin\nPWD=/srv/app",
        f"assert '{RANDOM}' == 'a'\nExpected: \"{RANDOM}\"",
    ],
)
def test_evidence_is_not_masked(text):
    assert Masker().mask(text) == text


def test_an_everyday_password_is_masked_only_in_its_place():
    masker = Masker()
    masker.learn("curl -u admin:admin")
    assert masker.mask("curl -u admin:admin /admin") == "curl -u admin:*** /admin"


def test_many_secrets_that_start_alike_are_each_masked_whole():
    rng = random.Random(1)
    secrets = {"planted-" + "".join(rng.choices("ab", k=rng.randint(1, 40))) for _ in range(500)}
    masker = Masker([*secrets, *(f"{number}-other-secret" for number in range(200))])
    assert {masker.mask(f"<{each}>") for each in secrets} == {"<***>"}
    assert masker.mask("planted-c") == "planted-c"


@pytest.mark.parametrize("alphabet", [string.ascii_letters + string.digits, "0123456789abcdef"])
def test_generated_tokens_look_random(alphabet):
    rng = random.Random(1)
    assert all(looks_random("".join(rng.choices(alphabet, k=32))) for _ in range(500))


@pytest.mark.parametrize(
    "text", ["getUserByIdV2", "2026-01-01", "12345678901234567890", "xmlrpc.client", "OP_NO_SSLv3"]
)
def test_names_and_numbers_do_not(text):
    assert not looks_random(text)
