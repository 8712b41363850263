import json

import pytest

from tests.support.model_server import Answer, completion, model_server
from truegreen import api
from truegreen.replies import DryRun

CONFIG = """
[rejections.heads.numbers]
sources = ["numbers_.py"]
errors = ["Bad"]
subject = { call = "numbers_:read" }
reference = { call = "oracle:read", rejects = ["ValueError"] }
control = "1"
"""
DIGITS = "numbers_.py:9"
KEY = "sk-0123456789abcdef"


@pytest.fixture
def numbers(project):
    project.write("truegreen.toml", CONFIG)
    project.write("oracle.py", "read = int")
    project.write(
        "numbers_.py",
        """
        class Bad(Exception):
            pass


        def read(text):
            if not text:
                raise Bad("no input")
            if not text.isdigit():
                raise Bad(f"not digits: {text}")
            return int(text)
        """,
    )
    return project


def reply(*triggers, **more):
    answer = json.dumps({"triggers": triggers, **more})
    return f'```json\n{{"analysis": "digits only"}}\n```\n```json\n{answer}\n```'


def draft(project, *replies, sites=(DIGITS,), **options):
    model = DryRun(*replies)
    report = api.draft_rejections(api.load_config(project.root), sites, adapter=model, **options)
    return report, model.prompts


def codes(report):
    return [(each.code, each.outcome) for each in report.findings]


def written(project):
    shards = [json.loads(path.read_text()) for path in project.root.glob("rejections/**/*.json")]
    entries = [entry for shard in shards for entry in shard["entries"]]
    return {each["message"]: each for each in entries if each["class"]}


def use_model(project, server, more=""):
    project.write("truegreen.toml", f'{CONFIG}[model]\nname="m"\nbase_url="{server.url}"\n{more}')


def test_canned_replies_fill_a_catalogue_that_both_gates_pass(numbers):
    numbers.write("one.md", reply("7", ""))
    numbers.write("two.md", reply("", "12", "long words", "x"))
    result = numbers.json("rejections", "draft", "--replies", "one.md", "two.md")
    assert (result.exit_code, result.report["verdict"], result.stderr) == (0, "done", "")
    assert result.report["counts"]["drafted"] == result.report["classes"]["rejection"] == 2
    triggers = {message: each["trigger_query"] for message, each in written(numbers).items()}
    assert triggers == {"no input": "", "not digits: {}": "x"}
    assert numbers.run("rejections", "check").exit_code == 0
    assert numbers.run("rejections", "parity").exit_code == 0


def test_bad_triggers_are_dropped_and_fed_back(numbers):
    report, prompts = draft(numbers, reply("12", "", "x" * 10_001), "Sorry.", reply("12", "3"))
    assert (report.verdict, codes(report)) == ("done", [("not-drafted", "note")])
    assert not (numbers.root / "rejections").exists()
    assert '   9         raise Bad(f"not digits: {text}")' in prompts[0]
    assert 'The input "1" is accepted' in prompts[0]
    assert '"12" is accepted' in prompts[1]
    assert '"" is rejected at numbers_.py:read#' in prompts[1]
    assert "at most 10,000 characters" in prompts[1]
    assert "holds no JSON" in prompts[2]


def test_a_later_round_may_succeed_and_then_ends_the_asking(numbers):
    report, prompts = draft(numbers, '{"triggers": ["x', reply("x"), reply("y"))
    assert (report.verdict, codes(report), len(prompts)) == ("done", [("drafted", "note")], 2)


def test_a_wrong_rejection_is_reported_and_not_written(numbers):
    report, prompts = draft(numbers, reply("-5"), reply("x"))
    assert (report.exit_code, codes(report), len(prompts)) == (1, [("wrong-rejection", "fail")], 1)
    assert (report.findings[0].place, '"-5"' in report.findings[0].message) == (DIGITS, True)
    assert written(numbers) == {}


def test_a_good_trigger_does_not_hide_a_wrong_rejection(numbers):
    report, _ = draft(numbers, reply("x", "-5"))
    assert report.verdict == "red"
    assert written(numbers)["not digits: {}"]["trigger_query"] == "x"


