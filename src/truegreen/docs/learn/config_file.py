"""Adding lessons to the config file. Its comments, layout, line ends and BOM stay as they are."""

import re
from collections.abc import Sequence
from difflib import unified_diff
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, InlineTable, Item, Table

from truegreen.core.config import Config, parse_toml
from truegreen.core.files import read_bytes, write_atomic
from truegreen.core.findings import Refusal
from truegreen.docs.learn.lessons import Lesson, with_lessons
from truegreen.report.printable import one_line

# tomlkit can put a key among a table's own keys, but a comment only after its subtables. So the
# comments go in as this key, whose line is then replaced.
_STAND_IN = "truegreen-stand-in"
_BOM = "\ufeff"


class ConfigFile:
    """`truegreen.toml`, or `[tool.truegreen]` in `pyproject.toml`. It need not exist yet."""

    def __init__(self, config: Config) -> None:
        self.name = config.file or "truegreen.toml"
        self._file = config.root / self.name
        self._prefix = ["tool", "truegreen"] if self.name == "pyproject.toml" else []

    def add(self, lessons: Sequence[Lesson]) -> tuple[list[Lesson], list[str]]:
        """Write the lessons to the file. Returns those that it did not have yet, and the diff."""
        # It is read again, as the user may have edited it during the runs.
        old = read_bytes(self._file, self.name).decode() if self._file.exists() else ""
        is_crlf = old.count("\r\n") == old.count("\n") > 0
        text = old.removeprefix(_BOM).replace("\r\n", "\n" if is_crlf else "\r\n")
        lessons = [each for each in lessons if each.is_decided or not self._offers(each, text)]
        if not lessons:
            return [], []
        new = self._edited(text, lessons)
        data = _BOM * old.startswith(_BOM) + new.replace("\n", "\r\n" if is_crlf else "\n")
        write_atomic(self._file, data.encode(errors="replace"))
        diff = unified_diff(text.splitlines(), new.splitlines(), self.name, self.name, lineterm="")
        return lessons, list(diff)

    def _offers(self, lesson: Lesson, text: str) -> bool:
        """Whether an earlier run has left the lesson as a comment, whatever its reason was."""
        comment = "\n".join(f"# {line}" for line in self._settings(lesson))
        return f"{comment}  #" in text or f"{comment}\n" in text

    def _edited(self, text: str, lessons: Sequence[Lesson]) -> str:
        """Add the lessons to the text. Raises `Refusal` unless it reads back as intended."""
        expected = parse_toml(text, self.name)
        parent = expected
        for name in self._prefix:
            parent = parent.setdefault(name, {})
        parent["docs"] = with_lessons(parent.get("docs", {}), lessons)
        if any(each.key == "vars" for each in lessons):
            parent["docs"].setdefault("vars", {})
        try:
            new = self._with_lessons(text + "\n" * (text[-1:] not in "\n"), lessons)
            if parse_toml(new, self.name) == expected:
                return new
        except (TOMLKitError, ValueError, Refusal):
            pass
        message = "the settings are laid out in a way that cannot be edited safely"
        fix = f"write them under a line of their own, [{self._heading()}], and run again"
        raise Refusal("bad-config", message, path=self.name, fix=fix)

    def _with_lessons(self, text: str, lessons: Sequence[Lesson]) -> str:
        document = tomlkit.parse(text)
        docs: Any = document
        for name in [*self._prefix, "docs"]:
            docs = _subtable(docs, name)
        # The lines of comments to put among the keys of `[docs]`, and of `[docs.vars]`.
        comments: dict[str, list[str]] = {"docs": [], "vars": []}
        ending = []
        for lesson in lessons:
            if (
                lesson.is_decided
                and lesson.is_entry
                and not isinstance(docs.get(lesson.key), Array)
            ):
                # Entries go last in the file. tomlkit takes quadratic time to add many.
                ending += ["", *self._lines(lesson)]
            elif lesson.is_decided:
                _add(docs, lesson)
            elif lesson.is_entry:
                ending += ["", *(f"# {line}" for line in self._lines(lesson))]
            else:
                table = "vars" if lesson.key == "vars" else "docs"
                comments[table] += [f"# {line}" for line in self._lines(lesson)]
        for name in filter(comments.get, comments):
            (docs if name == "docs" else _subtable(docs, name))[f"{_STAND_IN}-{name}"] = 0
        stand_in = rf"(?m)^.*{_STAND_IN}-(\w+) = 0$"
        text = re.sub(stand_in, lambda x: "\n".join(comments[x[1]]), tomlkit.dumps(document))
        return "\n".join([text.rstrip("\n"), *ending, ""]) if ending else text

    def _heading(self, *keys: str) -> str:
        return ".".join([*self._prefix, "docs", *keys])

    def _settings(self, lesson: Lesson) -> list[str]:
        """A lesson as lines of TOML, without its reason."""
        if lesson.is_entry:
            lines = _dumped(lesson.value[0])
            return [f"[[{self._heading(lesson.key)}]]", *lines]
        pairs = lesson.value if lesson.key == "vars" else {lesson.key: _inline(lesson.value)}
        return _dumped(pairs)

    def _lines(self, lesson: Lesson) -> list[str]:
        *others, last = self._settings(lesson)
        return [*others, f"{last}  # {one_line(lesson.reason)}"]


