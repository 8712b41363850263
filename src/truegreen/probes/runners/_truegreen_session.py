"""What the probes for pytest and unittest share: their event file, and a look at the imports."""

from __future__ import annotations

import json
import os
import sys
import sysconfig
from contextlib import suppress

_EVENTS = os.environ["TRUEGREEN_EVENTS"]
_SOURCE = os.path.abspath("src")
_IMPORT_ROOTS = [os.getcwd(), _SOURCE, os.path.abspath("lib"), os.path.abspath("python")]


class EventFile:
    def __init__(self) -> None:
        # Opened and bound now: tests replace `open`, `json` and the file system.
        self._file = open(_EVENTS, "ab", buffering=0)  # noqa: SIM115
        self._encode = json.JSONEncoder().encode

    def write(self, kind: str, value: object) -> None:
        self._file.write(self._encode([kind, value]).encode() + b"\n")

    def close(self) -> None:
        self._file.close()


def selected_files() -> set[str] | None:
    """The only test files that have to run, or `None` for all."""
    with suppress(OSError), open(f"{_EVENTS}.only") as file:
        names = json.load(file)
        return None if names is None else set(names)
    return None


def add_source_folder() -> None:
    """Added at the end, `src` serves a project that is not installed and hides nothing that is."""
    if os.path.isdir(_SOURCE):
        sys.path.append(_SOURCE)


def imports() -> dict[str, list[str]]:
    """The files loaded from outside any installed package, and those that stood in for our own."""
    files = {}
    for name, module in list(sys.modules.items()):
        # `object` gets past lazy modules, which would import on being asked.
        with suppress(AttributeError):
            file = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(file, str):
                files[name] = file
    library = sysconfig.get_path("stdlib")
    loaded = [f for f in files.values() if "-packages/" not in f and not f.startswith(library)]
    return {"loaded": [os.path.abspath(file) for file in loaded], "foreign": _foreign(files)}


def _foreign(files: dict[str, str]) -> list[str]:
    """Modules that this project has, but that were imported from somewhere else."""
    roots = [root for root in _IMPORT_ROOTS if not os.path.exists(f"{root}/__init__.py")]
    tops = {
        entry.split(".")[0] for root in roots if os.path.isdir(root) for entry in os.listdir(root)
    }
    ours = {name: file for name, file in files.items() if name.split(".")[0] in tops}
    loaded = set(map(os.path.realpath, ours.values()))
    return [file for name, file in ours.items() if _stands_in(name, file, roots, loaded)]


def _stands_in(name: str, file: str, roots: list[str], loaded: set[str]) -> bool:
    tail = name.replace(".", "/") + ("/__init__.py" if file.endswith("/__init__.py") else ".py")
    own = [os.path.realpath(f"{root}/{tail}") for root in roots if os.path.isfile(f"{root}/{tail}")]
    if not own or not file.endswith(tail) or loaded.intersection(own):
        return False
    if "-packages/" not in file:
        return not file.startswith(sysconfig.get_path("stdlib"))
    # An installed copy is as good as the source, as long as it is up to date.
    with open(file, "rb") as installed, open(own[0], "rb") as source:
        return installed.read() != source.read()
