"""`truegreen verify` against the bare commands, and `--status` against a no-op pre-commit."""

import itertools
import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import TRUEGREEN, Comparison, run, tool

_NO_OP_HOOK = """\
repos:
  - repo: local
    hooks:
      - {id: nothing, name: nothing, entry: "true", language: system, pass_filenames: false}
"""
_TESTS = 200
_GIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]


def cases(scratch: Path) -> Iterator[Comparison]:
    os.environ["PRE_COMMIT_HOME"] = str(scratch / "pre-commit")
    large = _python_project(scratch / "3500", 3_500)
    yield Comparison(
        "verify --status, 3,500 files",
        "a no-op pre-commit run -a",
        lambda: _verify(large, "--status"),
        lambda: _expect("Passed", run([tool("pre-commit"), "run", "-a"], large)),
        goal=0.5,
        rounds=15,
    )
    yield from _reuse_and_modules(scratch)
    yield _against_bare("Python, 3,500 files", large, _bare_python)
    yield _against_bare("Go", _go_project(scratch / "go"), _bare_go)
    yield _against_bare("Rust", _rust_project(scratch / "rust"), _bare_rust)
    yield _against_bare("Node", _node_project(scratch / "node"), _bare_node)
    small, huge = (_python_project(scratch / str(n), n) for n in (5_000, 50_000))
    for options in (["--status"], []):
        yield Comparison(
            f"{' '.join(['verify', *options])}, 50,000 files",
            "the same on 5,000",
            lambda options=options: _verify(huge, *options),
            lambda options=options: _verify(small, *options),
            goal=12,
            rounds=3,
        )


def _reuse_and_modules(scratch: Path) -> Iterator[Comparison]:
    pytest = [sys.executable, "-m", "pytest"]
    one = _repository(scratch / "amended", _slow_module(".", _TESTS))
    messages = (f"Message {number}" for number in itertools.count())
    yield Comparison(
        "verify --if-stale after amending a message",
        "the test command, of 2 s",
        lambda: _verify(one, "--if-stale"),
        lambda: _expect(f"{_TESTS} passed", run(pytest, one)),
        goal=0.1,
        prepare=lambda: run([*_GIT, "commit", "-q", "--amend", "-m", next(messages)], one),
    )
    files = {
        path: text for name in "abcd" for path, text in _slow_module(name, _TESTS // 4).items()
    }
    four = _repository(scratch / "four", files)

    def one_after_another() -> None:
        for name in "abcd":
            run([sys.executable, "-m", "compileall", "-q", "."], four / name)
            _expect(f"{_TESTS // 4} passed", run(pytest, four / name))

    yield Comparison(
        "verify, four modules",
        "their commands one after another",
        lambda: _verify(four),
        one_after_another,
        goal=0.65,
        rounds=3,
    )


def _slow_module(folder: str, tests: int) -> dict[str, str]:
    """A Python module whose tests keep a core busy for 2 s in all."""
    source = f"""
import time, pytest

@pytest.mark.parametrize("number", range({tests}))
def test_works(number):
    end = time.process_time() + {2 / tests}
    while time.process_time() < end:
        pass
"""
    files = {"pytest.ini": "", ".gitignore": "__pycache__/\n", "test_work.py": source}
    return {f"{folder}/{name}": text for name, text in files.items()}


def _against_bare(name: str, root: Path, bare: Callable[[Path], None]) -> Comparison:
    return Comparison(
        f"verify, {name}", "the bare commands", lambda: _verify(root), lambda: bare(root), 1.05, 0.2
    )


def _verify(root: Path, *options: str) -> None:
    report = json.loads(run([TRUEGREEN, "verify", "--json", *options], root))
    _expect(f"green {_TESTS}", f"{report['verdict']} {report['tests_executed']}")


def _expect(text: str, output: str) -> None:
    if text not in output:
        raise RuntimeError(f"expected {text!r} in {output[-500:]!r}")


def _repository(root: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        # git reads again every file that is as new as its index, as few are in a real checkout.
        os.utime(root / name, (1e9, 1e9))
    for arguments in (["init", "-b", "main"], ["add", "-A"], ["commit", "-qm", "Start"]):
        run([*_GIT, *arguments], root)
    _verify(root)
    return root


def _python_project(root: Path, count: int) -> Path:
    files = {
        "pyproject.toml": "[tool.ruff.format]\n[tool.pytest.ini_options]\ntestpaths = ['tests']\n",
        ".gitignore": "__pycache__/\n",
        ".pre-commit-config.yaml": _NO_OP_HOOK,
        "tests/test_all.py": "\n\n".join(f"def test_{n}():\n    pass\n" for n in range(_TESTS)),
    }
    for n in range(count - len(files)):
        files[f"app/part{n // 50}/module{n}.py"] = f"def value():\n    return {n}\n"
    return _repository(root, files)


def _bare_python(root: Path) -> None:
    run([sys.executable, "-m", "compileall", "-q", "app", "tests"], root)
    run([tool("ruff"), "check", "."], root)
    _expect(f"{_TESTS} passed", run([sys.executable, "-m", "pytest"], root))
    run([tool("ruff"), "format", "--check", "."], root)


def _go_project(root: Path) -> Path:
    tool("go")
    files = {"go.mod": "module bench\n\ngo 1.21\n"}
    tests = "".join(f"\nfunc Test{n}(t *testing.T) {{}}\n" for n in range(_TESTS // 4))
    for name in "abcd":
        files[f"{name}/{name}.go"] = f"package {name}\n"
        files[f"{name}/{name}_test.go"] = f'package {name}\n\nimport "testing"\n{tests}'
    return _repository(root, files)


def _bare_go(root: Path) -> None:
    run(["go", "build", "./..."], root)
    run(["go", "vet", "./..."], root)
    _expect("ok  \tbench/d", run(["go", "test", "-count=1", "./..."], root))
    run(["gofmt", "-l", "."], root)


def _rust_project(root: Path) -> Path:
    tool("cargo")
    files = {
        "Cargo.toml": '[package]\nname = "bench"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "target/\nCargo.lock\n",
        "src/lib.rs": "".join(f"#[test]\nfn test_{n}() {{}}\n" for n in range(_TESTS)),
    }
    return _repository(root, files)


def _bare_rust(root: Path) -> None:
    run(["cargo", "build", "--workspace"], root)
    run(["cargo", "clippy", "--workspace"], root)
    _expect(f"{_TESTS} passed", run(["cargo", "test", "--workspace", "--no-fail-fast"], root))
    run(["cargo", "fmt", "--check"], root)


def _node_project(root: Path) -> Path:
    tool("node")
    tests = "".join(f"test('{n}', () => {{}});\n" for n in range(_TESTS // 4))
    files = {f"{name}.test.js": f"const test = require('node:test');\n{tests}" for name in "abcd"}
    return _repository(root, {"package.json": '{"scripts": {"test": "node --test"}}', **files})


def _bare_node(root: Path) -> None:
    _expect(f"pass {_TESTS}", run(["node", "--test"], root))
