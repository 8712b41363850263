"""The parser's events, reduced to the blocks that hold text."""

from collections.abc import Iterator
from typing import Any, Literal

from truegreen.markup.commonmark import PARSER

Kind = Literal["prose", "heading", "html", "fence", "indented"]
Span = tuple[int, int]
# Its kind, the bytes where it starts and ends, its text if it is code or HTML, a fence's info.
Leaf = tuple[Kind, int, int, str, str]

_LEAVES: dict[str, Kind] = {"Paragraph": "prose", "Table": "prose", "Heading": "heading"}
_CONTAINERS = frozenset({"List", "Item", "BlockQuote", "FootnoteDefinition"})
_BLOCKS = _CONTAINERS | {*_LEAVES, "CodeBlock", "HtmlBlock"}


def leaves(page: str, code_spans: list[Span]) -> Iterator[Leaf]:
    """Adds each leaf's inline code to `code_spans` before it yields the leaf."""
    events: Iterator[tuple[Any, Any]] = PARSER.events_with_range(page, merge_text=True)
    # The text of a tight list item comes with no paragraph around it.
    loose_start = loose_end = -1
    for event, span in events:
        tag: Any = event if type(event) is str else event.get("Start") or event.get("End") or ""
        name: str = tag if type(tag) is str else next(iter(tag))
        if name not in _BLOCKS and name != "Rule":
            loose_start, loose_end = span["start"] if loose_start < 0 else loose_start, span["end"]
            if "Code" in event:
                code_spans.append((span["start"], loose_end))
            continue
        if loose_start >= 0:
            yield "prose", loose_start, loose_end, "", ""
            loose_start = -1
        if name == "CodeBlock":
            style, text = event["Start"][name], _text(events, "Text")
            if style == "Indented":
                yield "indented", span["start"], span["end"], text, ""
            else:
                yield "fence", span["start"], span["end"], text, style["Fenced"]
        elif name == "HtmlBlock":
            yield "html", span["start"], span["end"], _text(events, "Html"), ""
        elif name in _LEAVES:
            _pass_inline(events, code_spans)
            yield _LEAVES[name], span["start"], span["end"], "", ""
        elif name == "Rule":
            yield "prose", span["start"], span["end"], "", ""


def _text(events: Iterator[tuple[Any, Any]], key: str) -> str:
    parts = []
    for event, _ in events:
        if "End" in event:
            break
        parts.append(event.get(key, ""))
    return "".join(parts)


def _pass_inline(events: Iterator[tuple[Any, Any]], code_spans: list[Span]) -> None:
    depth = 1
    for event, span in events:
        if "Text" in event:
            continue
        if "End" in event:
            depth -= 1
            if not depth:
                return
        elif "Start" in event:
            depth += 1
        elif "Code" in event:
            code_spans.append((span["start"], span["end"]))
