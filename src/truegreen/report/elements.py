"""Building HTML and XML, in which anything but an element is text."""

from collections.abc import Iterable
from html import escape

from truegreen.report.printable import printable


class Markup(str):
    """Written by us, and so not escaped again."""

    __slots__ = ()


def element(tag: str, /, *children: object, **attributes: object) -> Markup:
    """A child is text, an element, or several of them. `None` is left out. Write `class_`."""
    written = "".join(
        f' {name.rstrip("_")}="{_attribute(value)}"'
        for name, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{tag}{written}>{joined(children)}</{tag}>")


def joined(content: object) -> Markup:
    if isinstance(content, Markup):
        return content
    if isinstance(content, Iterable) and not isinstance(content, str):
        return Markup("".join(map(joined, content)))
    return Markup("" if content is None else _escaped(str(content)))


def _escaped(text: str) -> str:
    # The last two keep a CI runner from finding a command in a report that goes to its log.
    return escape(printable(text)).replace("##", "&#35;&#35;").replace("::", "&#58;&#58;")


def _attribute(value: object) -> str:
    # An XML parser would turn these two into spaces.
    return _escaped(str(value)).replace("\n", "&#10;").replace("\t", "&#9;")
