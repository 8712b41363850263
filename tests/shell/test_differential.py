"""The same script through real bash and curl, and through a page. Set `SEEDS=N` to try more."""

import os
import shlex
from random import Random

import pytest

from tests.curl.grammar import FILES
from tests.curl.oracle import on_the_wire, pinned, real_curl, run_in
from tests.shell.grammar import ShellGrammar
from tests.shell.pages import run_page
from tests.support.tools import require

SCRIPTS_PER_SEED = 60


class Oracle:
    """bash with no program in reach but cat and a curl that is pinned to the recorder."""

    def __init__(self, folder, recorder):
        self._folder, self._recorder = folder, recorder
        programs = folder / "programs"
        programs.mkdir()
        (programs / "cat").symlink_to(require("cat"))
        curl = shlex.join([real_curl(), "-q", *pinned(recorder)])
        (programs / "curl").write_text(f'#!/bin/sh\nexec {curl} "$@"\n')
        (programs / "curl").chmod(0o755)
        self._bash = [require("env"), f"PATH={programs}", require("bash"), "--norc", "-c"]

    def requests(self, script):
        run_in(self._folder / "work", [*self._bash, script])
        return on_the_wire(self._recorder.take())


def replayed(project, recorder, script):
    for name, content in FILES.items():
        project.write(name, content)
    requests, unsent = run_page(project, recorder, script)
    return on_the_wire(requests), unsent


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 3))))
def test_no_script_differs_from_bash_in_silence(seed, project, recorder, tmp_path):
    grammar, oracle, compared = ShellGrammar(Random(seed)), Oracle(tmp_path, recorder), 0
    for _ in range(SCRIPTS_PER_SEED):
        script = grammar.script()
        ours, unsent = replayed(project, recorder, script)
        if not unsent:
            assert ours == oracle.requests(script), script
            compared += 1
    assert compared > SCRIPTS_PER_SEED / 2