def test_a_model_writes_no_rationale_and_no_divergence(numbers):
    claims = {"class": "internal", "rationale": "unreachable", "tracking_issue": 1}
    report, prompts = draft(numbers, reply(**claims), reply("x", **claims), sites=())
    assert (codes(report), len(prompts)) == ([("not-drafted", "note"), ("drafted", "note")], 2)
    [entry] = written(numbers).values()
    assert entry["class"] == "rejection"
    assert not {"rationale", "tracking_issue"} & set(entry)


def test_a_classified_site_is_left_alone_and_serves_as_an_example(numbers):
    draft(numbers, reply("first"))
    report, prompts = draft(numbers, reply("x"))
    assert (codes(report), prompts) == ([("not-drafted", "note")], [])
    _, [prompt] = draft(numbers, reply(""), sites=())
    assert 'The input "first" gives another error' in prompt


def test_what_someone_writes_meanwhile_is_kept(numbers):
    config = api.load_config(numbers.root)

    class Slow:
        def complete(self, prompt):
            api.classify_rejection(config, DIGITS, "rejection", trigger="mine")
            return reply("x")

    report = api.draft_rejections(config, [DIGITS], adapter=Slow())
    assert report.counts["drafted"] == 0
    assert written(numbers)["not digits: {}"]["trigger_query"] == "mine"


@pytest.mark.parametrize(
    ("unusable", "code"),
    [
        ("I cannot.", "no-json"),
        ('{"triggers": ["x"', "reply-truncated"),
        ('{"triggers": "x"}', "reply-invalid"),
        ('{"analysis": "x"}', "empty-plan"),
    ],
)
def test_no_usable_reply_is_unmeasured_and_the_next_site_is_tried(numbers, unusable, code):
    report, _ = draft(numbers, unusable, reply("x"), sites=(), rounds=1)
    assert (report.exit_code, codes(report)) == (3, [(code, "unmeasured"), ("drafted", "note")])


def test_running_out_of_canned_replies_only_ends_the_run(numbers):
    report, _ = draft(numbers, reply("1"), sites=())
    assert (report.verdict, codes(report)) == ("done", [("not-drafted", "note")])


@pytest.mark.parametrize(("accepted", "questions"), [(0, 0), (1, 1)])
def test_a_reference_that_rejects_everything_confirms_nothing(numbers, accepted, questions):
    oracle = f"left = ['1'] * {accepted}\ndef read(text): return int(left.pop() if left else 'x')"
    numbers.write("oracle.py", oracle)
    report, prompts = draft(numbers, reply("x"))
    assert (report.exit_code, codes(report)) == (3, [("control-failed", "unmeasured")])
    assert (len(prompts), written(numbers)) == (questions, {})


def test_a_reference_that_crashes_confirms_nothing(numbers):
    numbers.write("oracle.py", "def read(text): return {'1': 1}[text]")
    report, _ = draft(numbers, reply("x"), rounds=1)
    assert (codes(report), written(numbers)) == ([("not-drafted", "note")], {})


@pytest.mark.parametrize("function", ["numbers_:read", "oracle:read"])
def test_a_backend_that_is_down_ends_the_run(numbers, function):
    config = CONFIG.replace(function, "absent:read").replace('control = "1"', "")
    numbers.write("truegreen.toml", config)
    report, prompts = draft(numbers, reply(""), reply("x"), sites=())
    assert (report.exit_code, codes(report), len(prompts)) == (3, [("hard-error", "unmeasured")], 1)


def test_without_a_reference_nothing_is_asked(numbers):
    numbers.write("truegreen.toml", CONFIG.replace("reference =", "# reference ="))
    report, prompts = draft(numbers, reply("x"))
    assert (codes(report), prompts) == ([("hard-error", "unmeasured")], [])


def test_the_configured_model_is_named_and_then_asked(numbers):
    with model_server(completion(""), completion(reply("x"))) as server:
        use_model(numbers, server, 'api_key_env = "MODEL_KEY"\nparameters = { max_tokens = 9 }')
        result = numbers.run("rejections", "draft", DIGITS, "-q", env={"MODEL_KEY": KEY})
    assert result.exit_code == 0
    assert f"sending source code from 1 file to m at {server.url}" in result.stderr
    assert [call.headers["Authorization"] for call in server.calls] == [f"Bearer {KEY}"] * 2
    assert server.calls[0].body["max_tokens"] == 9
    assert list(written(numbers)) == ["not digits: {}"]


