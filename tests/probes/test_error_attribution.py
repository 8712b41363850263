"""Which sites are behind a rejection. A line that ends in `#key Name` is a site."""

import json
import re
import sys

import pytest

from truegreen.probes import triggers

PRELUDE = """\
import sys
from contextlib import suppress
class Bad(Exception): pass
Alias, errors = Bad, sys.modules[__name__]
def same(value): return value
def fail(*arguments): raise Bad
def report(message): pass
"""


def watch(project, source, cache=None):
    path = project.write("calc.py", PRELUDE + source)
    marks = [
        (found[1], number, number, "raise", found[2], re.findall("'(.*?)'", line))
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (found := re.search(r"#(\w+) (\w+)$", line))
    ]
    triggers.watch({str(path): marks}, cache)


def sites(project, *body, before=""):
    watch(project, before + "\ndef run():\n" + "".join(f"    {line}\n" for line in body))
    answer = triggers.call("calc:run", [], ["Bad", "KeyError"])
    assert (answer["verdict"], answer["unwatched"]) == ("rejects", ())
    return "".join(sorted(answer["sites"]))


@pytest.mark.parametrize(
    "line",
    [
        "raise Bad #a Bad",
        "raise error #a Bad",
        "raise same(Bad(str(1))) #a Bad",
        "raise errors.Bad(str(1)) from None #a Bad",
        "fail(errors.Bad(str(1)), same(1)) #a fail",
        "errors.fail(str(1)) #a fail",
        "raise fail(str(1)) #a Other",
        "raise Alias(str(1)); raise #a Bad",
    ],
)
def test_a_site_is_found_among_the_other_calls_of_its_line(project, line):
    assert sites(project, "error = Bad()", line) == "a"


def test_a_site_that_cannot_be_told_from_its_neighbours_is_named(project):
    watch(project, "def run():\n    same(fail(1)) #a Other\n")
    answer = triggers.call("calc:run", [], ["Bad"])
    assert (answer["sites"], answer["unwatched"]) == ((), ("a",))


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        (["Bad('long enough') #a Bad", "raise Bad('long enough') #b Bad"], "b"),
        (["Bad('long enough') #a Bad", "raise KeyError('so: long enough')"], "a"),
        (["error = Bad('long enough') #a Bad", "Bad('long enough') #b Bad", "raise error"], "a"),
        (["Bad('no') #a Bad", "raise KeyError('not known')"], ""),
        (["Bad('dropped') #a Bad", "raise KeyError"], ""),
        (["report('dropped') #a report", "raise Bad('other') #b Bad"], "b"),
        (["error = Bad() #a Bad", "error.itself = error", "raise error"], "a"),
    ],
)
def test_a_site_counts_only_if_its_error_is_raised_held_or_quoted(project, body, keys):
    assert sites(project, *body) == keys


def answered(project, text, *body):
    """As for an app, whose rejection is a response with this text."""
    watch(project, "def run():\n" + "".join(f"    {line}\n" for line in body))
    for _ in range(2):
        triggers.call("calc:run", [], [])
    answer = triggers.attribute(text)
    assert (answer["verdict"], answer["text"]) == ("rejects", text)
    return "".join(sorted(answer["sites"]))


@pytest.mark.parametrize(
    ("text", "keys"), [("no name", "a"), ("no name, no title", "ab"), ("", "")]
)
def test_a_helper_that_returns_nothing_is_known_by_its_message(project, text, keys):
    body = ["report('no name') #a report", "report('no title') #b report"]
    assert answered(project, text, *body) == keys


def test_a_value_that_helpers_share_does_not_bring_back_an_earlier_call_s_site(project):
    source = """
def refuse(message): return False
def first(): refuse('no name') #a refuse
def second(): refuse('no title') #b refuse
"""
    watch(project, source)
    triggers.call("calc:first", [], []), triggers.call("calc:second", [], [])
    assert triggers.attribute("no title")["sites"] == ("b",)


def test_a_text_vouches_for_one_of_the_sites_that_share_it(project):
    body = ["Bad('no name') #a Bad", "Bad('no name') #b Bad"]
    assert answered(project, "error: no name", *body) == "b"


def test_a_rejection_names_its_exception_and_no_sites_if_no_source_was_loaded(project):
    triggers.watch({}, None)
    answer = triggers.call("builtins:int", ["x"], ["ValueError"])
    assert (answer["verdict"], answer["text"].partition(":")[0]) == ("rejects", "ValueError")
    assert "sites" not in answer


@pytest.mark.parametrize(
    ("function", "rejects"),
    [
        ("json:loads", ["KeyError", "ValueError"]),
        ("json:loads", ["JSONDecodeError"]),
        ("json:loads", ["json.JSONDecodeError"]),
        ("json:loads", ["json.decoder:JSONDecodeError"]),
        ("os:stat", ["IOError"]),
    ],
)
def test_an_exception_goes_by_any_of_its_names(project, function, rejects):
    assert triggers.call(function, ["x"], rejects)["verdict"] == "rejects"


@pytest.mark.parametrize("rejects", [[], ["KeyError"], ["Error"], ["other.JSONDecodeError"]])
def test_an_exception_that_is_not_listed_is_a_crash(project, rejects):
    with pytest.raises(json.JSONDecodeError):
        triggers.call("json:loads", ["x"], rejects)


def test_false_rejects_only_from_a_predicate(project):
    assert triggers.call("json:loads", ["false"], [])["verdict"] == "accepts"
    verdicts = [
        triggers.call_predicate("json:loads", [each], [])["verdict"] for each in ("false", "0")
    ]
    assert verdicts == ["rejects", "accepts"]


def test_what_is_not_a_function_is_not_taken_to_reject(project):
    with pytest.raises(TypeError, match="not a function"):
        triggers.call("os:sep", ["x"], ["TypeError"])


def test_cached_code_is_used_until_the_source_changes_or_the_cache_is_damaged(project, tmp_path):
    def load(message):
        sys.modules.pop("calc", None)
        watch(project, f"KEPT = Bad({message!r}) #a Bad\n", str(tmp_path / "cache"))
        return str(__import__("calc").KEPT)

    assert [load("one"), load("two")] == ["one", "two"]
    (stored,) = (tmp_path / "cache").iterdir()
    written = stored.stat().st_mtime_ns
    assert (load("two"), stored.stat().st_mtime_ns) == ("two", written)
    stored.write_bytes(stored.read_bytes().replace(b"two", b"six"))
    assert load("two") == "two"
