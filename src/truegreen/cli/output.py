"""The options that choose a report's form and place, and writing it there."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from msgspec.structs import replace

from truegreen.core.files import relative, write_atomic
from truegreen.core.findings import Progress, Refusal, Report, no_progress
from truegreen.report import FORMATS, Style, render
from truegreen.report.progress import progress_line


def add_report_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("report")
    group.add_argument("--format", choices=FORMATS, default="text", help="default: text")
    group.add_argument(
        "--json", action="store_const", dest="format", const="json", help="short for --format json"
    )
    group.add_argument("--output", metavar="FILE", help="write the report here, not to stdout")
    group.add_argument("-q", "--quiet", action="store_true", help="show only what is not green")
    group.add_argument("-v", "--verbose", action="store_true", help="show every finding in full")


def run_gate(gate: Callable[[Progress], Report], arguments: argparse.Namespace) -> int:
    """Run a gate with progress on the terminal, then write its report."""
    if arguments.quiet or sys.stderr is None:
        return emit(gate(no_progress), arguments)
    with progress_line(sys.stderr) as progress:
        report = gate(progress)
    return emit(report, arguments)


def emit(report: Report, arguments: argparse.Namespace) -> int:
    """Write the report as the options ask, and give its exit code."""
    is_github = arguments.format == "github"
    verbosity = arguments.verbose - arguments.quiet
    style = Style(verbosity=verbosity, project_folder=_project_folder() if is_github else "")
    if arguments.output in (None, "-"):
        refused = report.verdict == "refused" and arguments.format == "text"
        _show(report, arguments.format, sys.stderr if refused else sys.stdout, style)
    else:
        text = render(report, arguments.format, style)
        _save(Path(arguments.output), text.encode(errors="backslashreplace"))
        _show(report, "text", sys.stderr, Style(verbosity=-1))
    if is_github:
        _summarise(report)
    return report.exit_code


def emit_refusal(report: Report, arguments: argparse.Namespace | None, argv: list[str]) -> int:
    """A refusal comes in the form that was asked for, even if the other arguments made no sense."""
    if arguments is None:
        arguments = _report_options_in(argv)
        # A gate's file is replaced, or an earlier green would stay in it. No other command has one.
        if report.gate not in ("docs", "verify", "rejections"):
            arguments.output = None
    if hasattr(arguments, "format"):
        with suppress(Refusal, OSError):
            return emit(report, arguments)
    is_json = getattr(arguments, "format", None) == "json"
    with suppress(OSError):
        _show(report, *(("json", sys.stdout) if is_json else ("text", sys.stderr)), Style())
    return report.exit_code


def write(stream: TextIO | None, text: str) -> None:
    """Write text that the stream's encoding may lack, to a reader that may have left."""
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    with suppress(BrokenPipeError):
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()


def _show(report: Report, form: str, stream: TextIO | None, style: Style) -> None:
    colour = bool(stream and stream.isatty() and not os.environ.get("NO_COLOR"))
    write(stream, render(report, form, replace(style, colour=colour)))


def _report_options_in(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_report_options(parser)
    found = argparse.Namespace()
    with suppress(argparse.ArgumentError):
        parser.parse_known_args(argv, found)
    return found


def _project_folder() -> str:
    from truegreen.core.config import load_config
    from truegreen.core.git import find_git_root

    try:
        root = load_config().root
    except Refusal:
        root = Path.cwd()
    return relative(root, find_git_root(root) or root)


def _summarise(report: Report) -> None:
    from truegreen.report.github import add_job_summary

    try:
        add_job_summary(report)
    except OSError as error:
        write(sys.stderr, f"truegreen: the job summary was not written: {error.strerror}\n")


def _save(path: Path, data: bytes) -> None:
    # A device or a pipe, such as /dev/stdout, can only be written to, not replaced.
    if path.exists() and not path.is_file():
        path.write_bytes(data)
    else:
        write_atomic(path, data)
