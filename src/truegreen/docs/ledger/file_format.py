"""Reading the ledger, and writing its rows."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.files import read_text
from truegreen.core.findings import Refusal
from truegreen.core.wording import nearest

if TYPE_CHECKING:
    from truegreen.core.yaml_files import YamlDocument

# Format 2 added `version`, `varies`, `races` and the rows that have `step`.
VERSION = 2
_LISTS = ("differences", "may_differ")


class Row(Struct, frozen=True):
    """One excuse. It names what it excuses with `probe`, with `step` or with `command`."""

    line: int
    id: str
    doc: str
    board: str
    # Written by hand: the path that a step requests, and the status that the page wrongly claims.
    probe: str = ""
    expect: str = ""
    method: str = ""
    # These two tell a person what the row is about, and are not matched.
    request: str = ""
    claim: str = ""
    code: str = ""
    # The step's differences: those that it must still have, and those that come and go.
    differences: tuple[str, ...] = ()
    may_differ: tuple[str, ...] = ()
    # The fingerprint of a step.
    step: str = ""
    # The fingerprint of a finding that belongs to no step. In format 1, also of a step and status.
    command: str = ""
    since: str | None = None


_ROW_KEYS = Row.__struct_fields__[1:]


class LedgerFile(Struct):
    path: str
    rows: list[Row] = []
    ceiling: int | None = None
    ceiling_line: int = 0
    version: int = 1
    # Keys whose values may differ in any step, where that is not red.
    varies: tuple[str, ...] = ()
    # Whether the baseline saw answers race with writes that were answered 202.
    races: bool = False


def read_ledger(config: Config, path: str) -> LedgerFile:
    # PyYAML takes a tenth of a small run to import.
    from truegreen.core.yaml_files import load_yaml

    document = load_yaml(read_text(config.root / path, path), path, "bad-ledger")
    return _Reader(document, path).ledger()


def field_lines(row: Row, keys: tuple[str, ...] = _ROW_KEYS) -> Iterator[str]:
    """Those of a row's `keys` that are set, as lines of YAML with no indent."""
    for key in keys:
        if value := getattr(row, key):
            yield from list_lines(key, value) if key in _LISTS else [f"{key}: {_scalar(value)}"]


def list_lines(key: str, items: tuple[str, ...]) -> list[str]:
    return [f"{key}:", *(f"  - {_scalar(each)}" for each in items)] if items else []


def _scalar(text: str) -> str:
    """Write text as a YAML scalar, quoted unless every reader would take it as it stands."""
    is_word = re.fullmatch(r"[A-Za-z][\w./-]*(?: [\w./-]+)?", text) and not text.isalpha()
    if is_word or text == "pending" or re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return text
    # YAML allows fewer characters between quotes than JSON does, and no half of a pair.
    text = text.encode(errors="backslashreplace").decode()
    return "".join(
        each if each.isprintable() else f"\\U{ord(each):08x}"
        for each in json.dumps(text, ensure_ascii=False)
    )


class _Reader:
    def __init__(self, document: "YamlDocument", path: str) -> None:
        self._document = document
        self._path = path

    def ledger(self) -> LedgerFile:
        written = self._document.value or {}
        version = written.get("version", 1) if isinstance(written, dict) else 1
        if str(version) not in map(str, range(1, VERSION + 1)):
            message = f"this release reads ledgers up to version {VERSION}; upgrade truegreen"
            raise self._refusal(message, ("version",))
        table = self._mapping(written, ("version", "ceiling", "varies", "races", "claims"), ())
        claims, ceiling = table.get("claims") or [], table.get("ceiling")
        if not isinstance(claims, list):
            raise self._refusal("`claims` is a list of rows", ("claims",))
        if "ceiling" in table and not re.fullmatch("[0-9]{1,9}", str(ceiling)):
            raise self._refusal("`ceiling` is a whole number", ("ceiling",))
        if not isinstance(table.get("races", False), bool):
            raise self._refusal("`races` is true or false", ("races",))
        return LedgerFile(
            self._path,
            [self._row(each, ("claims", index)) for index, each in enumerate(claims)],
            None if ceiling is None else int(ceiling),
            self._document.line_of("ceiling"),
            int(version),
            self._list(table.get("varies"), ("varies",)),
            table.get("races", False),
        )

    def _row(self, written: Any, place: tuple[str | int, ...]) -> Row:
        fields: dict[str, Any] = {}
        for key, value in self._mapping(written, _ROW_KEYS, place).items():
            if key in _LISTS:
                fields[key] = self._list(value, (*place, key))
            elif isinstance(value, dict | list):
                raise self._refusal(f"`{key}` is one value", (*place, key))
            else:
                fields[key] = "" if value is None else str(value).strip()
        for key in ("id", "doc", "board", *_required_keys(fields)):
            if not fields.get(key):
                raise self._refusal(f"the row has no `{key}`", place)
        if "expect" in fields and not re.fullmatch("[0-9]{3}", fields["expect"]):
            raise self._refusal("`expect` is the status that the page prints", (*place, "expect"))
        fields["doc"] = posixpath.normpath(fields["doc"].replace("\\", "/"))
        return Row(self._document.line_of(*place), **fields)

    def _list(self, written: Any, place: tuple[str | int, ...]) -> tuple[str, ...]:
        items = [] if written is None else written
        if not isinstance(items, list) or any(isinstance(each, dict | list) for each in items):
            raise self._refusal(f"`{place[-1]}` is a list of strings; put each in quotes", place)
        return tuple(str(each).strip() for each in items)

    def _mapping(
        self, written: Any, known: tuple[str, ...], place: tuple[str | int, ...]
    ) -> dict[str, Any]:
        if not isinstance(written, dict):
            raise self._refusal(f"expected a mapping with the keys {', '.join(known)}", place)
        for key in written:
            if key not in known:
                message = (
                    f"unknown key `{key}`; the nearest known key is `{nearest(str(key), known)}`"
                )
                raise self._refusal(message, (*place, key))
        return written

    def _refusal(self, message: str, place: tuple[str | int, ...]) -> Refusal:
        return Refusal("bad-ledger", message, path=self._path, line=self._document.line_of(*place))


def _required_keys(fields: dict[str, Any]) -> tuple[str, ...]:
    if fields.keys() & {"step", *_LISTS}:
        return ("code", "step")
    return ("code", "command") if fields.keys() & {"code", "command"} else ("probe", "expect")
