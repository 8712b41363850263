import builtins
import sys
from collections import deque
from importlib.machinery import SourceFileLoader

import pytest

from truegreen.probes import error_attribution, instrument, triggers


@pytest.fixture
def project(project, monkeypatch):
    """This process as a new worker in the project. What the probes change is put back."""
    monkeypatch.chdir(project.root)
    monkeypatch.syspath_prepend(project.root)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(SourceFileLoader, "get_code", SourceFileLoader.get_code)
    for hook in ("__truegreen_calling__", "__truegreen_raising__", "__truegreen_entered__"):
        monkeypatch.setattr(builtins, hook, None, raising=False)
    for module, state in [
        (instrument, {"marks": {}, "loaded": set(), "unmarked": set(), "blocks": set()}),
        (error_attribution, {"_recent": deque(), "_earlier": {}, "_fragments": {}}),
        (triggers, {"_functions": {}}),
    ]:
        for name, empty in state.items():
            monkeypatch.setattr(module, name, empty)
    before = set(sys.modules)
    yield project
    for name in set(sys.modules) - before:
        if name.partition(".")[0] in ("calc", "shop"):
            del sys.modules[name]
