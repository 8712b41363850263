"""`--learn`, on an app with state that is restarted for each run, and on a server at a URL."""

import json
import tomllib

import pytest

from tests.support.site import block, codes, reply
from truegreen.api import check_docs, learn_docs, load_config

APP = """
import json, os, random, time
books, carts = {}, set()

def answer(method, path, login):
    name = path.rpartition("/")[2]
    if path.startswith("/books/"):
        if method == "PUT":
            is_new, books[name] = name not in books, True
            return (201, {}) if is_new else (409, {"error": f"book {name} already exists"})
        return (200, {"name": name}) if name in books else (404, {"error": f"no book {name}"})
    if path == "/carts":
        carts.add(code := f"c{random.getrandbits(40)}")
        return 201, {"code": code}
    if path.startswith("/carts/"):
        return (200, {}) if name in carts else (404, {"error": f"cart {name} not found"})
    if path == "/coupons":
        return 200, {"coupons": [{"code": "spring24"}], "used": [], "total": 0}
    if path == "/empty":
        return 200, {"empty": not books}
    if path == "/tags":
        return 200, {"tags": ["new"], "kinds": ["a", "b"], "open": True}
    if path == "/private":
        return (200, {}) if login == "Bearer right" else (401, {"error": "bad key"})
    if path == "/slow" or (path == "/stuck" and books):
        time.sleep(1)
    if path == "/quit":
        os._exit(0)
    answers = {"/timed": {"took": random.getrandbits(40), "open": True}, "/took": {"took": 5}}
    return 200, answers.get(path, {"version": "2.0.1", "count": 3, "open": True})

def app(environ, start_response):
    is_known = "truegreen-control" not in (path := environ["PATH_INFO"])
    method, login = environ["REQUEST_METHOD"], environ.get("HTTP_AUTHORIZATION")
    status, body = answer(method, path, login) if is_known else (404, {})
    start_response(f"{status} X", [("Content-Type", "application/json")])
    return [json.dumps(body).encode()]
"""
CONFIG = '[docs]\napp = "shop:app"\nall = true\n'


def example(command, shown=None):
    response = f"```json\n{json.dumps(shown)}\n```\n\n" if shown else ""
    return f"```sh\ncurl {command}\n```\n\n{response}"


def get(path, shown=None):
    return example(f"localhost:8000{path}", shown)


class Learned:
    """What `--learn` adds for some pages. It also checks that a second one changes nothing."""

    def __init__(self, project, *pages, config=CONFIG, **overrides):
        project.write("shop.py", APP)
        project.write("truegreen.toml", config)
        for name, page in zip("abcd", pages, strict=False):
            project.write(f"{name}.md", page)
        assert learn_docs(load_config(project.root), **overrides).verdict == "done"
        self.text = project.read("truegreen.toml")
        before = tomllib.loads(config)["docs"]
        after = tomllib.loads(self.text)["docs"]
        self.added = {key: value for key, value in after.items() if value and key not in before}
        again = learn_docs(load_config(project.root), **overrides)
        assert (again.listing, project.read("truegreen.toml")) == ([], self.text)
        self.report = check_docs(load_config(project.root), **overrides)


def test_a_key_that_differs_between_two_runs_is_ignored(project):
    learned = Learned(project, get("/timed", {"took": 5}))
    assert (learned.added, learned.report.verdict) == ({"ignore": ["took"]}, "green")
    assert '"took",  # differs between two runs on a.md' in learned.text


def test_it_is_ignored_only_in_its_step_if_it_holds_in_others(project):
    learned = Learned(project, get("/timed", {"took": 5}) + get("/took", {"took": 5}) * 2)
    entry = {"page": "a.md", "request": "GET /timed", "ignore": ["took"]}
    assert (learned.added, learned.report.verdict) == ({"steps": [entry]}, "green")


def test_a_key_that_differs_in_many_steps_is_ignored(project):
    learned = Learned(project, "".join(get(f"/{each}", {"version": "1.0.0"}) for each in "xyz"))
    assert (learned.added, learned.report.verdict) == ({"ignore": ["version"]}, "green")


def test_a_value_that_is_pasted_later_is_carried(project):
    page = example("-X POST localhost:8000/carts", {"code": "c17" * 2}) + get("/carts/c17c17")
    learned = Learned(project, page)
    assert (learned.added, learned.report.verdict) == ({"carry": ["code"]}, "green")


