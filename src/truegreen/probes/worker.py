"""The worker's main program: answers calls to the modules beside it until its socket closes."""

from __future__ import annotations

import marshal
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
    functions = {}
    with open(descriptor, "rb") as calls, open(descriptor, "wb", closefd=False) as answers:
        while header := calls.read(8):
            name, arguments = marshal.loads(calls.read(int.from_bytes(header, "big")))
            try:
                if name not in functions:
                    module, _, function = name.rpartition(".")
                    functions[name] = getattr(import_module(f"{PACKAGE}.{module}"), function)
                answer = marshal.dumps((True, functions[name](*arguments)), 4)
            except BaseException as error:
                explain = import_module(f"{PACKAGE}.loading").explain
                answer = marshal.dumps((False, explain(error)), 4)
            answers.write(len(answer).to_bytes(8, "big") + answer)
            answers.flush()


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
