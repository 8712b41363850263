"""The recipes of many pages. A large site is read on every core, and remembered by content."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from truegreen.docs.pages import Page
from truegreen.docs.recipes.model import Recipe
from truegreen.docs.recipes.options import page_options
from truegreen.docs.recipes.reading import read_recipes
from truegreen.docs.settings import DocsSettings

# Fewer bytes than this are read in less time than the cache takes to load.
_LARGE = 100_000


def recipes_of(
    root: Path, pages: Sequence[Page], settings: DocsSettings
) -> Iterator[tuple[Page, Iterable[Recipe]]]:
    if sum(len(page.content) for page in pages) < _LARGE:
        return ((page, read_recipes(page, settings)) for page in pages)
    # msgspec could not tell a word's parts apart, nor hold its problem.
    import pickle

    from truegreen.core.cache import Analyses

    by_path = {page.path: page for page in pages}

    def read(path: str, _: bytes) -> bytes:
        return pickle.dumps(list(read_recipes(by_path[path], settings)))

    contents = (
        (page.path, ascii(page_options(settings, page.path)).encode() + page.content)
        for page in pages
    )
    packed = Analyses(root, f"recipes {settings.all}", contents, read, bytes).results
    return ((page, pickle.loads(packed[page.path])) for page in pages)
