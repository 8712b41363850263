"""Pieces that several sections of the page use."""

from collections.abc import Iterable, Sequence

from truegreen.report.elements import Markup, element

_TONES = {
    "good": ("green", "pass", "parity", "exercised", "rejection"),
    "bad": (
        *("red", "fail", "refused", "expired"),
        *("wrong_rejection", "stale_catalogue", "divergence_resolved", "divergence_closed"),
    ),
    "info": ("xfail", "divergence", "divergence_confirmed"),
    "plain": ("note", "done", "skipped", "not-configured", "internal"),
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words}
_DIFF_LINES = {"-": "del", "+": "ins"}


def tone(word: str) -> str:
    """A word that is not known here is never drawn as a pass."""
    return _TONE_OF.get(word, "unsure")


def label(word: str) -> Markup:
    return element("span", word, class_=f"label {tone(word)}")


def code(text: object) -> Markup | None:
    return None if text in (None, "") else element("code", str(text))


def evidence(title: str, text: str | None) -> Markup | None:
    if not text:
        return None
    lines: object = text
    if title == "diff":
        lines = [
            element(_DIFF_LINES.get(line[:1], "span"), line or " ")
            for line in text.replace("\r\n", "\n").rstrip("\n").split("\n")
        ]
    block = element("pre", lines, class_="diff" if title == "diff" else None, tabindex=0)
    return element("figure", element("figcaption", title), block)


def folded(summary: object, *body: object, is_open: bool) -> Markup:
    content = element("div", body, class_="inside")
    return element("details", element("summary", summary), content, open="" if is_open else None)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    """Columns with nothing in them are left out."""
    cells = list(rows)
    used = [at for at in range(len(headings)) if any(row[at] not in (None, "") for row in cells)]
    head = element("tr", [element("th", headings[at], scope="col") for at in used])
    body = [element("tr", [element("td", row[at]) for at in used]) for row in cells]
    drawn = element("table", element("thead", head), element("tbody", body))
    return element("div", drawn, class_="scrolls")


def shares(counts: dict[str, int]) -> Markup:
    """A bar, and the same in words."""
    present = {word: count for word, count in counts.items() if count}
    bar = [element("i", class_=tone(word), style=f"flex:{n}") for word, n in present.items()]
    words = [element("span", label(word), f" {count:,}") for word, count in present.items()]
    return element("div", element("div", bar, class_="bar"), element("p", words), class_="shares")
