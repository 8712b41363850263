"""grep, head and tail against the real programs, and jq's command line."""

import json
import subprocess

import pytest

from tests.support.tools import require
from truegreen.core.step_errors import Broken, Unsupported
from truegreen.docs.session.files import PageFiles
from truegreen.docs.session.filters.sandbox import FilterFailed, Sandbox
from truegreen.docs.session.filters.table import choose_filter

TEXT = b'HTTP/1.1 200 OK\r\nX-Id: a1\r\n\r\n{"id":"a+b","n":12}\nup 1\nUP|down\n(x)\nlast'
JSON = '{"a": {"b": [1, "é"]}, "z": null}'.encode()


@pytest.fixture(scope="module")
def run():
    sandbox = Sandbox()
    yield lambda arguments, data, files=None: choose_filter(arguments, files, sandbox)(data)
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
        *("head -n -0", "egrep up|last", "grep -F .", "grep -x up", "grep -o x*", "grep -oi u"),
        *("grep -B1 -e X- -e last", "grep -A0 -e OK -e last", "grep -m2 -e OK -e last"),
        *(r"grep -o \w\.", r"grep -o \w", r"grep -o [\d]", r"grep p\<", r"grep -o .\>"),
    ],
)
def test_it_prints_what_the_real_program_prints(run, command):
    name, *arguments = command.split()
    real = subprocess.run([require(name), *arguments], input=TEXT, capture_output=True)
    assert run([name, *arguments], TEXT) == real.stdout


@pytest.mark.parametrize("text", [b"", b'"$ref": "^1.2"\nref\n$5\n1 ref\n'])
@pytest.mark.parametrize(
    "command",
    [
        *("grep $ref", 'grep "^1', "grep ^$5$", r"grep \(^ref$\)", r"grep ref$\|^1", r"grep \$r"),
        *("grep -E $ref", 'grep -E "^1', "grep -E (^ref$)", "grep -v ref", "grep -c ^"),
    ],
)
def test_a_caret_or_a_dollar_is_an_anchor_where_it_is_one_for_grep(run, command, text):
    name, *arguments = command.split()
    real = subprocess.run([require(name), *arguments], input=text, capture_output=True)
    assert run([name, *arguments], text) == real.stdout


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
        (["jq", "-e", ".a.b[0]"], "1\n"),
        (["jq", "--indent", "4", ".z"], "null\n"),
        (["jq", "-ra", ".a.b[1]"], '"\\u00e9"\n'),
    ],
)
def test_jq(run, arguments, printed):
    assert run(arguments, JSON).decode() == printed


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["jq", "-e", ".z"], FilterFailed),
        (["jq", "-e", "false"], FilterFailed),
        (["jq", "-e", "empty"], FilterFailed),
        (["jq", ".a.b.c"], FilterFailed),
        (["jq", ".", "--arg", "k"], Unsupported),
        (["jq", "--arg", "a-b", "1", "."], Unsupported),
        (["jq", ".", "--indent"], Unsupported),
        (["json_pp", "-t", "dumper"], Unsupported),
        ([], Unsupported),
        (["grep", "-i"], Unsupported),
        (["grep", "[[:punct:]]"], Unsupported),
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


@pytest.mark.parametrize(
    ("path", "data"), [(".[0]", b'{"": 1}'), (".a", b"[1]"), (".a", b'{"a": 1} 2')]
)
def test_jq_fails_on_a_path_into_the_wrong_kind_of_value(run, path, data):
    with pytest.raises(FilterFailed, match="Cannot index"):
        run(["jq", path], data)


@pytest.mark.parametrize(("arguments", "printed"), [(["[0]"], b"[0]\n"), (["-s", "."], b"[[7]]\n")])
def test_jq_builds_an_array_where_it_is_asked_to(run, arguments, printed):
    assert run(["jq", "-c", *arguments], b"[7]") == printed


def test_jq_reads_the_files_that_it_is_given_and_not_the_pipe(run, project):
    project.write("a.json", '{"z": 1}')
    project.write("b.json", '{"z": 2}')
    files = PageFiles(project.root, "README.md")
    assert run(["jq", ".z", "a.json", "b.json"], JSON, files) == b"1\n2\n"


@pytest.mark.parametrize("command", ["json_pp", "json_pp -json_opt pretty", "python3 -m json.tool"])
def test_a_pretty_printer_keeps_the_value(run, command):
    assert json.loads(run(command.split(), JSON)) == json.loads(JSON)


def test_jq_has_no_environment(monkeypatch):
    monkeypatch.setenv("PLANTED", "1")
    sandbox = Sandbox()
    assert sandbox.call("run_jq", "env", "null", False) == ["{}"]
    sandbox.close()
