"""Building HTML and XML, in which anything but an element is text."""

from html import escape

from truegreen.report.printable import printable


class Markup(str):
    """Written by us, and so not escaped again."""

    __slots__ = ()


def element(tag: str, /, *children: object, **attributes: object) -> Markup:
    """A child is text, an element, or a list of them. `None` is left out. Write `class_`."""
    opening = tag
    for name, value in attributes.items():
        if value is not None:
            opening += f' {name.rstrip("_")}="{_attribute(value)}"'
    return Markup(f"<{opening}>{''.join(map(_written, children))}</{tag}>")


def _written(content: object) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else _escaped(content)
    if isinstance(content, list | tuple):
        return "".join(map(_written, content))
    return "" if content is None else _escaped(str(content))


def _escaped(text: str) -> str:
    # The last two keep a CI runner from finding a command in a report that goes to its log.
    return escape(printable(text)).replace("##", "&#35;&#35;").replace("::", "&#58;&#58;")


def _attribute(value: object) -> str:
    # An XML parser would turn these two into spaces.
    return _escaped(str(value)).replace("\n", "&#10;").replace("\t", "&#9;")
