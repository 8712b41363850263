"""`truegreen verify`."""

import argparse

from truegreen.api.verify import load_stream, verify_status, verify_worktree
from truegreen.cli.output import add_report_options, emit, run_gate
from truegreen.core.config import load_config
from truegreen.core.findings import Refusal

_EXAMPLES = """\
examples:
  truegreen verify                        this worktree
  truegreen verify fix-login --base v2    the worktree that has this branch checked out
  truegreen verify --status               is there a fresh green? runs nothing
  truegreen verify --status --all         a row for each worktree
  truegreen verify --if-stale --allow-dirty"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add(
        "stream", nargs="?", metavar="STREAM", help="a worktree's path or branch; default: this one"
    )
    add("--base", metavar="REF", help="what this stream grew from; remembered for later runs")
    add("--timeout", metavar="DURATION", help="for each step; default: 10m")
    add("--if-stale", action="store_true", help="run only if there is no fresh green")
    add("--allow-dirty", action="store_true", help="exit 0 for green-dirty")
    add("--status", action="store_true", help="show the last record, and whether it is stale")
    add("--all", action="store_true", help="with --status: every worktree of the repository")
    add_report_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.all and not arguments.status:
        raise Refusal("bad-usage", "--all needs --status")
    if arguments.status and (arguments.base or arguments.timeout or arguments.if_stale):
        raise Refusal("bad-usage", "--status runs nothing: drop --base, --timeout and --if-stale")
    config = load_config() if arguments.stream is None else load_stream(arguments.stream)
    allow_dirty = arguments.allow_dirty
    if arguments.status:
        report = verify_status(config, every_worktree=arguments.all, allow_dirty=allow_dirty)
        return emit(report, arguments)
    return run_gate(
        lambda progress: verify_worktree(
            config,
            base=arguments.base,
            timeout=arguments.timeout,
            if_stale=arguments.if_stale,
            allow_dirty=allow_dirty,
            progress=progress,
        ),
        arguments,
    )
