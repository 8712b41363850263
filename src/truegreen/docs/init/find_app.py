"""Guessing from a project's files how its app is started. None of the project's code is run."""

import ast
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.files import read_bytes
from truegreen.core.findings import Refusal
from truegreen.core.interpreter import project_python

# Each class or function that makes an app, and the package that it comes from.
_MAKERS = {
    "FastAPI": "fastapi",
    "Flask": "flask",
    "Starlette": "starlette",
    "Quart": "quart",
    "Litestar": "litestar",
    "Bottle": "bottle",
    "get_wsgi_application": "django",
    "get_asgi_application": "django",
}
# Paths of tests and samples, which are less likely to hold the project's own app or description.
ASIDE = (
    r"(?:^|/)(?:tests?|docs?|examples?|samples?|benchmarks?|scripts|fixtures)/|(?:^|/)(?:con)?test"
)
_PRINT_MISSING = (
    "import sys; del sys.path[0]; from importlib.util import find_spec;"
    "print(*(name for name in sys.argv[1:] if not find_spec(name)))"
)
_SECONDS_TO_ASK = 10


class App(Struct):
    # Such as `shop.main:app`.
    reference: str
    # The package that it needs. A plain WSGI or ASGI function needs none.
    framework: str | None
    is_aside: bool
    is_installed: bool = True


def find_apps(config: Config, files: list[str]) -> list[App]:
    """The WSGI and ASGI apps that `files` define, the likeliest first."""
    hint = re.compile("|".join((*_MAKERS, "start_response", "receive, send")).encode())
    ranked = []
    for name in (each for each in files if each.endswith(".py")):
        with suppress(Refusal, SyntaxError, ValueError, RecursionError):
            if hint.search(source := read_bytes(config.root / name, name)):
                path = PurePosixPath(name.removeprefix("src/")).with_suffix("")
                module = ".".join(path.parts).removesuffix(".__init__")
                for attribute, framework in _apps_in(ast.parse(source)):
                    app = App(f"{module}:{attribute}", framework, bool(re.search(ASIDE, name)))
                    is_unusual = attribute not in ("app", "application")
                    rank = app.is_aside, path.name == "asgi", is_unusual, len(path.parts)
                    ranked.append((rank, app))
    apps = [app for _, app in sorted(ranked, key=lambda each: (each[0], each[1].reference))]
    missing = _missing_packages(config, {app.framework for app in apps if app.framework})
    for app in apps:
        app.is_installed = app.framework not in missing
    return apps


def guess_serve_command(root: Path) -> str | None:
    commands = {"go.mod": "go run .", "Cargo.toml": "cargo run", "package.json": "npm start"}
    return next((command for name, command in commands.items() if (root / name).exists()), None)


def _missing_packages(config: Config, packages: set[str]) -> set[str]:
    """The packages that the project's interpreter lacks. None is imported to find out."""
    if not packages:
        return packages
    command = [project_python(config), "-c", _PRINT_MISSING, *packages]
    try:
        asked = subprocess.run(command, capture_output=True, check=True, timeout=_SECONDS_TO_ASK)
    except (OSError, subprocess.SubprocessError):
        return packages
    return packages & set(asked.stdout.decode(errors="replace").split())


def _apps_in(module: ast.Module) -> Iterator[tuple[str, str | None]]:
    """The name of each app, or of a factory that needs no argument, and its framework."""
    makers = dict(_MAKERS)
    for node in module.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            parameters = [each.arg for each in node.args.args]
            calls = (_MAKERS.get(_called(each)) for each in ast.walk(node))
            if parameters[1:] in (["start_response"], ["receive", "send"]):
                yield node.name, None
            elif framework := next(filter(None, calls), None):
                makers[node.name] = framework
                if len(parameters) == len(node.args.defaults) and isinstance(node, ast.FunctionDef):
                    yield f"{node.name}()", framework
        elif isinstance(node, ast.Assign | ast.AnnAssign) and _called(node.value) in makers:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name):
                yield target.id, makers[_called(node.value)]


def _called(node: ast.AST | None) -> str:
    """The name of the function that `node` calls, or "" if it is no call."""
    if not isinstance(node, ast.Call):
        return ""
    return getattr(node.func, "id", "") or getattr(node.func, "attr", "")
