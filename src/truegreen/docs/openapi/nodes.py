"""A value in a description, with its file and line, and with `$ref` followed."""

import posixpath
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from truegreen.core.data_files import DataFile, Keys
from truegreen.core.findings import Finding, Refusal
from truegreen.markup.blocks import CodeBlock

# Opens another file of a description that is split over several. Raises `Refusal`.
OpenFile = Callable[[str], DataFile]


class ApiNode(Struct, frozen=True, eq=False, gc=False):
    """A value in a description, with its place. Indexing it follows `$ref`.

    Indexing never fails: what is absent, or of the wrong type, gives a node whose value is `None`.
    """

    value: Any
    file: DataFile
    keys: Keys
    open_file: OpenFile
    # Set, with a value of `None`, for a `$ref` that cannot be followed.
    problem: Finding | None = None

    def __getitem__(self, key: str | int) -> "ApiNode":
        node = self.written(key)
        return node.followed() if isinstance(node.value, dict) and "$ref" in node.value else node

    def written(self, key: str | int) -> "ApiNode":
        """The entry as it is written, which may be a `$ref`."""
        value = self.value
        if isinstance(value, list):
            found = value[key] if isinstance(key, int) and key < len(value) else None
        else:
            found = value.get(key) if isinstance(value, dict) else None
        return ApiNode(found, self.file, (*self.keys, key), self.open_file)

    def get(self, key: str) -> Any:
        """The plain value of an entry, as it is written."""
        return self.value.get(key) if isinstance(self.value, dict) else None

    def items(self) -> list[tuple[str, "ApiNode"]]:
        return [(name, self[name]) for name in self.names]

    @property
    def names(self) -> list[str]:
        return list(self.value) if isinstance(self.value, dict) else []

    def elements(self) -> list["ApiNode"]:
        count = len(self.value) if isinstance(self.value, list) else 0
        return [self[index] for index in range(count)]

    @property
    def path(self) -> str:
        return self.file.name

    @property
    def line(self) -> int:
        return self.file.line_of(*self.keys)

    @property
    def identity(self) -> tuple[str, Keys]:
        """Equal for two nodes that stand for the same place."""
        return self.file.name, self.keys

    def as_block(self, language: str) -> CodeBlock:
        """A string, such as a code sample, as a block of the description's file."""
        line = self.file.first_line_of_text(*self.keys)
        return CodeBlock(line, str(self.value).removesuffix("\n") + "\n", language, path=self.path)

    def followed(self) -> "ApiNode":
        """What the node stands for, through any chain of `$ref`."""
        node, seen = self, set()
        while isinstance(node.value, dict) and isinstance(node.value.get("$ref"), str):
            if node.identity in seen:
                return node._broken("it leads back to itself")
            seen.add(node.identity)
            node = node._target()
        return node

    def _target(self) -> "ApiNode":
        name, _, pointer = self.value["$ref"].partition("#")
        if re.match(r"[A-Za-z][\w+.-]*:|//", name):
            return self._broken("it is remote, and nothing is fetched")
        file = self.file
        if name:
            folder = posixpath.dirname(file.name)
            try:
                file = self.open_file(posixpath.normpath(posixpath.join(folder, unquote(name))))
            except Refusal as refusal:
                return self._broken(str(refusal))
        if pointer[:1] not in ("", "/"):
            return self._broken("only a JSON pointer, starting with `#/`, is understood")
        node = ApiNode(file.value, file, (), self.open_file)
        for part in unquote(pointer).split("/")[1:]:
            key = part.replace("~1", "/").replace("~0", "~")
            is_index = isinstance(node.value, list) and re.fullmatch("[0-9]{1,9}", key)
            node = node.written(int(key) if is_index else key)
        return self._broken("there is nothing there") if node.value is None else node

    def _broken(self, reason: str) -> "ApiNode":
        message = f"cannot follow `$ref: {self.value['$ref']}`: {reason}"
        fix = "point it at a definition in this file, or in another file of the project"
        line = self.written("$ref").line
        problem = Finding("bad-reference", "unmeasured", message, self.path, line, fix)
        return ApiNode(None, self.file, self.keys, self.open_file, problem)
