"""Finding a project's OpenAPI or Swagger description."""

import re
from contextlib import suppress
from pathlib import Path

from truegreen.core.files import read_bytes
from truegreen.core.findings import Refusal
from truegreen.docs.init.find_app import ASIDE

_VERSION = (
    rb"""(?m)(?:^|[{,]|^\xef\xbb\xbf)[ \t]*["']?(?:openapi|swagger)["']?\s*:\s*["']?[23]\.\d"""
)
_PATHS = rb"""paths["']?\s*:"""


def find_descriptions(root: Path, files: list[str]) -> list[str]:
    """List the description files, the likeliest first: no test or sample, and then the largest."""
    ranked = []
    for name in (each for each in files if each.lower().endswith((".json", ".yaml", ".yml"))):
        with suppress(Refusal):
            content = read_bytes(root / name, name)
            is_named = b"openapi" in content or b"swagger" in content
            if is_named and re.search(_VERSION, content) and re.search(_PATHS, content):
                # The folder of the docs is a usual place for it.
                is_aside = bool(re.search(ASIDE, re.sub(r"^docs?/", "", name)))
                ranked.append((is_aside, -len(content), name))
    return [name for *_, name in sorted(ranked)]
