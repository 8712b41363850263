"""Quick searches that spare parsing a page which holds no claim.

They may let through a page without claims, but never hold back a page with one.
"""

import re
from collections.abc import Collection

from truegreen.docs.pages import Page
from truegreen.docs.settings import Kind
from truegreen.markup.formats import RST, format_of
from truegreen.markup.outline import METHODS

_METHOD = "|".join(METHODS).encode()


def worth_parsing(pages: list[Page], kinds: Collection[Kind]) -> list[Page]:
    """The pages that may hold a claim of one of `kinds`, or all of them if most may."""
    likely = []
    for page in pages:
        if _may_claim(page, kinds):
            likely.append(page)
        if 2 * len(likely) > len(pages):
            # Links will lead to many of the other pages, so their anchors are needed anyway.
            return pages
    return likely


def _may_claim(page: Page, kinds: Collection[Kind]) -> bool:
    content = page.content
    return (
        ("anchors" in kinds and (format_of(page.path) is RST or _may_link(content)))
        or ("routes" in kinds and (_may_name_route(content) or may_have_signature(content)))
        or (("defaults" in kinds or "counts" in kinds) and may_cite_value(content))
    )


def may_cite_value(content: bytes) -> bool:
    return re.search(rb"doccheck\W*+(?:default|count)", content.lower()) is not None


def _may_link(content: bytes) -> bool:
    return bool(
        re.search(rb"\][(:](?! ?https?:)", content)
        or re.search(rb"=(?<=(?i:ref|src|ef |rc )=)(?![\"']https?:)", content)
    )


def may_have_signature(content: bytes) -> bool:
    """Whether a code block may be a request line alone, such as `DELETE /notes/{id}`."""
    return re.search(rb"(?m)^[ \t>]*+(?:(?:%b) +/|\.\. http:)" % _METHOD, content) is not None


def _may_name_route(content: bytes) -> bool:
    return re.search(rb"`[\s>]*+(?:%b)" % _METHOD, content) is not None or b"<code>" in content
