"""Each generated command sends what the real program sends, or is named as unsupported."""

import os
from collections import Counter
from functools import partial

import pytest

from tests.httpie.grammar import FILES, command
from tests.httpie.oracle import MemoryFiles, on_the_wire, real_httpie, real_xh, replay
from tests.support.recorder import Recorder
from tests.support.tools import require
from truegreen.core.step_errors import StepError, Unsupported

CASES = int(os.environ.get("HTTPIE_CASES", "200"))
PRINTS_HEADS = {"-v", "--verbose", "-Fv", "-h", "--print=hb"}


@pytest.fixture(scope="module")
def recorder():
    with Recorder() as server:
        yield server


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def compare(program, real, words, stdin, recorder, folder, files):
    """What became of the command: `same`, `refused` or `unsupported`, or else the difference."""
    try:
        ours = replay(words, files, stdin, program)
    except Unsupported:
        return "unsupported"
    except StepError as error:
        code, _ = real(words, folder, stdin)
        return "refused" if not recorder.take() and code else f"we refuse {words}: {error}"
    code, printed = real(words, folder, stdin)
    sent = [on_the_wire(request, program == "xh") for request in recorder.take()]
    replayed = [on_the_wire(request, program == "xh") for request, _ in ours.exchanges]
    if (sent, code) != (replayed, ours.exit_code):
        return f"{words} {stdin}\n real {code} {sent}\n ours {ours.exit_code} {replayed}"
    if PRINTS_HEADS.isdisjoint(words) and printed != ours.stdout:
        return f"{words}\n real {printed}\n ours {ours.stdout}"
    return "same"


@pytest.mark.parametrize("program", ["http", "xh"])
def test_generated_commands(program, recorder, folder):
    real = partial(real_xh, require("xh")) if program == "xh" else real_httpie
    verdicts = Counter()
    for seed in range(CASES):
        words, stdin = command(seed, recorder.port, program == "xh")
        verdicts[compare(program, real, words, stdin, recorder, folder, MemoryFiles(FILES))] += 1
    counts = {name: verdicts.pop(name, 0) for name in ("same", "refused", "unsupported")}
    print(program, counts)
    assert not verdicts, "\n".join(verdicts)
    assert counts["same"] > 0.65 * CASES
    assert counts["refused"] > 0.05 * CASES


@pytest.mark.parametrize("session", ["--session=me", "--session=./me.json"])
def test_a_session_carries_headers_logins_and_cookies(session, recorder, folder):
    url, files = recorder.url, MemoryFiles()
    read_only = session.replace("=", "-read-only=")
    for words in [
        [session, "-a", "ann:pw", f"{url}/a", "X-A:1", "If-Match:1", "Cookie:c=3", "n=1"],
        [session, f"{url}/answer/200/x?Set-Cookie=s%3D1;%20Path%3D/"],
        [session, f"{url}/b", "X-A:2"],
        [read_only, f"{url}/b", "X-B:1"],
        [session, f"{url}/answer/200/x?Set-Cookie=s%3D;%20Path%3D/;%20Max-Age%3D0"],
        [session, "-A", "bearer", "-a", "t", f"{url}/b", "X-A:"],
        [session, f"{url}/b"],
        [f"{url}/b"],
    ]:
        assert compare("http", real_httpie, words, None, recorder, folder, files) == "same"
