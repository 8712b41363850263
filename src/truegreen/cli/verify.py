"""`truegreen verify`."""

import argparse
from typing import Any

from truegreen.api.verify import load_stream, verify_commit, verify_status, verify_worktree
from truegreen.cli.output import add_report_options, emit, run_gate
from truegreen.core.config import Config, load_config
from truegreen.core.findings import Progress, Refusal, Report
from truegreen.verify.pushes import pushed_refs

_EXAMPLES = """\
examples:
  truegreen verify                        this worktree
  truegreen verify fix-login --base v2    the worktree that has this branch checked out
  truegreen verify --commit HEAD --note   a commit, in a clean checkout; keep the verdict in git
  truegreen verify --status               is there a fresh green? runs nothing
  truegreen verify --status --all         a row for each worktree

In a pre-push hook it verifies the commits that are pushed."""
_RUN_OPTIONS = ("base", "timeout", "if_stale", "prove", "note")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add(
        "stream", nargs="?", metavar="WORKTREE", help="verify the worktree with this path or branch"
    )
    add("--commit", metavar="REF", help="verify this commit, in a clean scratch checkout")
    add("--base", metavar="REF", help="compare with this base; remembered for the branch")
    add("--timeout", metavar="DURATION", help="time limit for each step; default: 10m")
    add("--if-stale", action="store_true", help="run only if the record is stale or not green")
    add("--prove", action="store_true", help="require a test that fails without the change")
    add("--note", action="store_true", help="attach the record to the commit as a git note")
    add("--allow-dirty", action="store_true", help="exit 0 for green-dirty")
    add("--allow-revised", action="store_true", help="exit 0 for green-revised")
    add("--status", action="store_true", help="show the last record, and whether it is stale")
    add("--all", action="store_true", help="with --status: show every worktree")
    add("--trust-notes", action="store_true", help="with --status --commit: accept a git note")
    add_report_options(parser)


def run(arguments: argparse.Namespace) -> int:
    options: dict[str, Any] = {name: getattr(arguments, name) for name in _RUN_OPTIONS}
    _check_usage(arguments, [name for name, value in options.items() if value])
    config = load_config() if arguments.stream is None else load_stream(arguments.stream)
    if arguments.status:
        report = verify_status(
            config,
            every_worktree=arguments.all,
            commit=arguments.commit,
            allow_dirty=arguments.allow_dirty,
            allow_revised=arguments.allow_revised,
            trust_notes=arguments.trust_notes,
        )
        return emit(report, arguments)
    options["allow_revised"] = arguments.allow_revised
    refs = None if arguments.commit is None else [arguments.commit]
    if refs is None and arguments.stream is None:
        refs = pushed_refs()

    def gate(progress: Progress) -> Report:
        if refs is not None:
            return _verify_each(config, refs, options | {"progress": progress})
        return verify_worktree(
            config, allow_dirty=arguments.allow_dirty, progress=progress, **options
        )

    return run_gate(gate, arguments)


def _check_usage(arguments: argparse.Namespace, run_options: list[str]) -> None:
    if arguments.all and (not arguments.status or arguments.commit is not None):
        raise Refusal("bad-usage", "--all needs --status, and takes no --commit")
    if arguments.trust_notes and not (arguments.status and arguments.commit):
        raise Refusal("bad-usage", "--trust-notes needs --status and --commit")
    if arguments.status and run_options:
        raise Refusal(
            "bad-usage", f"--status runs nothing: drop --{run_options[0].replace('_', '-')}"
        )


def _verify_each(config: Config, refs: list[str], options: dict[str, Any]) -> Report:
    """The report of the first commit that does not pass, or else of the last."""
    report = Report("verify", "done", summary="the push has no commit to verify")
    for ref in dict.fromkeys(refs):
        report = verify_commit(config, ref, **options)
        if report.exit_code:
            break
    return report
