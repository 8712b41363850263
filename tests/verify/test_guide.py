"""The guide to gating a coding agent, run as it is written on its example."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
GUIDE = (ROOT / "docs/guides/coding-agent.md").read_text()


def test_each_command_prints_what_the_guide_shows(tmp_path):
    copy = tmp_path / "agent-gate"
    environment = os.environ | {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    environment.pop("CLAUDE_PROJECT_DIR", None)
    steps = re.findall(r"```sh\n(.*?)```\s+```text\n(.*?)```", GUIDE, re.DOTALL)
    assert len(steps) == GUIDE.count("```sh") > 0
    for commands, shown in steps:
        done = subprocess.run(
            ["sh", "-c", commands.replace("/tmp/agent-gate", str(copy))],
            cwd=copy if copy.exists() else ROOT,
            env=environment,
            capture_output=True,
            text=True,
        )
        pattern = ".*".join(map(re.escape, re.split("[…\n]", shown)))
        assert re.search(pattern, done.stdout, re.DOTALL), done.stdout + done.stderr


def test_the_guide_shows_the_example_s_own_settings():
    [shown] = re.findall(r"```json\n(.*?)```", GUIDE, re.DOTALL)
    settings = (ROOT / "examples/agent-gate/.claude/settings.json").read_text()
    assert json.loads(shown) == json.loads(settings)
