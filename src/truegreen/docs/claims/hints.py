"""Quick searches that rule claims out. They may see one that is not there, but miss none."""

import re
from collections.abc import Collection

from truegreen.docs.pages import Page
from truegreen.docs.settings import Kind
from truegreen.markup.outline import METHODS
from truegreen.markup.reading import is_rst

_METHOD = "|".join(METHODS).encode()


def may_claim(page: Page, kinds: Collection[Kind]) -> bool:
    content = page.content
    return (
        ("anchors" in kinds and (is_rst(page.path) or _may_link(content)))
        or ("routes" in kinds and _may_name_route(content))
        or (("defaults" in kinds or "counts" in kinds) and may_cite_value(content))
    )


def may_cite_value(content: bytes) -> bool:
    return re.search(rb"doccheck\W*+(?:default|count)", content.lower()) is not None


def _may_link(content: bytes) -> bool:
    return bool(
        re.search(rb"\][(:](?! ?https?:)", content)
        or re.search(rb"=(?<=(?i:ref|src|ef |rc )=)(?![\"']https?:)", content)
    )


def _may_name_route(content: bytes) -> bool:
    return re.search(rb"`[\s>]*+(?:%b)" % _METHOD, content) is not None or b"<code>" in content
