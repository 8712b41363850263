"""Go source."""

from collections.abc import Sequence

from truegreen.source.go.linking import GoLinker as link
from truegreen.source.go.linking import is_test
from truegreen.source.model import Module

__all__ = ["CONSTRUCTORS", "SKIPPED_FOLDERS", "is_test", "link", "read"]

CONSTRUCTORS = ()
SKIPPED_FOLDERS = frozenset({"testdata", "vendor"})


def read(content: bytes, helpers: Sequence[str]) -> Module:
    # A run that the cache answers parses nothing.
    from truegreen.source.go.declarations import read_module

    return read_module(content, helpers)
