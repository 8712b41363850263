"""grep, head and tail against the real programs, and jq's command line."""

import subprocess

import pytest

from tests.support.tools import require
from truegreen.curl.errors import Broken, Unsupported
from truegreen.docs.filters.choosing import choose_filter
from truegreen.docs.filters.engine import FilterFailed, Sandbox

TEXT = b'HTTP/1.1 200 OK\r\nX-Id: a1\r\n\r\n{"id":"a+b","n":12}\nup 1\nUP|down\n(x)\nlast'
JSON = '{"a": {"b": [1, "é"]}, "z": null}'.encode()


@pytest.fixture(scope="module")
def run():
    sandbox = Sandbox()
    yield lambda arguments, data: choose_filter(arguments, None, sandbox)(data)
    sandbox.close()


@pytest.mark.parametrize(
    "command",
    [
        *("head", "head -2", "head -n 3", "head -n0", "head -c 5", "head -n -2", "head --lines=1"),
        *("tail", "tail -1", "tail -n 2", "tail -n +3", "tail -c 3", "tail -n 0"),
        *("grep up", "grep -i ^up", "grep -v u", "grep -c u", "grep -q up", "grep -m1 -i up"),
        *("grep a+b", "grep -E a+b", r"grep up\|last", "grep -E up|last", "grep UP|down"),
        *("grep (x)", r"grep -E \(x\)", "grep -F (x)", "grep -w u", "grep -x last", r"grep \d"),
        *('grep -o "id":"[^"]*"', "grep -oE [[:digit:]]+", r"grep -oP \d+", r"grep -o \<u."),
        *("grep -A1 -e OK -e down", "grep -B2 up", "grep -C1 n", "grep none"),
    ],
)
def test_it_prints_what_the_real_program_prints(run, command):
    name, *arguments = command.split()
    real = subprocess.run([require(name), *arguments], input=TEXT, capture_output=True)
    assert run([name, *arguments], TEXT) == real.stdout


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["jq", ".a.b"], '[\n  1,\n  "é"\n]\n'),
        (["jq", "-c", "."], '{"a":{"b":[1,"é"]},"z":null}\n'),
        (["jq", "-r", ".a.b[1]"], "é\n"),
        (["jq", ".a.b[1]", "--ascii-output"], '"\\u00e9"\n'),
        (["jq", "-j", ".a.b[]"], "1é"),
        (["jq", ".gone.deeper"], "null\n"),
        (["jq", ".a.b[5]"], "null\n"),
        (["jq", "-sc", "map(.z)"], "[null]\n"),
        (["jq", "-cS", "{b: 1, a: 2} # a comment"], '{"a":2,"b":1}\n'),
        (["jq", "-c", "--arg", "k", "z", "--argjson", "n", "1", "[has($k), $n]"], "[true,1]\n"),
        (["jq", "-c", "{env: .z}"], '{"env":null}\n'),
    ],
)
def test_jq(run, arguments, printed):
    assert run(arguments, JSON).decode() == printed


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["jq", "-e", ".z"], FilterFailed),
        (["jq", ".a.b.c"], FilterFailed),
        (["jq", ".a |"], Broken),
        (["jq", "--rawfile", "a", "b"], Unsupported),
        (["grep", "-r", "a"], Unsupported),
        (["grep", "a", "file"], Unsupported),
        (["tail", "-f"], Unsupported),
        (["python3", "-c", "print(1)"], Unsupported),
    ],
)
def test_what_fails_or_is_not_replayed(run, arguments, problem):
    with pytest.raises(problem):
        run(arguments, JSON)


def test_jq_has_no_environment(monkeypatch):
    monkeypatch.setenv("PLANTED", "1")
    sandbox = Sandbox()
    assert sandbox.call("run_jq", "env", "null", False) == ["{}"]
    sandbox.close()
