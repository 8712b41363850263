import logging
import sys
import threading
import time
import traceback
from dataclasses import dataclass
from email.utils import formatdate

import httpx
import pytest

from tests.support.model_server import Answer, completion, model_server
from truegreen.replies import (
    AdapterError,
    DryRun,
    EmptyPlan,
    EmptyResponse,
    Executor,
    Malformed,
    OpenRouter,
    Refused,
    ReplyError,
    Retrying,
    ServiceError,
    TransportError,
    Truncated,
    is_retryable,
)
from truegreen.replies.openrouter import is_openrouter

KEY = "sk-or-v1-0123456789abcdef"
GOOD = completion('{"a": 1}')
EMPTY = completion("")


def adapter(server, **options):
    return OpenRouter("vendor/model", KEY, server.url, backoff=0, **options)


def failure(status, code=None, headers=None, **error):
    return Answer({"error": {"message": "no", "code": code, **error}}, status, headers or {})


def in_choice(code):
    return Answer({"choices": [{"message": {"content": "{}"}, "error": {"code": code}}]})


RETRYABLE = {
    "empty body": (Answer(""), EmptyResponse),
    "blank body": (Answer("\n \n"), EmptyResponse),
    "choices missing": (Answer({"id": "x"}), EmptyResponse),
    "choices empty": (Answer({"choices": []}), EmptyResponse),
    "choice null": (Answer({"choices": [None]}), EmptyResponse),
    "content empty": (EMPTY, EmptyResponse),
    "content blank": (completion(" \n"), EmptyResponse),
    "content null": (completion(None), EmptyResponse),
    "only reasoning": (completion(None, reasoning='{"a": 0}'), EmptyResponse),
    "only a reasoning part": (completion([{"type": "thinking", "text": "{}"}]), EmptyResponse),
    "200 with 502": (failure(200, 502), ServiceError),
    "200 with '429'": (failure(200, "429"), ServiceError),
    "200 with a passing name": (failure(200, "rate_limit_exceeded"), ServiceError),
    "200 with a passing type": (failure(200, type="server_error"), ServiceError),
    "200 with a code that is no status": (failure(200, 7), ServiceError),
    "200 with a code that is no error": (failure(200, 101), ServiceError),
    "a part with no text": (completion([{"type": "text", "text": None}]), EmptyResponse),
    "200 with an empty code": (failure(200, ""), ServiceError),
    "200 with a null code": (failure(200), ServiceError),
    "200 with a string": (Answer({"error": "upstream went away"}), ServiceError),
    "200 with 502 in the choice": (in_choice(502), ServiceError),
    "finished by an error": (completion("{}", "error"), ServiceError),
    "hang-up": (Answer(status=None), TransportError),
    "body shorter than its length": (Answer("{", headers={"Content-Length": "9"}), TransportError),
    "half a body": (Answer('{"choices": [{"mess'), TransportError),
    "a proxy's page": (Answer("<h1>Bad gateway</h1>", 502), ServiceError),
    "402 with Retry-After": (failure(402, 402, {"Retry-After": "0"}), ServiceError),
    "unreadable Retry-After": (failure(429, 429, {"Retry-After": "soon"}), ServiceError),
    "out of resources": (completion("{}", "insufficient_system_resource"), ServiceError),
    **{str(status): (failure(status), ServiceError) for status in (408, 409, 429, 500, 503, 529)},
}
HARD = {
    "200 with 400": (failure(200, 400), ServiceError),
    "200 with a short lasting name": (failure(200, "bad"), ServiceError),
    "200 with a lasting name": (failure(200, "invalid_api_key"), ServiceError),
    "200 with a lasting type": (failure(200, metadata={"error_type": "refusal"}), ServiceError),
    "200 with 403 in the choice": (in_choice(403), ServiceError),
    "length": (completion('{"a": 1}', "length"), Truncated),
    "model_length": (completion('{"a": 1}', "model_length"), Truncated),
    "MAX_TOKENS": (completion('{"a": 1}', "MAX_TOKENS"), Truncated),
    "SAFETY": (completion("{}", "SAFETY"), Refused),
    "length spent on reasoning": (completion("", "length"), Truncated),
    "refusal": (completion(None, refusal="I cannot"), Refused),
    "refusal part": (completion([{"type": "refusal", "refusal": "I cannot"}]), Refused),
    "content filter": (completion("{}", "content_filter"), Refused),
    "quota by code": (failure(429, "credit_balance_exhausted"), ServiceError),
    "quota by type": (failure(429, type="insufficient_quota"), ServiceError),
    "quota in a list": (Answer([{"error": {"code": "insufficient_quota"}}], 429), ServiceError),
    "quota at the top": (Answer({"code": "insufficient_quota"}, 429), ServiceError),
    "Retry-After past the limit": (failure(429, 429, {"Retry-After": "61"}), ServiceError),
    "401 with Retry-After": (failure(401, 401, {"Retry-After": "0"}), ServiceError),
    "redirect": (Answer("", 307, {"Location": "/elsewhere"}), ServiceError),
    "too large": (Answer(" " * (33 * 2**20)), AdapterError),
    **{str(status): (failure(status), ServiceError) for status in (400, 401, 402, 403, 404, 422)},
}