def test_a_key_is_not_carried_if_that_spoils_a_step_that_holds(project):
    carts = example("-X POST localhost:8000/carts", {"code": "c17" * 2}) + get("/carts/c17c17")
    listed = get("/coupons", {"coupons": [{"code": "winter23"}]})
    learned = Learned(project, carts, listed + example("-X PUT localhost:8000/books/winter23"))
    assert "carry" not in learned.added
    assert '# carry = ["code"]' in learned.text


def test_a_total_is_not_ignored_where_only_the_data_is_missing(project):
    page = "".join(get(f"/coupons?page={n}", {"used": [{"by": "a"}], "total": 9}) for n in "123")
    learned = Learned(project, page)
    assert (learned.added, set(codes(learned.report))) == ({}, {"needs-data"})


def test_shape_is_for_a_page_only_if_all_its_responses_are_samples(project):
    samples = get("/x", {"count": 9}) + get("/y", {"version": "1.0.0"}) + get("/z")
    mixed = get("/x?page=2", {"count": 9}) + get("/x?page=1", {"count": 3})
    learned = Learned(project, samples, mixed)
    assert learned.added == {
        "pages": [{"glob": "a.md", "match": "shape"}],
        "steps": [{"page": "b.md", "request": "GET /x", "contains": "page=2", "match": "shape"}],
    }
    assert learned.report.verdict == "green"


def test_shape_is_only_suggested_for_text_as_it_would_check_nothing(project):
    learned = Learned(project, "```sh\n$ curl localhost:8000/x\nAll is well.\n```\n")
    assert (learned.added, codes(learned.report)) == ({}, ["sample-differs"])
    assert "would pass any text" in learned.text


def test_a_step_of_few_words_is_told_from_another_by_its_whole_text(project):
    bare = '```http\nGET /x\n```\n\n```json\n{"count": 9}\n```\n\n'
    learned = Learned(project, bare + example("-X GET localhost:8000/x", {"count": 3}))
    assert (learned.added["steps"][0]["contains"], learned.report.verdict) == ("GET /x", "green")


def test_shape_is_not_given_to_a_step_that_cannot_be_told_from_one_that_holds(project):
    learned = Learned(project, get("/x", {"count": 9}) + get("/x", {"count": 3}))
    assert (learned.added, codes(learned.report)) == ({}, ["sample-differs"])
    assert '# match = "shape"  # shows sample data at $.count, but it would cover' in learned.text


@pytest.mark.parametrize(
    "red",
    [
        get("/x", {"count": 9, "open": False}),
        get("/x", {"total": 9}),
        block("curl localhost:8000/timed", '{"took": 5}'),
        block("curl $API_URL/x # -> 200"),
    ],
)
def test_a_red_finding_is_never_settled(project, red):
    learned = Learned(project, get("/z") + red)
    assert (learned.added, learned.report.verdict) == ({}, "red")


def test_a_key_is_not_ignored_for_all_if_it_is_red_anywhere(project):
    samples = "".join(get(f"/{each}", {"count": 9}) for each in "xyz")
    learned = Learned(project, samples, block("curl localhost:8000/x", '{"count": 9}'))
    assert ("ignore" in learned.added, codes(learned.report)) == (False, ["body-mismatch"])


PUT = example("-X PUT localhost:8000/books/dune")


def test_fresh_when_a_page_holds_alone_but_not_after_another(project):
    learned = Learned(project, PUT, PUT)
    assert (learned.added, learned.report.verdict) == ({"fresh": True}, "green")


def test_a_setting_of_the_users_is_left_as_it_is(project):
    config = CONFIG + "fresh = false\n"
    assert Learned(project, PUT, PUT, config=config).text == config


def test_setup_when_one_page_makes_what_others_miss(project):
    learned = Learned(project, get("/books/dune"), get("/books/dune"), PUT)
    assert (learned.added, learned.report.verdict) == ({"setup": ["c.md"]}, "green")


def test_setup_may_bring_out_a_bug_that_missing_data_hid(project):
    learned = Learned(project, get("/books/dune", {"title": "Dune"}), PUT)
    assert (learned.added, codes(learned.report)) == ({"setup": ["b.md"]}, ["body-mismatch"])


def test_setup_is_not_learned_if_it_makes_another_page_red(project):
    pages = get("/books/dune") * 3, get("/empty", {"empty": True}), PUT
    assert Learned(project, *pages).added == {}


def test_fresh_comes_with_the_setup_that_it_needs(project):
    other = PUT.replace("dune", "emma")
    learned = Learned(project, PUT, get("/books/dune"), other, other)
    assert learned.added == {"fresh": True, "setup": ["a.md"]}
    assert learned.report.verdict == "green"


def test_a_page_that_helps_no_other_is_not_setup(project):
    learned = Learned(project, get("/books/emma"), PUT)
    assert (learned.added, codes(learned.report)) == ({}, ["needs-data"])


