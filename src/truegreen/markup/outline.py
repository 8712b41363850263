"""What a page points at, and what can be pointed at in it."""

from msgspec import Struct

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE")
# Stands for the destination of a link that a template or a role fills in.
GENERATED = "{}"

# A line, which is 0 where it is not known, and some text on it.
Placed = tuple[int, str]


class Outline(Struct):
    # The destinations of links and images, except those that start with `http:` or `https:`.
    links: list[Placed] = []
    # Inline code that starts with one of `METHODS`.
    requests: list[Placed] = []
    # Each heading's text, with any `{#id}` still on it.
    headings: list[str] = []
    ids: list[str] = []
    # Whether a site generator adds content, which may bring more anchors.
    has_includes: bool = False
