"""A project in a temporary folder, and the real command run in it."""

import json
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-m", "truegreen"]


@dataclass
class Result:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def report(self):
        return json.loads(self.stdout)

    def findings(self, *outcomes):
        """The findings with these outcomes; by default, those that keep a run from green."""
        wanted = outcomes or ("fail", "unmeasured")
        return [each for each in self.report["findings"] if each["outcome"] in wanted]

    def codes(self, *outcomes):
        return [each["code"] for each in self.findings(*outcomes)]


@dataclass
class Project:
    root: Path

    def write(self, name, content):
        """Text is dedented; bytes are written as they are."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).removeprefix("\n").encode()
        path.write_bytes(content)
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments, env=None, stdin="", cwd="."):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.root / cwd,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode != 70, done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    def json(self, *arguments, **options):
        return self.run(*arguments, "--json", **options)


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")
