"""Go source."""

from collections.abc import Sequence

from truegreen.source.go.linker import GoLinker as link
from truegreen.source.go.linker import is_test
from truegreen.source.model import SourceModule

__all__ = ["SKIPPED_FOLDERS", "is_test", "link", "literals", "read"]

SKIPPED_FOLDERS = frozenset({"testdata", "vendor"})


def read(content: bytes, helpers: Sequence[str]) -> SourceModule:
    # A run that the cache answers parses nothing.
    from truegreen.source.go.declarations import read_module

    return read_module(content, helpers)


def literals(content: bytes) -> list[str]:
    from truegreen.source.go.string_literals import string_literals

    return string_literals(content)
