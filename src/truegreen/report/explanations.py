"""What each finding's code means, from the pages in codes/, which are the manual's too."""

import re
from pathlib import Path

from msgspec import Struct

_PAGES = Path(__file__).with_name("codes")


class Explanation(Struct, frozen=True):
    code: str
    # The heading that it is listed under.
    area: str
    # Markdown.
    text: str


def explanations() -> list[Explanation]:
    """A code that two gates use in their own ways is explained twice."""
    found = []
    for page in sorted(_PAGES.glob("*.md")):
        area = ""
        pieces = re.split(r"^(###?) (.*)\n", page.read_text("utf-8"), flags=re.MULTILINE)
        for level, heading, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            if level == "##":
                area = heading
            else:
                codes = re.findall("`([^`]+)`", heading)
                found += [Explanation(code, area, text.strip()) for code in codes]
    return found