def _dumped(pairs: dict[str, Any]) -> list[str]:
    return tomlkit.dumps(pairs).rstrip("\n").split("\n")


def _add(docs: Any, lesson: Lesson) -> None:
    reason = one_line(lesson.reason)
    if isinstance(lesson.value, list):
        if lesson.key not in docs:
            docs[lesson.key] = tomlkit.array()
        docs[lesson.key] = _extended(docs[lesson.key], _inline(lesson.value[0]), reason)
    elif isinstance(lesson.value, dict):
        for name, value in lesson.value.items():
            _subtable(docs, lesson.key)[name] = _commented(value, reason)
    else:
        docs[lesson.key] = _commented(lesson.value, reason)


def _subtable(table: Any, name: str) -> Any:
    """Get or make a subtable. An inline or dotted one gets a heading, to have room for comments."""
    old, dotted = table.get(name), _dotted_parts(table, name)
    if old is not None and not (dotted or isinstance(old, InlineTable)):
        return old
    new = tomlkit.table()
    if old is not None:
        new.update(old)
        del table[name]
    if isinstance(old, InlineTable):
        new.trivia.comment_ws, new.trivia.comment = old.trivia.comment_ws, old.trivia.comment
    # A boolean is copied as a plain value, without its comment.
    new.update({x: part.item(x) for part in dotted for x in part if isinstance(part[x], bool)})
    table[name] = new
    return table[name]


def _dotted_parts(table: Any, name: str) -> list[Table]:
    """The tables that tomlkit makes for dotted keys: one for each line like `docs.all = true`."""
    body = getattr(table.value if isinstance(table, Table) else table, "body", ())
    return [part for key, part in body if key and key.key == name and key.is_dotted()]


def _extended(array: Array, item: Item, reason: str) -> Array:
    """The array with one more item, on a line of its own."""
    inside = array.as_string()[1:-1].rstrip()
    if "\n" not in array.as_string():
        inside = "".join(f"\n  {tomlkit.item(each).as_string()}," for each in array)
    line = f"\n  {item.as_string()},  # {reason}\n]"
    try:
        return tomlkit.array(f"[{inside}{line}")
    except TOMLKitError:
        # The last item has no comma, and may have a comment.
        return tomlkit.array(f"[{inside}{_comma_after(inside)}{line}")


def _comma_after(text: str) -> str:
    return "\n  ," if "#" in text.rpartition("\n")[2] else ","


def _commented(value: Any, reason: str) -> Item:
    item: Item = tomlkit.item(value)
    item.trivia.comment_ws, item.trivia.comment = "  ", f"# {reason}"
    return item


def _inline(value: Any) -> Item:
    item: Item = tomlkit.item(value)
    if isinstance(value, dict):
        item = tomlkit.inline_table()
        item.update(value)
    return item
