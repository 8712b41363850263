"""The worker's main program: answers calls to the modules beside it until its socket closes."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader

# Not `truegreen.probes`: the project may have another truegreen installed, or none.
PACKAGE = "_truegreen_probes"


def main() -> None:
    descriptor = int(sys.argv.pop())
    os.set_inheritable(descriptor, False)
    _enter_project()
    import_module(f"{PACKAGE}.calls").Calls(descriptor).serve()


def _enter_project() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    package = type(sys)(PACKAGE)
    package.__path__ = [here]
    sys.modules[PACKAGE] = package
    root = os.getcwd()
    others = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    sys.path[:] = [root, os.path.join(root, "src"), *others]
    _keep_bytecode_out_of(root + os.sep)


def _keep_bytecode_out_of(tree: str) -> None:
    """A check changes no file of the user's. Installed packages are still cached, for speed."""
    write = SourceFileLoader.set_data

    def set_data(loader: SourceFileLoader, path: str, data: bytes, **options: int) -> None:
        if not path.startswith(tree) or "site-packages" in path:
            write(loader, path, data, **options)

    SourceFileLoader.set_data = set_data  # type: ignore[method-assign, assignment]


if __name__ == "__main__":
    main()
