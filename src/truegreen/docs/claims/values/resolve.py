"""Looking up what a claim cites: a Python attribute, a Go constant, a key, files or routes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache, cached_property
from typing import Any

from truegreen.core.config import Config, parse_toml
from truegreen.core.data_files import load_data_file
from truegreen.core.files import decode
from truegreen.core.findings import Refusal
from truegreen.core.git import project_files
from truegreen.core.globs import path_matcher
from truegreen.core.interpreter import project_python
from truegreen.core.worker import Worker, WorkerError
from truegreen.docs.checkout_files import read_in_project
from truegreen.docs.claims.routes.sources import HOW_TO_KNOW, known_routes
from truegreen.docs.settings import DocsSettings
from truegreen.http.target import Target
from truegreen.http.transport import NoAnswer

_DOCUMENTS = (".toml", ".json", ".jsonc", ".json5", ".yaml", ".yml")
_NAME = r"""(?:"([^"]*)"|'([^']*)'|([^.\[\]"']+))"""


class BadReference(Exception):
    """The reference has none of the known forms, such as `module:NAME`."""


class NoSuchValue(Exception):
    """The reference is well formed, but what it names does not exist or has no value."""


class Unknown(Exception):
    """The value could not be measured. `output` is a traceback, if there is one."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class Cited:
    """Looks up the values that claims cite, reading each file once."""

    def __init__(self, config: Config, settings: DocsSettings, targets: Sequence[Target]) -> None:
        self._config = config
        self._settings = settings
        self._targets = targets
        self._worker: Worker | None = None
        # Failed imports are remembered, so that a module which hangs costs one timeout.
        self._failed_imports: dict[str, Unknown] = {}
        self._parsed = cache(self._parse)

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def look_up(self, reference: str, is_counted: bool) -> object:
        """The value, or with `is_counted` its length."""
        place, _, rest = reference.partition(":")
        if is_counted and reference == "routes":
            return self._route_count
        if is_counted and place == "glob" and rest:
            return self._file_count(rest)
        names = ["".join(each) for each in re.findall(_NAME, rest)]
        if not names or "(" in re.sub("\".*?\"|'.*?'", "", rest):
            raise BadReference
        if place.lower().endswith(_DOCUMENTS):
            return self._in_document(place, names, is_counted)
        if place.endswith(".go"):
            return self._in_go(place, names, is_counted)
        if place.endswith(".py"):
            place = re.sub(r"^(?:\./)?(?:src/)?|(?:/__init__)?\.py$", "", place).replace("/", ".")
        if not re.fullmatch(r"[\w-]+(?:\.[\w-]+)*", place):
            raise BadReference
        return self._in_python(place, names, is_counted)

    @cached_property
    def _route_count(self) -> int:
        known = known_routes(self._config, self._settings, self._targets[:1])
        if not known.is_complete:
            reason = known.failures[0].message if known.failures else HOW_TO_KNOW
            raise Unknown(f"the routes are not known: {reason}")
        return len({str(route) for route in known.own})

    @cached_property
    def _files(self) -> list[str]:
        return project_files(self._config.root)

    def _file_count(self, pattern: str) -> int:
        """Count as a shell would: `*` matches files and folders, and `*/` only folders."""
        paths = set() if pattern.endswith("/") else set(self._files)
        if not pattern.endswith(("**", "**/*")):
            paths |= {file[: end.start()] for file in self._files for end in re.finditer("/", file)}
        return sum(map(path_matcher([pattern], contents=False), paths))

    def _parse(self, name: str) -> Any:
        try:
            content = read_in_project(self._config.root, name)
        except FileNotFoundError:
            raise NoSuchValue(f"there is no file {name}") from None
        except Refusal as error:
            raise NoSuchValue(str(error)) from None
        if name.lower().endswith(".toml"):
            return parse_toml(decode(content, name), name, "unreadable-file")
        if not name.endswith(".go"):
            return load_data_file(decode(content, name), name).value
        from truegreen.source.go.constant_values import GoValues
        from truegreen.source.model import Unparsable

        try:
            return GoValues(content)
        except Unparsable as error:
            raise Unknown(f"{name}:{error.line}: {error}") from None

    def _in_document(self, file: str, names: list[str], is_counted: bool) -> object:
        found = self._parsed(file)
        for name in names:
            if isinstance(found, dict) and name in found:
                found = found[name]
            elif isinstance(found, list) and name in map(str, range(len(found))):
                found = found[int(name)]
            else:
                raise NoSuchValue(f"{file} has nothing named {name} there")
        if is_counted and not isinstance(found, dict | list | str):
            raise NoSuchValue(f"a value of type {type(found).__name__} has no length")
        return len(found) if is_counted else found

    def _in_go(self, file: str, names: list[str], is_counted: bool) -> object:
        from truegreen.source.go.constant_values import Nanoseconds, NotConstant

        values = self._parsed(file)
        try:
            found = values.length(names) if is_counted else values.value(names)
        except KeyError as error:
            raise NoSuchValue(f"{file} declares nothing named {error.args[0]}") from None
        except NotConstant as error:
            raise Unknown(str(error)) from None
        return timedelta(microseconds=found / 1000) if isinstance(found, Nanoseconds) else found

    def _in_python(self, module: str, names: list[str], is_counted: bool) -> object:
        if module in self._failed_imports:
            raise self._failed_imports[module]
        try:
            problem, found = self._ask(str(self._config.root), module, names, is_counted)
        except WorkerError as error:
            message = f"{module} cannot be read under {project_python(self._config)}: {error}"
            self._failed_imports[module] = Unknown(message, error.output)
            raise self._failed_imports[module] from None
        if problem:
            raise NoSuchValue(problem)
        return timedelta(seconds=found[0]) if isinstance(found, tuple) else found

    def _ask(self, *arguments: object) -> Any:
        """Read a value in a new process, since recipes may have changed it in the app's own."""
        if self._worker is None or self._worker.lost:
            self.close()
            self._worker = Worker(project_python(self._config), self._config.root)
        timeout = self._settings.start_timeout or self._settings.timeout
        try:
            return self._worker.call("values.cited", *arguments, timeout=timeout)
        except WorkerError:
            app = self._targets[0] if self._targets else None
            if app and app.worker and not self._worker.lost:
                # Some modules, such as Django's models, import only once the app is set up.
                with suppress(NoAnswer):
                    app.wait()
                    return app.worker.call("values.cited", *arguments, timeout=timeout)
            raise
