"""The recipes of many pages. A large site is read on every core, and cached by content."""

import pickle
import re
from collections.abc import Sequence
from pathlib import Path

from truegreen.core.cache import Analyses
from truegreen.docs.model import Recipe
from truegreen.docs.pages import Page, are_worth_caching
from truegreen.docs.read.page_recipes import read_recipes, rules_for
from truegreen.docs.settings import DocsSettings


def recipes_of(
    root: Path, pages: Sequence[Page], settings: DocsSettings
) -> list[tuple[Page, list[Recipe]]]:
    rules = {page.path: rules_for(page, settings) for page in pages}
    if not are_worth_caching(pages):
        return [(page, read_recipes(page, rules[page.path])) for page in pages]
    by_path = {page.path: page for page in pages}

    def read(path: str, _: bytes) -> bytes:
        # Pickled, because msgspec can encode neither the parts of a word nor a step's error.
        return pickle.dumps(read_recipes(by_path[path], rules[path]))

    keys = {page.path: key for page in pages if (key := _key(page)) is not None}
    contents = ((path, ascii(rules[path]).encode() + key) for path, key in keys.items())
    packed = Analyses(root, "recipes", contents, read, bytes).results
    return [(page, pickle.loads(packed.get(page.path) or read(page.path, b""))) for page in pages]


def _key(page: Page) -> bytes | None:
    """The bytes to cache a page's recipes by, or `None` if they must not be cached.

    A description with a `$ref` to another file is not cached, as that file may have changed.
    """
    if page.description is None:
        return page.cache_key
    return None if re.search(rb"""\$ref["']?\s*:\s*+["']?+(?!#)""", page.content) else page.content