def test_a_step_that_times_out_or_stops_the_server_is_skipped(project):
    pages = get("/x") + get("/slow"), example("-X POST localhost:8000/quit") + get("/x")
    learned = Learned(project, *pages, config=CONFIG + 'timeout = "500ms"\n')
    assert learned.added["steps"] == [
        {"page": "a.md", "request": "GET /slow", "skip": "times out"},
        {"page": "b.md", "request": "POST /quit", "skip": "stops the server"},
    ]
    assert learned.report.verdict == "green"


@pytest.mark.parametrize(
    ("url", "values"),
    [
        ("$API_URL/y", {"API_URL": "http://localhost:8000/api/v1"}),
        ("$SHOP_HOST/api/v1/y", {"SHOP_HOST": "http://localhost:8000"}),
        ("'http://<your-domain>/api/v1/y'", {"<your-domain>": "localhost:8000"}),
        ("http://$HOST:$PORT/api/v1/y", {"HOST": "localhost", "PORT": "8000"}),
    ],
)
def test_a_placeholder_for_the_usual_host_gets_its_value(project, url, values):
    learned = Learned(project, get("/api/v1/x") + get("/api/v1/z") + example(url))
    assert (learned.added, learned.report.verdict) == ({"vars": values}, "green")


def learn_at_url(site, page, **overrides):
    site.project.write("page.md", page)
    site.project.write("truegreen.toml", "[docs]\nall = true\n")
    report = learn_docs(load_config(site.project.root), **{"url": site.api.url} | overrides)
    return report, site.project.read("truegreen.toml")


@pytest.mark.parametrize(
    "commands",
    [
        ["-X DELETE $BILLING_URL/ok"],
        ["-X DELETE $OLD_URL/ok $OLD_URL/a", "-X DELETE $NEW_URL/ok"],
        ["-X DELETE localhost:9000/ok"],
        ["-X DELETE https://api.other.dev/ok"],
    ],
)
def test_nothing_is_sent_that_may_be_meant_for_another_server(site, commands):
    _, text = learn_at_url(site, get("/ok") * 3 + "".join(map(example, commands)))
    assert site.api.targets() == ["GET /ok"] * 3
    assert {key for key, value in tomllib.loads(text)["docs"].items() if value} == {"all"}
    assert "\n# " in text


def test_a_host_of_downloads_is_foreign(site):
    page = get("/ok") + example("https://files.acme.dev/books.json")
    assert tomllib.loads(learn_at_url(site, page)[1])["docs"]["foreign_hosts"] == ["files.acme.dev"]


def test_a_target_at_a_url_is_replayed_once_and_only_the_user_can_say_the_rest(site):
    site.api.answers |= {"POST /jobs": reply(202, {}), "GET /me": reply(401, {})}
    page = get("/me") + example("-d a localhost:8000/jobs") + get("/$KEY")
    report, text = learn_at_url(site, page)
    assert site.api.targets() == ["GET /me", "POST /jobs"]
    assert report.counts == {"runs": 1, "learned": 0, "suggested": 3}
    uncommented = tomllib.loads(text.replace("\n# ", "\n"))["docs"]
    assert set(uncommented) == {"all", "headers", "settle", "vars"}


@pytest.mark.parametrize(
    ("page", "target", "verdict", "code"),
    [
        (
            get("/$KEY") + get("/ok"),
            {"url": None, "serve": "exit 1"},
            "unmeasured",
            "target-unavailable",
        ),
        ("Words.\n", {}, "unmeasured", "nothing-checked"),
        (get("/ok"), {"url": None}, "refused", "no-target"),
    ],
)
def test_a_run_that_shows_nothing_writes_nothing(site, page, target, verdict, code):
    report, text = learn_at_url(site, page, **target)
    assert (report.verdict, codes(report), text) == (verdict, [code], "[docs]\nall = true\n")


def test_the_command_prints_the_diff_and_makes_a_config_if_there_is_none(project):
    project.write("shop.py", APP)
    project.write("a.md", get("/timed", {"took": 5}))
    result = project.run("docs", "--learn", "--all", "--app", "shop:app")
    assert (result.exit_code, "\n+ignore = [\n" in result.stdout) == (0, True)
    assert result.stdout.splitlines()[-1].startswith("docs: done")
    assert tomllib.loads(project.read("truegreen.toml")) == {"docs": {"ignore": ["took"]}}


APART = "It takes a moment.\n\nThe response looks like this:\n\n"


def fenced(language, text):
    return f"```{language}\n{text}\n```\n\n"


