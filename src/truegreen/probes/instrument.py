"""Imports the project's modules with each error site rewritten to report what it builds.

Unlike a tracer, this costs nothing until an error is built, sees every thread, and leaves room for
a debugger or a coverage tool.
"""

from __future__ import annotations

import builtins
import marshal
import os
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, source_hash
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable

# Each mark is a site's key, first and last line, kind, error and fragments.
marks: dict[str, list[Any]] = {}
loaded: set[str] = set()
# Sites in loaded files that could not be told from their neighbours.
unmarked: set[str] = set()
# With coverage, the id of each block of code that has run since this was last cleared.
blocks: set[int] = set()


def block_id(path: str, line: int) -> int:
    """Names the block that starts at a line of a file. Nearby lines have nearby ids."""
    return crc32(os.fsencode(path)) % 2000 * 1_000_000 + line


def install(
    given: dict[str, list[Any]],
    cache: str | None,
    record: Callable[..., None],
    with_coverage: bool = False,
) -> None:
    """`record(key, error, arguments)` hears of each error that a site builds from now on."""
    marks.update(given)
    original = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        path = os.path.realpath(loader.path)
        if path not in marks:
            return original(loader, name)
        first_block = block_id(marks[path][0][0].rpartition(":")[0], 0) if with_coverage else None
        source = loader.get_data(loader.path)
        code, left_out = _compiled(source, loader.path, marks[path], first_block, cache)
        loaded.add(loader.path)
        unmarked.update(left_out)
        return code

    def calling(key: str, function: Any) -> Any:
        def call(*arguments: object, **named: object) -> object:
            try:
                error = function(*arguments, **named)
            except BaseException as raised:
                record(key, raised, (*arguments, *named.values()))
                raise
            record(key, error, (*arguments, *named.values()))
            return error

        return call

    def raising(key: str, error: object) -> object:
        return calling(key, error if isinstance(error, type) else lambda: error)()

    vars(builtins).update(
        __truegreen_calling__=calling,
        __truegreen_raising__=raising,
        __truegreen_entered__=blocks.add,
    )
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def _compiled(
    source: bytes, path: str, sites: list[Any], first_block: int | None, cache: str | None
) -> tuple[CodeType, list[str]]:
    rewriter = os.stat(os.path.join(os.path.dirname(__file__), "instrument_ast.py"))
    seal = source_hash(source + ascii((sites, rewriter.st_mtime, __debug__)).encode())
    name = source_hash(MAGIC_NUMBER + os.fsencode(f"{path} {first_block}")).hex()
    stored = os.path.join(cache or "", name)
    with suppress(OSError), open(stored if cache else os.devnull, "rb") as file:
        data = file.read()
        if data[:8] == source_hash(seal + data[8:]):
            return marshal.loads(data[8:])  # type: ignore[no-any-return]
    from .instrument_ast import compile_marked

    result = compile_marked(source, path, sites, first_block)
    if cache:
        # A torn file fails the seal, so it needs no atomic write.
        with suppress(OSError):
            os.makedirs(cache, exist_ok=True)
            payload = marshal.dumps(result)
            with open(stored, "wb") as draft:
                draft.write(source_hash(seal + payload) + payload)
    return result