@pytest.mark.parametrize(("answer", "error"), RETRYABLE.values(), ids=RETRYABLE)
def test_a_passing_failure_is_retried_once(answer, error):
    with model_server(answer, GOOD, answer) as server:
        assert adapter(server).complete("hi") == '{"a": 1}'
        assert len(server.calls) == 2
        with pytest.raises(error) as raised:
            adapter(server).complete("hi")
        assert len(server.calls) == 4
    assert is_retryable(raised.value)


@pytest.mark.parametrize(("answer", "error"), HARD.values(), ids=HARD)
def test_a_hard_failure_is_never_retried(answer, error):
    with model_server(answer, GOOD) as server, pytest.raises(error) as raised:
        Retrying(adapter(server), retries=3, backoff=0).complete("hi")
    assert len(server.calls) == 1
    assert not is_retryable(raised.value)


def test_the_request():
    with model_server(GOOD) as server:
        OpenRouter("vendor/model", KEY + "\n", server.url + "/?v=2", max_tokens=9).complete("é")
    [call] = server.calls
    assert call.path == "/v1/chat/completions?v=2"
    assert call.headers["Authorization"] == f"Bearer {KEY}"
    messages = [{"role": "user", "content": "é"}]
    assert call.body == {
        "model": "vendor/model",
        "messages": messages,
        "max_tokens": 9,
        "stream": False,
    }


def test_parts_are_joined_without_reasoning_after_blank_lines():
    parts = [{"type": "reasoning", "text": "hm"}, *({"type": "text", "text": c} for c in "{}")]
    answer = completion(parts, reasoning_content="hm", refusal=None)
    with model_server(Answer(answer.body | {"error": None}, drip=2)) as server:
        assert adapter(server).complete("hi") == "{}"
    assert len(server.calls) == 1


def test_blank_lines_cannot_put_off_the_timeout():
    with model_server(Answer(GOOD.body, drip=500)) as server:
        with pytest.raises(TransportError, match="timed out"):
            adapter(server, timeout=0.3).complete("hi")
        assert len(server.calls) == 2


def test_retrying_composes_with_the_adapters_own_retry():
    with model_server(EMPTY, EMPTY, GOOD) as server:
        assert Retrying(adapter(server), retries=2, backoff=0).complete("hi") == '{"a": 1}'
    assert len(server.calls) == 3
    with model_server(EMPTY) as server, pytest.raises(EmptyResponse):
        Retrying(adapter(server), retries=2, backoff=0).complete("hi")
    assert len(server.calls) == 6


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    sleep = time.sleep

    def pause(seconds):
        # A server of an earlier test may still be dripping its answer.
        (taken.append if threading.current_thread() is threading.main_thread() else sleep)(seconds)

    monkeypatch.setattr(time, "sleep", pause)
    return taken


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(pauses, as_date):
    asked = formatdate(time.time() + 60, usegmt=True) if as_date else "60"
    with model_server(failure(429, 429, {"Retry-After": asked}), GOOD) as server:
        adapter(server).complete("hi")
    assert pauses == [pytest.approx(50, abs=10) if as_date else 60]


def test_pauses_grow_to_a_bound_with_jitter(pauses):
    canned = DryRun()
    with pytest.raises(EmptyResponse):
        Retrying(canned, retries=60).complete("hi")
    assert len(canned.prompts) == 61
    assert 0.25 <= pauses[0] <= 0.5
    assert 4 < max(pauses) <= 8
    assert len(set(pauses)) > 50


def test_retrying_takes_a_blank_reply_for_an_empty_one():
    assert Retrying(DryRun("", " ", "{}"), backoff=0).complete("hi") == "{}"
    with pytest.raises(EmptyResponse):
        Retrying(DryRun("", "{}"), retries=0).complete("hi")


def test_errors_of_other_adapters():
    assert all(map(is_retryable, [ConnectionResetError(), TimeoutError(), httpx.ReadTimeout("")]))
    assert not any(map(is_retryable, [KeyError(), Malformed("x"), httpx.UnsupportedProtocol("")]))