@pytest.mark.parametrize(
    ("below", "added"),
    [
        (APART + fenced("json", '{"count": 3}'), [{"response": "compare"}]),
        (APART + fenced("json", '{"count": 9}'), [{"response": "compare"}, {"match": "shape"}]),
        (APART + fenced("json", '{"hits": [{"a": 1}], "took": 2}'), [{"response": "none"}]),
        ("To return less, extend the filter:\n\n" + fenced("", "a > 1"), [{"response": "none"}]),
    ],
)
def test_it_finds_out_whether_output_that_stands_apart_is_the_response(project, below, added):
    learned = Learned(project, get("/x") + below)
    entries = [{"page": "a.md", "request": "GET /x"} | each for each in added]
    assert (learned.added, learned.report.verdict) == ({"steps": entries}, "green")


@pytest.mark.parametrize(
    ("below", "doubt"),
    [
        (APART + fenced("json", '{"count": 3, "total": 1}'), "the step is red with it"),
        (fenced("", "OK"), "it may be a sample, or wrong"),
        ("It returns:\n\n" + fenced("", "OK"), "it may be a sample, or wrong"),
    ],
)
def test_output_that_may_be_a_wrong_response_is_left_open(project, below, doubt):
    learned = Learned(project, get("/x") + below)
    assert (learned.added, codes(learned.report)) == ({}, ["response-not-compared"])
    assert doubt in learned.text


def test_a_placeholder_for_an_output_file_gets_a_name(project):
    saved = example("-o <path/to/file> localhost:8000/x")
    learned = Learned(project, saved + example("localhost:8000/x -d @<input>"))
    assert learned.added == {"vars": {"<path/to/file>": "answer.out"}}
    assert codes(learned.report) == ["undefined-variable"]


def test_each_sample_credential_that_is_refused_is_offered_under_vars(project):
    page = example("localhost:8000/private -H 'Authorization: Bearer sampleKey'")
    learned = Learned(project, page + example("localhost:8000/private -u ann:apple"))
    assert '# "Bearer sampleKey" = ""' in learned.text and '# "ann:apple" = ""' in learned.text
    assert "# headers" not in learned.text
    filled = {"Bearer sampleKey": "Bearer right"}
    assert codes(check_docs(load_config(project.root), vars=filled)) == ["needs-login"]


def test_a_step_that_times_out_only_after_another_page_is_not_skipped(project):
    breaks = example("-X PUT localhost:8000/books/dune")
    config = CONFIG + 'timeout = "0.5s"\n'
    learned = Learned(
        project, breaks, get("/empty", {"empty": True}) + get("/stuck"), config=config
    )
    assert (learned.added, learned.report.verdict) == ({"fresh": True}, "green")


def test_keys_are_ignored_in_a_step_that_shape_would_make_red(project):
    learned = Learned(project, get("/tags", {"tags": [], "open": True}))
    entry = {"page": "a.md", "request": "GET /tags", "ignore": ["tags"]}
    assert (learned.added, learned.report.verdict) == ({"steps": [entry]}, "green")


def test_a_slow_read_is_left_out_of_most_trials_and_is_still_learned(project, monkeypatch):
    monkeypatch.setattr("truegreen.docs.learn.leftovers._SLOW_SECONDS", 0.5)
    learned = Learned(project, get("/timed", {"took": 5}) + get("/slow", {"count": 9}))
    entry = {"page": "a.md", "request": "GET /slow", "match": "shape"}
    assert learned.added == {"ignore": ["took"], "steps": [entry]}


def test_a_step_that_only_just_comes_in_time_is_skipped(project, monkeypatch):
    monkeypatch.setattr("truegreen.docs.learn.leftovers._NEARLY", 0.09)
    learned = Learned(project, get("/x") + get("/slow"), config=CONFIG + 'timeout = "10s"\n')
    entry = {"page": "a.md", "request": "GET /slow", "skip": "times out"}
    assert learned.added == {"steps": [entry]}


def test_a_slow_start_does_not_count_against_the_first_step(project):
    project.write("late.py", "import time\ntime.sleep(0.6)\nfrom shop import app\n")
    learned = Learned(project, get("/x"), config=CONFIG + 'timeout = "0.5s"\n', app="late:app")
    assert (learned.added, learned.report.verdict) == ({}, "green")


def test_a_list_in_another_order_is_unordered(project):
    learned = Learned(project, get("/tags", {"kinds": ["b", "a"]}))
    entry = {"page": "a.md", "request": "GET /tags", "unordered": ["kinds"]}
    assert (learned.added, learned.report.verdict) == ({"steps": [entry]}, "green")
