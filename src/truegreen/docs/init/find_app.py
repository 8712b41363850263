"""Guessing how a project's app is started, from its files alone."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from truegreen.core.files import read_bytes
from truegreen.core.findings import Refusal

_MAKERS = (
    "FastAPI",
    "Flask",
    "Starlette",
    "Quart",
    "Litestar",
    "Bottle",
    "get_wsgi_application",
    "get_asgi_application",
)
_ASIDE = (
    r"(?:^|/)(?:tests?|docs?|examples?|samples?|benchmarks?|scripts|fixtures)/|(?:^|/)(?:con)?test"
)


def find_apps(root: Path, files: list[str]) -> list[str]:
    """References such as `shop.main:app`, the likeliest first."""
    hint = re.compile("|".join((*_MAKERS, "start_response", "receive, send")).encode())
    ranked = []
    for name in files:
        with suppress(Refusal, SyntaxError, ValueError, RecursionError):
            if name.endswith(".py") and hint.search(source := read_bytes(root / name, name)):
                path = PurePosixPath(name.removeprefix("src/")).with_suffix("")
                module = ".".join(path.parts).removesuffix(".__init__")
                rank = bool(re.search(_ASIDE, name)), path.name == "asgi"
                for attribute in _apps_in(ast.parse(source)):
                    is_usual = attribute in ("app", "application")
                    ranked.append((*rank, not is_usual, len(path.parts), f"{module}:{attribute}"))
    return [each[-1] for each in sorted(ranked)]


def guess_serve_command(root: Path) -> str | None:
    commands = {"go.mod": "go run .", "Cargo.toml": "cargo run", "package.json": "npm start"}
    return next((command for name, command in commands.items() if (root / name).exists()), None)


def _apps_in(module: ast.Module) -> Iterator[str]:
    makers = set(_MAKERS)
    for node in module.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            parameters = [each.arg for each in node.args.args]
            if parameters[1:] in (["start_response"], ["receive", "send"]):
                yield node.name
            elif any(_called(each) in _MAKERS for each in ast.walk(node)):
                makers.add(node.name)
                if len(parameters) == len(node.args.defaults) and isinstance(node, ast.FunctionDef):
                    yield f"{node.name}()"
        elif isinstance(node, ast.Assign | ast.AnnAssign) and _called(node.value) in makers:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name):
                yield target.id


def _called(node: ast.AST | None) -> str | None:
    if not isinstance(node, ast.Call):
        return None
    return getattr(node.func, "id", None) or getattr(node.func, "attr", None)
