"""Python source."""

from collections.abc import Sequence

from truegreen.source.model import SourceModule
from truegreen.source.python.linker import PythonLinker as link

__all__ = ["SKIPPED_FOLDERS", "is_test", "link", "literals", "read"]

SKIPPED_FOLDERS = frozenset({"tests", "site-packages"})


def is_test(file_name: str) -> bool:
    is_named_so = file_name.startswith("test_") or file_name.endswith("_test.py")
    return is_named_so or file_name in ("conftest.py", "tests.py")


def read(content: bytes, helpers: Sequence[str]) -> SourceModule:
    # A run that the cache answers parses nothing.
    from truegreen.source.python.statements import read_module

    return read_module(content, helpers)


def literals(content: bytes) -> list[str]:
    from truegreen.source.python.string_literals import string_literals

    return string_literals(content)