def test_the_notice_comes_before_the_first_request(numbers):
    calls_by_then = []
    with model_server(completion(reply("x"))) as server:
        use_model(numbers, server)
        api.draft_rejections(
            api.load_config(numbers.root),
            [DIGITS],
            announce=lambda notice: calls_by_then.append(len(server.calls)),
        )
    assert (calls_by_then, len(server.calls)) == ([0], 1)


def test_a_hard_error_of_the_model_ends_the_run_and_keeps_what_was_drafted(numbers):
    with model_server(completion(reply("")), Answer({"error": f"bad {KEY}"}, 401)) as server:
        use_model(numbers, server, 'api_key_env = "MODEL_KEY"')
        result = numbers.json("rejections", "draft", env={"MODEL_KEY": KEY})
    assert (result.exit_code, result.codes(), len(server.calls)) == (3, ["model-failed"], 2)
    assert KEY not in result.stdout + result.stderr
    assert list(written(numbers)) == ["no input"]


def test_the_configs_allow_remote_does_not_cover_drafted_input(numbers, monkeypatch):
    with model_server(Answer()) as reference:
        # Our own server stands in for a remote one.
        monkeypatch.setattr("truegreen.http.url_target.is_loopback", lambda host: False)
        backend = f'url = "{reference.url}", endpoints.q = {{ json = ["{{trigger}}"] }}'
        config = CONFIG.replace('call = "oracle:read", rejects = ["ValueError"]', backend)
        numbers.write("truegreen.toml", f"[rejections]\nallow_remote = true\n{config}")
        report, prompts = draft(numbers, reply("x"))
        assert (codes(report), prompts, reference.calls) == ([("remote-target", "fail")], [], [])
        report, _ = draft(numbers, reply("x"), allow_remote=True)
    assert codes(report) == [("wrong-rejection", "fail")]


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("", "no model is configured"),
        ('name = "m"\nbase_url = "127.0.0.1"', "base_url"),
        (f'name = "m"\nbase_url = "http://127.0.0.1"\napi_key_env = "{KEY}"', "is not set"),
        ('nmae = "m"', "the nearest known key is `name`"),
    ],
)
def test_a_bad_model_table_is_refused(numbers, model, said):
    numbers.write("truegreen.toml", f"{CONFIG}[model]\n{model}")
    report = api.draft_rejections(api.load_config(numbers.root))
    assert (report.exit_code, codes(report)) == (2, [("bad-config", "fail")])
    assert said in report.findings[0].message
    assert KEY not in report.findings[0].message


def test_zero_rounds_are_refused(numbers):
    assert draft(numbers, rounds=0)[0].verdict == "refused"


def test_an_item_that_is_no_string_does_not_spoil_the_reply(numbers):
    report, prompts = draft(numbers, reply(3, None), reply(["y"], "x"))
    assert (codes(report), report.counts["drafted"]) == ([("drafted", "note")], 1)
    assert prompts[1].count("as a JSON string") == 1
    assert written(numbers)["not digits: {}"]["trigger_query"] == "x"


def test_a_reference_that_goes_down_ends_the_asking(numbers):
    numbers.write("oracle.py", "left = [1]\ndef read(text): return left.pop()")
    report, prompts = draft(numbers, reply("x"), reply("y"))
    assert (codes(report), len(prompts)) == ([("control-failed", "unmeasured")], 1)


def test_nothing_is_asked_while_a_source_is_broken_or_there_is_no_subject(numbers):
    numbers.write("truegreen.toml", CONFIG.replace("subject =", "# subject ="))
    report, prompts = draft(numbers, reply("x"))
    assert (codes(report), prompts) == ([("hard-error", "unmeasured")], [])
    numbers.write("numbers_.py", "def (:")
    assert draft(numbers, reply("x"), sites=())[0].exit_code == 3


