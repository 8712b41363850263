"""The recipes of many pages. A large site is read on every core, and cached by content."""

import pickle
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

    # A description's `$ref` may lead to other files, which its key would not cover.
    cached = [page for page in pages if page.description is None]
    contents = ((page.path, ascii(rules[page.path]).encode() + page.cache_key) for page in cached)
    packed = Analyses(root, "recipes", contents, read, bytes).results
    return [(page, pickle.loads(packed.get(page.path) or read(page.path, b""))) for page in pages]
