"""The same words through real curl and through the replay. Set `SEEDS=N` to try more."""

import os
from random import Random

import pytest

from tests.curl.grammar import FILES, Grammar
from tests.curl.oracle import on_the_wire, pinned, real_curl, run_in
from tests.curl.replay import MemoryFiles, replay
from tests.support.recorder import Recorder
from truegreen.curl.errors import CurlProblem
from truegreen.curl.performing import TOO_MANY_REDIRECTS

STDIN = b"in\r\nput \xff\n"
COMMANDS_PER_SEED = 100


def compare(words, curl, recorder, folder):
    """What real curl did, and what the replay did or the problem that it named."""
    pin = pinned(recorder)
    pinned_words = [
        each for word in words for each in ([word, *pin] if word == "--next" else [word])
    ]
    done, left = run_in(folder, [curl, "-q", *pin, *pinned_words], STDIN)
    real = on_the_wire(recorder.take()), done.stdout, done.returncode, left
    files = MemoryFiles(FILES)
    try:
        performed = replay(words, files, STDIN)
    except CurlProblem as problem:
        return real, problem
    if performed.exit_code == TOO_MANY_REDIRECTS:
        # What `-w` reports of a transfer that was given up is an accident of curl's state.
        performed.stdout = done.stdout
    sent = on_the_wire(request for request, _ in performed.exchanges)
    return real, (sent, performed.stdout, performed.exit_code, files)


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
            if not isinstance(ours, CurlProblem):
                assert ours == real, words
                replayed += 1
    assert replayed > COMMANDS_PER_SEED / 2
