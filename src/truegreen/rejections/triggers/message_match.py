"""Tells from an error's text which site wrote it, for subjects that are not instrumented."""

import json
import re
from collections.abc import Sequence

from truegreen.rejections.sites import Site

_ESCAPES = re.compile(r'(?>\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])++')


def has_words(site: Site) -> bool:
    """`"%s: %w"` fits nearly any text."""
    return any(character.isalnum() for fragment in site.fragments for character in fragment)


def fits(site: Site, text: str) -> bool:
    return _covered(site.fragments, text) is not None


def as_spelled(sites: Sequence[Site], text: str) -> str:
    """Output in JSON or logfmt escapes what the source spells out, but a backslash may be meant."""
    if "\\" not in text:
        return text
    return max(unescaped(text), text, key=lambda reading: len(fitting(sites, reading)))


def unescaped(text: str) -> str:
    return _ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)


def without_echo(site: Site, text: str, trigger: str) -> str:
    """A trigger that holds the site's message would reach it through any error that quotes it."""
    return text.replace(trigger, "\0") if fits(site, trigger) else text


def fitting(sites: Sequence[Site], text: str) -> list[Site]:
    return [site for site in sites if fits(site, text) and has_words(site)]


def rivals(site: Site, sites: Sequence[Site], text: str) -> list[Site]:
    """Other sites that explain the same words at least as well. A wrapper explains other words."""
    own = _covered(site.fragments, text) or set()
    return [
        other
        for other in fitting(sites, text)
        if other is not site and (fits(site, "\0".join(other.fragments)) or _vies(other, own, text))
    ]


def _vies(other: Site, own: set[int], text: str) -> bool:
    theirs = _covered(other.fragments, text) or set()
    return len(theirs) >= len(own) and any(text[at].isalnum() for at in theirs & own)


def _covered(fragments: Sequence[str], text: str) -> set[int] | None:
    """The positions of the fragments, if all appear in order."""
    covered: set[int] = set()
    end = 0
    for fragment in fragments:
        # A log line or a JSON field may have lost a message's final newline.
        piece = fragment.rstrip("\n")
        start = text.find(piece, end)
        if start < 0:
            return None
        end = start + len(piece)
        covered.update(range(start, end))
    return covered
