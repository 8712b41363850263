"""The languages that verify knows. Each is a subclass of `Toolchain`, and owns its tables."""

from truegreen.verify.toolchains.cmake import CMake
from truegreen.verify.toolchains.go import Go
from truegreen.verify.toolchains.node import Node
from truegreen.verify.toolchains.python import Python
from truegreen.verify.toolchains.rust import Rust
from truegreen.verify.toolchains.toolchain import Toolchain

TOOLCHAINS: dict[str, type[Toolchain]] = {
    "go": Go,
    "python": Python,
    "rust": Rust,
    "node": Node,
    "cmake": CMake,
}
_SOURCE_SUFFIXES = tuple(suffix for each in TOOLCHAINS.values() for suffix in each.suffixes)


def is_source(path: str) -> bool:
    return path.endswith(_SOURCE_SUFFIXES)
