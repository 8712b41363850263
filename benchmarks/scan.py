"""Scanning source for error sites."""

import importlib.util
import itertools
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import TRUEGREEN, Comparison, Missing, empty_cache, run, tool

PARSE_AND_WALK = """
import ast, pathlib
raises = 0
for path in pathlib.Path("django").rglob("*.py"):
    for node in ast.walk(ast.parse(path.read_bytes())):
        raises += type(node) is ast.Raise
print(raises)
"""
GO_ORACLE = Path(__file__).parent.parent / "tests/rejections/sites/oracle.go"
GO_PACKAGES = ("net/http", "encoding", "go/types")


def cases(scratch: Path) -> Iterator[Comparison]:
    yield from _django(scratch / "python")
    yield _growth(scratch / "growth")
    yield _go(scratch / "go")


def _scan(root: Path, *paths: str, at_least: int) -> None:
    closing = run([TRUEGREEN, "rejections", "scan", *paths], root).splitlines()[-1]
    found = re.search(r"([\d,]+) sites", closing)
    assert found and int(found[1].replace(",", "")) >= at_least, closing


def _django(root: Path) -> Iterator[Comparison]:
    installed = importlib.util.find_spec("django")
    if installed is None or installed.origin is None:
        raise Missing("django is not installed")
    source = Path(installed.origin).parent
    shutil.copytree(source, root / "django", ignore=shutil.ignore_patterns("__pycache__"))
    edits = itertools.count()

    def edit() -> None:
        number = next(edits)
        with open(root / "django/forms/fields.py", "a") as file:
            file.write(f"\n\ndef added_{number}():\n    raise ValueError('edit {number}')\n")

    def ours() -> None:
        _scan(root, "django", at_least=2000)

    def theirs() -> None:
        assert int(run([sys.executable, "-c", PARSE_AND_WALK], root)) >= 2000

    peer = "ast.parse and ast.walk"
    yield Comparison("First scan of Django", peer, ours, theirs, 1.0, prepare=empty_cache)
    yield Comparison("Scan of Django after one edit", peer, ours, theirs, 0.5, prepare=edit)


def _growth(root: Path) -> Comparison:
    for name, files in (("small", 40), ("large", 400)):
        (root / name).mkdir(parents=True)
        for number in range(files):
            (root / name / f"module_{number}.py").write_text(_module(number))

    def first_scan(name: str, sites: int) -> None:
        empty_cache()
        _scan(root, name, at_least=sites)

    return Comparison(
        "First scan of 20,000 sites",
        "the same of 2,000",
        lambda: first_scan("large", 20_000),
        lambda: first_scan("small", 2000),
        12,
        rounds=3,
    )


def _module(number: int) -> str:
    """Fifty sites, in ten functions that each call the one before."""
    lines = [f"BAD = 'module {number}: bad value {{}}'"]
    for function in range(10):
        lines.append(f"def check_{function}(value):")
        for limit in range(5):
            lines += [f"    if value > {limit}:", "        raise ValueError(BAD.format(value))"]
        lines.append(f"    return check_{function - 1}(value)" if function else "    return value")
    return "\n".join(lines) + "\n"


def _go(root: Path) -> Comparison:
    root.mkdir()
    library = Path(run([tool("go"), "env", "GOROOT"], root).strip(), "src")
    for package in GO_PACKAGES:
        shutil.copytree(library / package, root / package)
    run([tool("go"), "build", "-o", root / "oracle", GO_ORACLE], root)

    def theirs() -> None:
        assert len(run([root / "oracle", *GO_PACKAGES], root).splitlines()) >= 300

    return Comparison(
        "First scan of net/http, encoding and go/types",
        "go/ast, which gathers no evidence",
        lambda: _scan(root, *GO_PACKAGES, at_least=300),
        theirs,
        prepare=empty_cache,
        rounds=3,
    )
