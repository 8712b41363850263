"""Finding the project and reading its config. Each gate declares the shape of its own section."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from truegreen.core.durations import Duration
from truegreen.core.files import read_text
from truegreen.core.findings import Refusal
from truegreen.core.git import find_git_root
from truegreen.core.wording import nearest

T = TypeVar("T")


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of every table in the config."""


class _TopLevel(Section, frozen=True):
    python: str | None = None
    docs: dict[str, Any] = {}
    verify: dict[str, Any] = {}
    rejections: dict[str, Any] = {}
    debts: dict[str, Any] = {}
    model: dict[str, Any] = {}


class Config(msgspec.Struct, frozen=True):
    """A project's root and its settings, as `truegreen.toml` lays them out."""

    root: Path
    table: dict[str, Any] = {}
    # The name and text of the file that `table` came from, to give errors their place.
    file: str | None = None
    text: str = ""

    def section(self, name: str, shape: type[T], overrides: Mapping[str, Any] | None = None) -> T:
        """One table, checked. An override replaces its key, but `None` overrides nothing."""
        given = {key: value for key, value in (overrides or {}).items() if value is not None}
        return self._convert(self.table.get(name, {}) | given, shape, name)

    def refusal(self, key: str, message: str, fix: str | None = None) -> Refusal:
        """A refusal placed at the line that sets the dotted `key`, if the file does."""
        line = _line_of(key, self.text)
        return Refusal("bad-config", message, path=self.file if line else None, line=line, fix=fix)

    def _convert(self, table: dict[str, Any], shape: type[T], name: str) -> T:
        try:
            return msgspec.convert(table, shape, dec_hook=_custom_value)
        except msgspec.ValidationError as error:
            problem, _, where = str(error).partition(" - at `$")
            where = where.rstrip("`")
        key = f"{name}{_with_names(table, shape, where)}".lstrip(".")
        unknown = re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL)
        if unknown is None:
            raise self.refusal(key, f"{key}: {problem[0].lower()}{problem[1:]}")
        key = f"{key}.{unknown[1]}".lstrip(".")
        if unknown[1] == "python":
            # In TOML, a line that is added at the end of the file belongs to the last table.
            is_nested = self.file == "pyproject.toml"
            place = "right under [tool.truegreen]" if is_nested else "above every table"
            raise self.refusal(key, f"unknown key `{key}`; `python` goes {place}")
        closest = nearest(unknown[1], _known_keys(shape, where))
        raise self.refusal(key, f"unknown key `{key}`; the nearest known key is `{closest}`")


def load_config(start: str | os.PathLike[str] | None = None) -> Config:
    """The config found upward from `start`, by default the working directory."""
    here = Path(start or ".").resolve()
    for folder in (here, *here.parents):
        for name in ("truegreen.toml", "pyproject.toml"):
            if (folder / name).exists() and (config := _read(folder, name)):
                config._convert(config.table, _TopLevel, "")
                return config
        # A worktree nested in another checkout must not take that checkout for its root.
        if (folder / ".git").exists():
            break
    return Config(find_git_root(here) or here)


def parse_toml(text: str, shown_as: str, code: str = "bad-config") -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else len(text.splitlines())
        raise Refusal(code, f"not valid TOML: {error}", path=shown_as, line=line) from None


def _read(folder: Path, name: str) -> Config | None:
    text = read_text(folder / name, name)
    if name == "truegreen.toml":
        return Config(folder, parse_toml(text, name), name, text)
    if "truegreen" not in text:
        return None
    table = parse_toml(text, name).get("tool", {}).get("truegreen")
    return None if table is None else Config(folder, table, name, text)


def _custom_value(kind: type, value: object) -> object:
    if kind is Duration:
        return value if isinstance(value, Duration) else Duration.parse(value)
    raise NotImplementedError


def _with_names(table: dict[str, Any], shape: type, where: str) -> str:
    """msgspec writes `[...]` for a name that the user chose. It is the one that fails alone."""
    if "[...]" not in where:
        return where
    from copy import deepcopy

    table, named = deepcopy(table), ""
    inner: Any = table
    for step in re.findall(r"\.[\w-]+|\[[^]]*\]", where):
        if step == "[...]":
            for name, value in list(inner.items()):
                inner.clear()
                inner[name], step = value, f".{name}"
                try:
                    msgspec.convert(table, shape, dec_hook=_custom_value)
                except msgspec.ValidationError as error:
                    if str(error).endswith(f"`${where}`"):
                        break
        inner = inner[step[1:] if step[0] == "." else int(step[1:-1])]
        named += step
    return named


def _known_keys(shape: type, where: str) -> list[str]:
    """The keys of the table that msgspec's error path, such as `.services[...]`, leads to."""
    from msgspec import inspect

    def inner(info: Any) -> Any:
        members = getattr(info, "types", [info])
        tables = (inspect.StructType, inspect.DictType, inspect.CollectionType)
        return next(member for member in members if isinstance(member, tables))

    info = inner(inspect.type_info(shape))
    for field in re.findall(r"\.([\w-]+)|\[[^]]*\]", where):
        if field:
            info = inner(next(each.type for each in info.fields if each.encode_name == field))
        else:
            info = inner(getattr(info, "value_type", None) or info.item_type)
    return [each.encode_name for each in info.fields]


def _line_of(key: str, text: str) -> int | None:
    """tomllib keeps no positions, so look for each part of the key after the one before it."""
    position = max(text.find("[tool.truegreen"), 0)
    for part in re.findall(r"[^.]+", re.sub(r"\[[^]]*\]", "", key)):
        name = re.compile(rf"^[^#\n]*?(?<![\w-]){re.escape(part)}[\"']?\s*[=.\]]", re.MULTILINE)
        found = name.search(text, position)
        if found is None:
            return None
        position = found.start()
    return text.count("\n", 0, position) + 1
