"""Reading the ledger."""

import posixpath
import re
from typing import Any

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.files import read_text
from truegreen.core.findings import Refusal
from truegreen.core.wording import nearest
from truegreen.core.yaml_files import YamlDocument, load_yaml

_ROW_KEYS = ("id", "doc", "board", "probe", "expect", "method", "code", "command", "since")


class Row(Struct, frozen=True):
    line: int
    id: str
    doc: str
    board: str
    # Either these name a step whose status is wrong,
    probe: str = ""
    expect: str = ""
    method: str = ""
    # or these name any one finding.
    code: str = ""
    command: str = ""
    since: str | None = None


class LedgerFile(Struct):
    path: str
    rows: list[Row] = []
    ceiling: int | None = None
    ceiling_line: int = 0


def read_ledger(config: Config, path: str) -> LedgerFile:
    document = load_yaml(read_text(config.root / path, path), path, "bad-ledger")
    return _Reader(document, path).ledger()


class _Reader:
    def __init__(self, document: YamlDocument, path: str) -> None:
        self._document = document
        self._path = path

    def ledger(self) -> LedgerFile:
        table = self._mapping(self._document.value or {}, ("ceiling", "claims"), ())
        claims, ceiling = table.get("claims") or [], table.get("ceiling")
        if not isinstance(claims, list):
            raise self._refusal("`claims` is a list of rows", ("claims",))
        if "ceiling" in table and not re.fullmatch("[0-9]{1,9}", str(ceiling)):
            raise self._refusal("`ceiling` is a whole number", ("ceiling",))
        rows = [self._row(each, ("claims", index)) for index, each in enumerate(claims)]
        limit = None if ceiling is None else int(ceiling)
        return LedgerFile(self._path, rows, limit, self._document.line_of("ceiling"))

    def _row(self, written: Any, place: tuple[str | int, ...]) -> Row:
        fields = {}
        for key, value in self._mapping(written, _ROW_KEYS, place).items():
            if isinstance(value, dict | list):
                raise self._refusal(f"`{key}` is one value", (*place, key))
            fields[key] = "" if value is None else str(value).strip()
        kind = (
            ("code", "command") if "code" in fields or "command" in fields else ("probe", "expect")
        )
        for key in ("id", "doc", "board", *kind):
            if not fields.get(key):
                raise self._refusal(f"the row has no `{key}`", place)
        if "expect" in fields and not re.fullmatch("[0-9]{3}", fields["expect"]):
            raise self._refusal("`expect` is the status that the page prints", (*place, "expect"))
        fields["doc"] = posixpath.normpath(fields["doc"].replace("\\", "/"))
        return Row(self._document.line_of(*place), **fields)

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
