"""What a page points at, and what can be pointed at in it."""

from msgspec import Struct

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE")
# In a heading's text, this comes before the number of a footnote.
FOOTNOTE = "\N{OBJECT REPLACEMENT CHARACTER}"

# A line, which is 0 where it is not known, and some text on it.
Placed = tuple[int, str]


class Outline(Struct):
    # The destinations of links and images, except those that start with `http:` or `https:`.
    # A template or a role, which a site generator turns into a destination, is as it is written.
    links: list[Placed] = []
    # Inline code that starts with one of `METHODS`.
    requests: list[Placed] = []
    # Each heading's text, with any `{#id}` still on it.
    headings: list[str] = []
    ids: list[str] = []
    # The names of the footnotes.
    footnotes: list[str] = []
    # Whether a site generator adds content, which may bring more anchors.
    has_includes: bool = False
