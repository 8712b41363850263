"""`--update` for a description, whose examples are values inside a YAML or JSON file."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml
from msgspec.structs import replace

from truegreen.core.data_files import Keys, load_data_file
from truegreen.core.files import decode
from truegreen.core.findings import Refusal
from truegreen.docs.model import Edit, StepResult
from truegreen.docs.openapi.description import Description
from truegreen.docs.pages import Page
from truegreen.docs.read.openapi_examples import Example, response_examples

# Where a node starts and ends in the text, and what is written there instead.
_Change = tuple[int, int, str]


class _LeftAlone(Exception):
    """The example cannot be rewritten without changing or losing something else."""


def rewrite_examples(
    page: Page, description: Description, results: list[StepResult]
) -> tuple[list[StepResult], list[StepResult]]:
    """Turn each edit of an example's JSON into an edit of the file's own lines.

    Returns the steps for which that was done, and those whose response is text in the file, such as
    Markdown, which is edited like any page. A step whose edit cannot be made is in neither list.
    """
    examples = {
        (each.node.path, each.node.line, each.text): each
        for operation in description.operations
        for each in response_examples(operation)
        if not each.is_text
    }
    text = page.text.replace("\r\n", "\n")
    rewritten, others = [], []
    by_line: dict[int, Edit] = {}
    for result in results:
        shown = result.expected.shown
        example = examples.get((shown.path, shown.line, shown.body)) if shown else None
        if example is None:
            others.append(result)
            continue
        # A status is a key of `responses`, and is never changed.
        if example.node.path != page.path or any(each.is_status for each in result.edits):
            continue
        with suppress(_LeftAlone, ValueError, LookupError, yaml.YAMLError, Refusal):
            edit = _edit(example, json.loads(result.edits[0].new), text)
            lines = range(edit.line, edit.line + edit.old.count("\n") + 1)
            if all(by_line.setdefault(line, edit) == edit for line in lines):
                result.edits = [edit]
                rewritten.append(result)
    return rewritten, others


def with_content(page: Page, description: Description, content: bytes) -> Page:
    """The description as it would be read with other content. Raises `Refusal`."""
    file = load_data_file(decode(content, page.path), page.path)
    root = replace(description.root, value=file.value, file=file)
    return replace(page, content=content, description=Description(root))


def _edit(example: Example, new: Any, text: str) -> Edit:
    node = example.node
    # JSON is YAML, so one parser finds the place in both. It does not take tabs for indents.
    top = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)
    changes = list(_changes(_descend(top, node.keys), node.value, new, text)) if top else []
    edited = text
    for start, end, written in reversed(changes):
        edited = edited[:start] + written + edited[end:]
    # An anchor or a merge key could carry the change to other places.
    if not changes or load_data_file(edited, node.path).value != _with(
        node.file.value, node.keys, new
    ):
        raise _LeftAlone
    first = text.rfind("\n", 0, changes[0][0]) + 1
    rest = len("".join(text[changes[-1][1] :].partition("\n")[1:]))
    old_lines, new_lines = (each[first : len(each) - rest] for each in (text, edited))
    return Edit(text.count("\n", 0, first) + 1, old_lines, new_lines)


def _descend(node: yaml.Node, keys: Keys) -> yaml.Node:
    for key in keys:
        node = _children(node)[key]
    return node


def _children(node: yaml.Node) -> dict[str | int, yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): value for key, value in node.value}
    return dict(enumerate(node.value)) if isinstance(node, yaml.SequenceNode) else {}


def _with(value: Any, keys: Keys, new: Any) -> Any:
    if not keys:
        return new
    copy = value.copy()
    copy[keys[0]] = _with(value[keys[0]], keys[1:], new)
    return copy


def _changes(node: yaml.Node, old: Any, new: Any, text: str) -> Iterator[_Change]:
    """Rewrite the smallest parts that differ, so that the rest keeps its layout and comments."""
    if json.dumps(old, default=str) == json.dumps(new):
        return
    is_object = isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys()
    is_array = isinstance(old, list) and isinstance(new, list) and len(old) == len(new)
    if is_object or is_array:
        for key, child in _children(node).items():
            yield from _changes(child, old[key], new[key], text)
        return
    start = node.start_mark.index
    written = text[start : _end(node)].rstrip()
    if re.search(r"(?m)(?:^|\s)#", re.sub(r"\"(?:[^\"\\]|\\.)*\"|'[^']*'", "", written)):
        raise _LeftAlone
    yield start, start + len(written), _written(node, new, written, text)


def _end(node: yaml.Node) -> int:
    """Where a node's text ends. For a block, PyYAML's own mark lies past any comments."""
    is_block = isinstance(node, yaml.CollectionNode) and not node.flow_style
    return _end(list(_children(node).values())[-1]) if is_block else int(node.end_mark.index)


def _written(node: yaml.Node, new: Any, old_text: str, text: str) -> str:
    """`new` in the style of the node that it replaces."""
    start = node.start_mark.index
    before = text[text.rfind("\n", 0, start) + 1 : start]
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        block = yaml.safe_dump(new, sort_keys=False, allow_unicode=True, width=2**20)
        return block.removesuffix("...\n").rstrip("\n").replace("\n", "\n" + " " * len(before))
    if isinstance(new, str) and old_text[:1] not in '"{[' and re.fullmatch(r"\w[\w ./-]*", new):
        return new if yaml.safe_load(new) == new else json.dumps(new)
    margin = before[: len(before) - len(before.lstrip())]
    inner = re.search(rf"\n{margin}([ \t]+)", old_text)
    return json.dumps(new, ensure_ascii=False, indent=inner and inner[1]).replace(
        "\n", f"\n{margin}"
    )