def test_a_head_with_no_reference_does_not_stop_the_others(numbers):
    numbers.write("lone.py", "def f(): raise OSError('lone')")
    numbers.write("truegreen.toml", CONFIG + '[rejections.heads.lone]\nsources = ["lone.py"]')
    report, _ = draft(numbers, reply("xx", "xx", "x"), sites=("lone.py:1", DIGITS))
    assert codes(report) == [("hard-error", "unmeasured"), ("drafted", "note")]
    assert written(numbers)["not digits: {}"]["trigger_query"] == "x"


def test_an_entry_that_someone_has_begun_is_left_alone(numbers):
    api.update_rejections(api.load_config(numbers.root))
    shard = "rejections/numbers_.py.json"
    numbers.write(shard, numbers.read(shard).replace('"class"', '"rationale": "So", "class"'))
    assert draft(numbers, reply("x"), sites=())[1] == []


def test_a_trigger_is_tried_on_each_endpoint_and_held_to_its_control(numbers):
    app = """
        from numbers_ import Bad, read
        def app(environ, start_response):
            status = "200 OK"
            try:
                environ["PATH_INFO"] == "/a" or read(environ["QUERY_STRING"])
            except Bad:
                status = "400 Bad Request"
            start_response(status, [])
            return []
    """
    numbers.write("web.py", app)
    endpoints = """endpoint = "a"
        endpoints.a = { path = "/a?{trigger}", control = "2" }
        endpoints.b = { path = "/b?{trigger}", control = "3" }"""
    config = CONFIG.replace('call = "numbers_:read"', 'app = "web:app"') + endpoints
    numbers.write("truegreen.toml", config.replace('control = "1"', 'control = "unused"'))
    numbers.write("oracle.py", "def read(text): return int(text.replace('3', 'x'))")
    report, prompts = draft(numbers, reply("x"))
    assert (codes(report), len(prompts)) == ([("control-failed", "unmeasured")], 1)
    numbers.write("oracle.py", "read = int")
    draft(numbers, reply("x"))
    assert written(numbers)["not digits: {}"]["endpoint"] == "b"


def test_a_question_holds_the_evidence_and_only_its_own_heads_triggers(numbers):
    callers = "def plain(t): read(t)\ndef careful(t):\n    if t.isascii(): read(t)\n"
    numbers.write("numbers_.py", numbers.read("numbers_.py") + callers)
    numbers.write("lone.py", "def f(): raise OSError('lone')")
    numbers.write("truegreen.toml", CONFIG + '[rejections.heads.lone]\nsources = ["lone.py"]')
    api.classify_rejection(api.load_config(numbers.root), "lone.py:1", "rejection", trigger="alien")
    _, [prompt] = draft(numbers, reply("x"))
    assert "lead there: unless not text; if not text.isdigit()\n" in prompt
    assert "called from numbers_.py:plain\n" in prompt
    assert "called from numbers_.py:careful, under: if t.isascii()\n" in prompt
    assert "alien" not in prompt and "attempts failed" not in prompt


def test_a_trigger_that_is_proposed_twice_is_tried_once(numbers):
    assert codes(draft(numbers, reply("-5", "-5"))[0]) == [("wrong-rejection", "fail")]


def test_a_miss_is_sent_once_to_the_only_endpoint_and_shown_as_dropped(numbers):
    with model_server(Answer()) as subject:
        backend = f'url = "{subject.url}", endpoints.q = {{ json = ["{{trigger}}"] }}'
        numbers.write("truegreen.toml", CONFIG.replace('call = "numbers_:read"', backend))
        report, _ = draft(numbers, reply("x"), rounds=1)
    assert [call.body for call in subject.calls] == [["x"]]
    assert '"x" is accepted' in report.findings[0].details[0].text


def test_there_is_no_notice_unless_source_is_sent_to_the_configured_model(numbers):
    notices = []
    draft(numbers, reply("x"), announce=notices.append)
    with model_server(completion(reply("x"))) as server:
        use_model(numbers, server)
        api.draft_rejections(api.load_config(numbers.root), [DIGITS], announce=notices.append)
    assert (notices, server.calls) == ([], [])
