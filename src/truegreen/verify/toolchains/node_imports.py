"""The files that JavaScript tests load, found by following relative imports.

Node keeps no list of the ES modules that it has loaded, and jest and vitest use their own loaders.
"""

import os
import re
from pathlib import Path

from truegreen.verify.toolchains.manifests import read_if_there

_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'](\.\.?(?:/[^"'\n]*)?)["']""")
_SUFFIXES = (".js", ".ts", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", ".cts")


def imported_files(folder: Path, tests: list[str]) -> set[str]:
    found = {f"{folder}/{name}" for name in tests}
    waiting, seen = [*found], set()
    while waiting:
        importer = waiting.pop()
        for name in _IMPORT.findall(read_if_there(Path(importer))):
            target = os.path.normpath(f"{os.path.dirname(importer)}/{name}")
            if target in seen or "/node_modules/" in target:
                continue
            seen.add(target)
            if (path := _resolved(target)) and path not in found:
                found.add(path)
                waiting.append(path)
    return found


def _resolved(target: str) -> str | None:
    # TypeScript spells `./a.ts` as `./a.js`.
    stems = (target, re.sub(r"\.[cm]?jsx?$", "", target), f"{target}/index")
    names = (target, *(stem + suffix for stem in stems for suffix in _SUFFIXES))
    return next((name for name in names if name.endswith(_SUFFIXES) and os.path.isfile(name)), None)
