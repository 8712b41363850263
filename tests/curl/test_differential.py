"""The same words through real curl and through the replay. Set `SEEDS=N` to try more."""

import os
from random import Random

import pytest

from tests.curl.grammar import Grammar
from tests.curl.oracle import compare, real_curl
from tests.support.recorder import Recorder
from truegreen.core.step_errors import StepError

COMMANDS_PER_SEED = 100


def random_words(grammar):
    groups = grammar.command()
    if grammar.chance(0.05):
        groups += [["--next"], *grammar.command()]
    return [word for group in groups for word in group]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 4))))
def test_no_command_differs_from_real_curl_in_silence(seed, tmp_path):
    grammar, curl, replayed = Grammar(Random(seed)), real_curl(), 0
    with Recorder() as recorder:
        for _ in range(COMMANDS_PER_SEED):
            words = random_words(grammar)
            real, ours = compare(words, curl, recorder, tmp_path / "folder")
            if not isinstance(ours, StepError):
                assert ours == real, words
                replayed += 1
    assert replayed > COMMANDS_PER_SEED / 2
