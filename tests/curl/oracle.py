"""Real curl, in a folder of its own, with every connection pinned to the recorder."""

import os
import shutil
import subprocess

from tests.curl.grammar import FILES
from tests.curl.replay import MemoryFiles, replay
from tests.support.recorder import comparable
from tests.support.tools import missing, require
from truegreen.core.step_errors import StepError
from truegreen.curl.requests import ENCODINGS, USER_AGENT
from truegreen.curl.transfers import TOO_MANY_REDIRECTS

# Older ones differ in details, such as `--name=value` and the case of percent escapes.
_OLDEST = (8, 23)
STDIN = b"in\r\nput \xff\n"


def real_curl():
    path = require("curl")
    version = subprocess.run([path, "-q", "-V"], capture_output=True, text=True).stdout.split()[1]
    if tuple(map(int, version.split(".")[:2])) < _OLDEST:
        missing("curl {}.{} or later".format(*_OLDEST))
    return path


def pinned(recorder):
    return ["--connect-to", f"::127.0.0.1:{recorder.port}"]


def run_in(folder, command, stdin=b""):
    """What the command printed, and the files that it left."""
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        command, cwd=folder, env=environment, input=stdin, capture_output=True, timeout=30
    )
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return done, {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def compare(words, curl, recorder, folder, stdin=STDIN):
    """What real curl did, and what the replay did or the problem that it named."""
    pin = pinned(recorder)
    pinned_words = [
        each for word in words for each in ([word, *pin] if word == "--next" else [word])
    ]
    done, left = run_in(folder, [curl, "-q", *pin, *pinned_words], stdin)
    real = on_the_wire(recorder.take()), done.stdout, done.returncode, left
    files = MemoryFiles(FILES)
    try:
        performed = replay(words, files, stdin)
    except StepError as problem:
        return real, problem
    if performed.exit_code == TOO_MANY_REDIRECTS:
        # What `-w` reports of a transfer that was given up is an accident of curl's state.
        performed.stdout = done.stdout
    sent = on_the_wire(request for request, _ in performed.exchanges)
    return real, (sent, performed.stdout, performed.exit_code, files)


def on_the_wire(requests):
    """Without what depends on curl's build, and without `Host`, which is the target's."""
    shown = [comparable(request) for request in requests]
    for request in shown:
        request["headers"] = [
            [name, _of_any_build(name, value)]
            for name, value in request["headers"]
            if name != "host"
        ]
    return shown


def _of_any_build(name, value):
    if name == "user-agent" and value.startswith("curl/"):
        return USER_AGENT
    return ENCODINGS if name == "accept-encoding" and value.startswith(ENCODINGS) else value