@pytest.mark.parametrize(
    "answer",
    [
        failure(401, KEY, message=f"Incorrect key {KEY}"),
        Answer("x" * 290 + KEY, 500),
        Answer(f"<p>{KEY}"),
        completion(None, refusal=KEY),
        Answer(headers={f"bad {KEY}": "x"}),
    ],
)
def test_the_key_is_in_no_error_log_or_repr(answer, caplog):
    caplog.set_level(logging.INFO)
    with model_server(answer) as server, pytest.raises(ReplyError) as raised:
        adapter(server).complete("hi")
    error = raised.value
    shown = [*traceback.format_exception(error), repr(vars(error)), repr(adapter(server))]
    assert KEY[:10] not in "".join([*shown, caplog.text])
    assert error.__context__ is None


def test_the_variables_key_is_not_sent_elsewhere(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    with model_server(GOOD) as server:
        OpenRouter("local", base_url=server.url).complete("hi")
    assert "Authorization" not in server.calls[0].headers


def test_which_addresses_are_openrouters():
    assert is_openrouter("https://OpenRouter.ai/api/v1")
    others = ["http://openrouter.ai", "https://openrouter.ai.example", "https://notopenrouter.ai"]
    assert not any(map(is_openrouter, [*others, "https://openrouter.ai:8443"]))


def test_a_local_model_is_not_asked_through_a_proxy(monkeypatch):
    with model_server(EMPTY) as proxy, model_server(GOOD) as server:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        adapter(server).complete("hi")
    assert (len(proxy.calls), len(server.calls)) == (0, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "OPENROUTER_API_KEY is not set"),
        ({"api_key": f"{KEY}\nX: y", "base_url": "http://127.0.0.1"}, "holds a space"),
        ({"base_url": "127.0.0.1:8080/v1"}, "http://"),
        *(({"base_url": url}, "http://") for url in ("ftp://host", "http:///v1", "http://host:0")),
        ({"base_url": f"http://me:{KEY}@127.0.0.1"}, "password"),
    ],
)
def test_bad_settings_fail_at_once(monkeypatch, options, message):
    monkeypatch.delenv("OPENROUTER_API_KEY", raising=False)
    with pytest.raises(ValueError, match=message) as raised:
        OpenRouter("vendor/model", **options)
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("scheme", ["socks5", "socks4"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch, scheme):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setattr("truegreen.replies.completions.is_loopback", lambda host: False)
    with model_server(completion("{}")) as server:
        for name in ("ALL_PROXY", "all_proxy"):
            monkeypatch.setenv(name, server.url.replace("http://", f"{scheme}://me:planted@"))
        with pytest.raises(AdapterError, match="proxy") as caught:
            adapter(server).complete("hello")
    assert "planted" not in "".join(traceback.format_exception(caught.value, limit=0))
    assert server.calls == []


def test_the_executor_runs_replies_in_order():
    executor = Executor(DryRun('{"why": 0} {"orders": []}', '{"why": 0}', " "), keys=["orders"])
    assert executor.run("one") == {"orders": []}
    with pytest.raises(EmptyPlan, match=r"parsed plan is empty.*'why'"):
        executor.run("two")
    for _ in range(2):
        with pytest.raises(EmptyResponse):
            executor.run("more")


def test_without_keys_an_empty_value_is_an_empty_plan():
    executor = Executor(DryRun("{}", "0"))
    with pytest.raises(EmptyPlan):
        executor.run("hi")
    assert executor.run("hi") == 0


def test_the_executor_converts_the_plan():
    @dataclass
    class Plan:
        a: int

    assert Executor(DryRun('{"a": 1} {"a": 2}'), ["a"], pick="last", into=Plan).run("") == Plan(2)


def test_the_executor_needs_an_adapter():
    with pytest.raises(ValueError, match="needs an adapter"):
        Executor(None)


def test_a_key_that_is_given_needs_no_variable(monkeypatch):
    monkeypatch.delenv("OPENROUTER_API_KEY", raising=False)
    assert "openrouter.ai" in OpenRouter("vendor/model", KEY).endpoint


def test_retries_cannot_be_negative():
    with pytest.raises(ValueError, match="negative"):
        Retrying(DryRun(), retries=-1)


def test_a_retry_after_date_is_read_in_its_own_zone_or_else_in_utc(pauses, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EAST-9")
        time.tzset()
        for local in (True, False):
            asked = {"Retry-After": formatdate(time.time() + 60, localtime=local)}
            with model_server(failure(429, 429, asked), GOOD) as server:
                adapter(server).complete("hi")
    time.tzset()
    assert pauses == [pytest.approx(50, abs=10)] * 2


def test_an_address_with_no_query_is_asked_with_none():
    with model_server(GOOD) as server:
        adapter(server).complete("hi")
    assert server.calls[0].path == "/v1/chat/completions"


def test_errors_are_judged_where_httpx_was_never_loaded(monkeypatch):
    monkeypatch.delitem(sys.modules, "httpx")
    assert (is_retryable(TimeoutError()), is_retryable(KeyError())) == (True, False)
