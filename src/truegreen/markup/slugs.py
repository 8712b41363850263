"""The anchors that renderers give to headings."""

import re
import unicodedata
from typing import Literal

Style = Literal["github", "mkdocs"]

_NOT_GITHUB = re.compile(r"[^\w\- ]+")


def slugs(headings: list[str], style: Style) -> list[str]:
    """In order, since a repeated heading gets a number."""
    slug, joint = (_github, "-") if style == "github" else (_mkdocs, "_")
    repeats: dict[str, int] = {}
    for heading in headings:
        # Python-Markdown gives a heading with an id of its own no other.
        if style == "mkdocs" and re.search(r"\{[:.\w -]*+#[^{}]++\}$", heading):
            continue
        unique = first = slug(heading)
        while unique in repeats:
            repeats[first] += 1
            unique = f"{first}{joint}{repeats[first]}"
        repeats[unique] = 0
    return list(repeats)


def _github(heading: str) -> str:
    """Letters, digits, combining marks, `_` and `-` stay, and each space becomes a `-`."""
    return _NOT_GITHUB.sub("" if heading.isascii() else _marks, heading.lower()).replace(" ", "-")


def _marks(found: re.Match[str]) -> str:
    return "".join(each for each in found[0] if unicodedata.category(each)[0] == "M")


def _mkdocs(heading: str) -> str:
    """The default of Python-Markdown's `toc` extension."""
    heading = re.sub(r" \{[:.][^{}]*+\}$", "", heading)
    plain = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())
