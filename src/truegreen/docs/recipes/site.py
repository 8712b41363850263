"""The recipes of many pages. A large site is read on every core, and remembered by content."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from truegreen.docs.pages import Page, are_worth_caching
from truegreen.docs.recipes.model import Recipe
from truegreen.docs.recipes.reading import read_recipes, rules_for
from truegreen.docs.settings import DocsSettings


def recipes_of(
    root: Path,
    pages: Sequence[Page],
    settings: DocsSettings,
    is_starting: Callable[[], bool] = lambda: False,
) -> Iterator[tuple[Page, Iterable[Recipe]]]:
    """`is_starting` tells whether a target needs a core to start on."""
    rules = {page.path: rules_for(page, settings) for page in pages}
    if not are_worth_caching(pages):
        return ((page, read_recipes(page, rules[page.path])) for page in pages)
    # msgspec could not tell a word's parts apart, nor hold its problem.
    import pickle

    from truegreen.core.cache import Analyses

    by_path = {page.path: page for page in pages}

    def read(path: str, _: bytes) -> bytes:
        return pickle.dumps(list(read_recipes(by_path[path], rules[path])))

    contents = ((page.path, ascii(rules[page.path]).encode() + page.content) for page in pages)
    packed = Analyses(root, "recipes", contents, read, bytes, is_starting).results
    return ((page, pickle.loads(packed[page.path])) for page in pages)
