"""`parity`, `check` and `harvest` against the least that a script of one's own would do."""

import json
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import TRUEGREEN, Comparison, run

_MODULES = 35
_SITES_EACH = 20
_SITES = _MODULES * _SITES_EACH

_PACKAGE = """\
from importlib import import_module

class Rejected(Exception):
    pass

_MODULES = [import_module(f"subject.m{{number}}") for number in range({modules})]

def evaluate(text):
    return text if text.isdigit() else _MODULES[int(text.split("-")[0])].evaluate(text)
"""

_TESTS = f"""\
import pytest
from subject import Rejected, evaluate

@pytest.mark.parametrize("module", range({_MODULES}))
@pytest.mark.parametrize("site", range({_SITES_EACH}))
def test_rejected(module, site):
    with pytest.raises(Rejected):
        evaluate(f"{{module}}-{{site}}")
"""

_PARITY_TESTS = """\
import glob, json, pytest, subject

ENTRIES = [e for name in glob.glob("rejections/*.json") for e in json.load(open(name))["entries"]]

@pytest.mark.parametrize("trigger", [entry["trigger_query"] for entry in ENTRIES])
def test_both_reject(trigger):
    with pytest.raises(subject.Rejected):
        subject.evaluate(trigger)
    with pytest.raises(ValueError):
        int(trigger)
"""

_BARE_LOOP = """\
import glob, json, subject, subprocess, sys

def rejects(function, error, trigger):
    try:
        function(trigger)
    except error:
        return True

def command(trigger):
    subprocess.run(["grep", "-qx", "[0-9]*"], input=trigger.encode(), check=True)

reference = (command, subprocess.CalledProcessError) if sys.argv[1:] else (int, ValueError)
entries = [e for name in glob.glob("rejections/*.json") for e in json.load(open(name))["entries"]]
print(sum(
    rejects(subject.evaluate, subject.Rejected, e["trigger_query"])
    and rejects(*reference, e["trigger_query"]) for e in entries
))
"""

_CALL = '{ call = "builtins:int", rejects = ["ValueError"] }'
_COMMAND = '{ command = ["grep", "-qx", "[0-9]*"], rejects = [1] }'


def cases(scratch: Path) -> Iterator[Comparison]:
    _write_project(scratch)

    def ours(subcommand: str, count: str, *arguments: str) -> None:
        report = json.loads(
            run([TRUEGREEN, "rejections", subcommand, "--json", *arguments], scratch)
        )
        assert report["counts"][count] == _SITES, report["summary"]

    def pytest(name: str) -> None:
        assert f"{_SITES} passed" in run([sys.executable, "-m", "pytest", "-q", name], scratch)

    def loop(*arguments: str) -> None:
        assert int(run([sys.executable, "loop.py", *arguments], scratch)) == _SITES

    def harvest() -> None:
        ours("harvest", "harvested", "--", "-q", "test_subject.py")

    yield Comparison(
        f"`harvest`, {_SITES} sites",
        "the same pytest run",
        harvest,
        lambda: pytest("test_subject.py"),
        rounds=3,
        prepare=lambda: shutil.rmtree(scratch / "rejections", ignore_errors=True),
    )
    if not (scratch / "rejections").exists():
        harvest()
    check, parity = partial(ours, "check", "reached"), partial(ours, "parity", "parity")
    by_pytest = partial(pytest, "test_parity.py")
    size = f"{_SITES} triggers"
    yield Comparison(f"`check`, {size}", "a pytest case for each", check, by_pytest)
    yield Comparison(f"`parity`, {size}, `call`", "a pytest case for each", parity, by_pytest)
    yield Comparison(f"`parity`, {size}, `call`", "a bare loop in one process", parity, loop)
    _configure(scratch, _COMMAND)
    peer = "a bare loop over `subprocess.run`"
    yield Comparison(f"`parity`, {size}, `command`", peer, parity, partial(loop, "grep"), rounds=3)


def _write_project(root: Path) -> None:
    (root / "subject").mkdir()
    (root / "subject/__init__.py").write_text(_PACKAGE.format(modules=_MODULES))
    for module in range(_MODULES):
        sites = range(_SITES_EACH)
        checks = "".join(
            f'def check{site}(text):\n    if text == "{module}-{site}":\n'
            f'        raise Rejected(f"bad input {{text}}")\n\n'
            for site in sites
        )
        calls = "".join(f"    check{site}(text)\n" for site in sites)
        source = f"from subject import Rejected\n\n{checks}def evaluate(text):\n{calls}"
        (root / f"subject/m{module}.py").write_text(source)
    (root / "test_subject.py").write_text(_TESTS)
    (root / "test_parity.py").write_text(_PARITY_TESTS)
    (root / "loop.py").write_text(_BARE_LOOP)
    _configure(root, _CALL)


def _configure(root: Path, reference: str) -> None:
    (root / "truegreen.toml").write_text(
        f"python = {json.dumps(sys.executable)}\n[rejections.heads.subject]\n"
        'sources = ["subject/"]\nerrors = ["Rejected"]\ncontrol = "1"\n'
        f'subject = {{ call = "subject:evaluate" }}\nreference = {reference}\n'
    )
