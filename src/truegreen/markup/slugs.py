"""The anchors that renderers give to headings and footnotes."""

import re
import unicodedata
from typing import Literal

from truegreen.core.patterns import lazy_pattern
from truegreen.markup.outline import FOOTNOTE, Outline

Style = Literal["github", "mkdocs"]

# GitHub keeps letters, marks, digits and `_`, and the symbols that Unicode counts as alphabetic.
_GITHUB_CATEGORIES = ("L", "M", "Nd", "Nl", "Pc")
_ENCLOSED_LETTER = "[Ⓐ-ⓩ🄰-🅉🅐-🅩🅰-🆉]"
# How `attr_list` sets a heading's attributes: `{#id}`, `{: .class }`.
_ATTRIBUTES = lazy_pattern(r" +\{:? *([^{} ][^{}]*)\}$")
# Letters that docutils spells out, because Unicode does not decompose them.
_DOCUTILS_LETTERS = str.maketrans(
    {"ß": "sz", "æ": "ae", "œ": "oe", "ȸ": "db", "ȹ": "qp"}
    | dict(
        zip("øđħıłŧƀƃƈƌƒƙƚƞƥƫƭƴƶǥȥȴȵȶȷȼȿɀɇɉɋɍɏ", "odhiltbbcdfklnpttyzgzlntjcszejqry", strict=True)
    )
)


def anchors(outline: Outline, style: Style) -> list[str]:
    """Every fragment that leads to a place in the page."""
    if style == "github":
        return _github_slugs(outline.headings) + outline.ids
    notes = [f"{kind}:{name}" for name in outline.footnotes for kind in ("fn", "fnref")]
    return _mkdocs_slugs(outline.headings) + outline.ids + notes


def docutils_id(name: str) -> str:
    """The id of a reST section or label."""
    plain = _as_ascii(name.lower().translate(_DOCUTILS_LETTERS))
    return re.sub(r"[^a-z0-9]+", "-", plain).lstrip("-0123456789").rstrip("-")


def _github_slugs(headings: list[str]) -> list[str]:
    """As the github-slugger package makes them. A repeat gets `-1`, `-2` and so on."""
    repeats: dict[str, int] = {}
    for heading in headings:
        slug = first = re.sub(r"[^a-z0-9_ -]", _kept_by_github, heading.lower()).replace(" ", "-")
        while slug in repeats:
            repeats[first] += 1
            slug = f"{first}-{repeats[first]}"
        repeats[slug] = 0
    return list(repeats)


def _kept_by_github(found: re.Match[str]) -> str:
    is_kept = unicodedata.category(found[0]).startswith(_GITHUB_CATEGORIES)
    return found[0] if is_kept or re.match(_ENCLOSED_LETTER, found[0]) else ""


def _mkdocs_slugs(headings: list[str]) -> list[str]:
    """As Python-Markdown's `toc` extension makes them.

    A repeat counts on from any number at its end, so the second `step_1` is `step_2`. A heading
    with no ASCII letters, such as a Chinese one, is only a number: `_1`.
    """
    texts, taken = [], {""}
    for heading in headings:
        attributes = _ATTRIBUTES.search(heading)
        if own := re.findall(r"(?<!\S)#(\S+)", attributes[1] if attributes else ""):
            taken.add(own[-1])
        else:
            texts.append(re.sub(rf"{FOOTNOTE}\d+|{_ATTRIBUTES.pattern}", "", heading))
    slugs = []
    # For each repeated slug, the last one that it got, so that counting does not start over.
    latest: dict[str, str] = {}
    for text in texts:
        first = re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", _as_ascii(text)).strip().lower())
        slug = latest.get(first, first)
        while slug in taken:
            numbered = re.fullmatch(r"(.*)_([0-9]{1,99})", slug)
            slug = f"{numbered[1]}_{int(numbered[2]) + 1}" if numbered else f"{slug}_1"
        latest[first] = slug
        taken.add(slug)
        slugs.append(slug)
    return slugs


def _as_ascii(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
