"""Run a command with the real program and with ours, against the same recorder."""

import io
import json
import os
import re
import subprocess
import tempfile
import zlib
from contextlib import chdir, contextmanager, redirect_stderr
from unittest import mock

from msgspec.structs import replace

from tests.support.recorder import answer, comparable
from truegreen.core.messages import header
from truegreen.core.step_errors import MissingFile
from truegreen.httpie.command import plan
from truegreen.httpie.exchanges import run
from truegreen.httpie.options import read_options


class MemoryFiles(dict):
    def read(self, name):
        if name not in self:
            raise MissingFile(name)
        return self[name]

    def write(self, name, data):
        self[name] = data


def replay(words, files, stdin=None, program="http", **more):
    command = plan(read_options(program, words), files, stdin, **{"is_terminal": False, **more})
    return run(command, lambda origin, request, is_redirect: answer(request), files)


def real_httpie(words, folder, stdin=None):
    """The exit code and the output. It runs in this process, since it takes 0.4 s to start."""
    from httpie.context import Environment
    from httpie.core import main

    (folder / "config").mkdir(exist_ok=True)
    (folder / "config/config.json").write_text('{"disable_update_warnings": true}')
    with (
        chdir(folder),
        _pipe(stdin) as piped,
        mock.patch("sys.stdin", piped),
        tempfile.TemporaryFile() as stdout,
        redirect_stderr(io.StringIO()) as stderr,
    ):
        environment = Environment(
            config_dir=folder / "config",
            stdin=piped,
            stdin_isatty=stdin is None,
            stdout=stdout,
            stdout_isatty=False,
            stderr=stderr,
            stderr_isatty=False,
        )
        try:
            code = main(["http", "--timeout=2", *words], environment)
        except SystemExit as error:
            code = error.code
        stdout.seek(0)
        return int(code), stdout.read()


def real_xh(program, words, folder, stdin=None):
    done = subprocess.run(
        [program, "--timeout=2", *(["--ignore-stdin"] if stdin is None else []), *words],
        input=stdin or b"",
        cwd=folder,
        env={"HOME": str(folder)},
        capture_output=True,
        timeout=20,
    )
    return done.returncode, done.stdout


@contextmanager
def _pipe(content):
    reading, writing = os.pipe()
    os.write(writing, content or b"")
    os.close(writing)
    with open(reading, "rb") as file:
        yield file


def on_the_wire(request, is_xh):
    """A request without what may differ: the boundary, the order of headers and a plain `Host`."""
    is_plain_host = re.match(r"127\.0\.0\.1|localhost", header(request.headers, "host") or "")
    if request.body and header(request.headers, "content-encoding") == "deflate":
        request = replace(request, body=zlib.decompress(request.body))
    if is_xh and (request.body or b"").startswith((b'{"', b"[")):
        # xh moves a key to the end of its object whenever something is set in it.
        is_compact = b'": ' not in request.body
        request = replace(request, body=_sorted(request.body)) if is_compact else request
    # xh offers encodings that we cannot decode, and each release has its own version.
    without = ("accept-encoding", "user-agent") if is_xh else ()
    shown = comparable(request, (*without, *(["host"] if is_plain_host else [])))
    shown["headers"].sort(key=lambda each: each[0])
    boundary = re.search("boundary=(.+)", header(request.headers, "content-type") or "")
    return repr(shown).replace(boundary[1], "BOUNDARY") if boundary else repr(shown)


def _sorted(body):
    return json.dumps(json.loads(body), sort_keys=True).encode()
