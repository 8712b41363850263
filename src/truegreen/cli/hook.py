"""`truegreen hook stop`."""

import argparse
import json
import os
import sys
from pathlib import Path

import msgspec

from truegreen.api.blame import is_caused_by_change
from truegreen.api.refusals import reports_refusals
from truegreen.api.verify import verify_worktree
from truegreen.cli.output import write
from truegreen.core.config import load_config
from truegreen.core.findings import Refusal, Report
from truegreen.verify.local_commits import LocalCommits
from truegreen.verify.stop_hook import StopRequest, answer, folders_to_verify, not_verified

_EXAMPLES = """\
example, for .claude/settings.json or .codex/hooks.json:
  {"hooks": {"Stop": [{"hooks": [
    {"type": "command", "command": "truegreen hook stop", "timeout": 1800}]}]}}

It reads the agent's JSON on stdin, runs `verify --if-stale --allow-dirty`, and exits 0."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "event", choices=["stop"], help="answer the agent's Stop event, read from stdin"
    )


def run(arguments: argparse.Namespace) -> int:
    # To both agents, exit code 2 means "go on working": a refusal must not leave that way.
    try:
        request = _read_request()
        folders = folders_to_verify(request, os.environ.get("CLAUDE_PROJECT_DIR"))
        local = {folder: LocalCommits(folder) for folder in folders}
        reports = {folder: _verify(folder, local[folder].base()) for folder in folders}
        worst = max(reports, key=lambda f: (reports[f].verdict == "red", reports[f].exit_code))
        is_own_fault = is_caused_by_change(reports[worst], worst, local[worst].base())
        reply = answer(request, reports[worst], folders[0], is_own_fault)
        for folder, report in reports.items():
            local[folder].settle(report.verdict.startswith("green") and "decision" not in reply)
    except Refusal as refusal:
        reply = not_verified(f"[{refusal.finding.code}] {refusal}")
    except OSError as error:
        reply = not_verified(f"[system-error] {error}")
    write(sys.stdout, json.dumps(reply) + "\n")
    return 0


@reports_refusals("verify")
def _verify(folder: Path, base: str | None) -> Report:
    config = load_config(folder)
    return verify_worktree(config, base=base, remember_base=False, if_stale=True, allow_dirty=True)


def _read_request() -> StopRequest:
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    try:
        # Only the standard library takes the lone surrogates of a message that was cut short.
        return msgspec.convert(json.loads(data.strip() or b"{}"), StopRequest)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Refusal("bad-usage", f"stdin is not a stop hook's JSON: {error}") from None
