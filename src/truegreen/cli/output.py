"""The options that choose a report's format and destination, and writing it there."""

import argparse
import os
import re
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

_OPEN_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")
# How a report starts as JSON, JUnit or HTML, and the closing line that ends one as text.
_REPORT_START = (
    rb'\{\s*"gate":|(?:<\?xml[^>]*>\s*)?<testsuites?\b'
    rb"|<!doctype html>(?s:.*?)<title>[\w-]+: truegreen \w+</title>"
)
_REPORT_END = (
    rb"(?:\A|\n)(?:docs|verify|rejections|init|truegreen): "
    rb"(?:green|green-dirty|red|unmeasured|refused|done|stale)(?: \(.*\))?\r?\n\Z"
)
_EXAMINED = 2**14


def add_report_options(parser: argparse.ArgumentParser, *, checks_output: bool = True) -> None:
    group = parser.add_argument_group("report")
    group.add_argument(
        "--format",
        choices=FORMATS,
        default="text",
        help="write the report in this format; default: text",
    )
    group.add_argument(
        "--json", action="store_const", dest="format", const="json", help="short for --format json"
    )
    group.add_argument(
        "--output",
        metavar="FILE",
        # Checked with the other arguments, so that a run is refused before it has any effect.
        type=_replaceable if checks_output else str,
        help="write the report here; replaces only an earlier report or an empty file",
    )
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
        _save(arguments.output, text.encode(errors="backslashreplace"))
        _show(report, "text", sys.stderr, Style(verbosity=-1))
    if is_github:
        _summarise(report)
    return report.exit_code


def emit_refusal(report: Report, arguments: argparse.Namespace | None, argv: list[str]) -> int:
    """Write a refusal in the format asked for. `arguments` is `None` if `argv` did not parse."""
    if arguments is None:
        arguments = _report_options_in(argv)
        # An earlier green must not stay in a gate's report file. Other commands write none.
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
    """Write `text`, escaping what the stream's encoding lacks, and ignoring a closed pipe."""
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
    add_report_options(parser, checks_output=False)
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


def _save(name: str, data: bytes) -> None:
    # The run may have made the file since it was first checked, as `init` makes the config.
    path = Path(_replaceable(name))
    if _is_stream(name):
        with path.open("ab") as stream:
            stream.write(data)
    else:
        write_atomic(path, data)


def _is_stream(name: str) -> bool:
    """A device or a pipe can only be written to, not replaced."""
    return name.startswith(_OPEN_STREAMS) or (os.path.exists(name) and not os.path.isfile(name))


def _replaceable(name: str) -> str:
    """Return `name`, or refuse it if it is a file that holds anything but a report.

    `truegreen docs --output guide.md` is an easy slip for `truegreen docs guide.md`.
    """
    if name == "-" or _is_stream(name) or not os.path.exists(name):
        return name
    with open(name, "rb") as file:
        start = file.read(_EXAMINED)
        file.seek(max(os.path.getsize(name) - _EXAMINED, 0))
        end = file.read()
    # `mktemp` makes an empty file for a report, but an empty config is a config.
    is_blank = not start and not name.endswith(".toml")
    if is_blank or re.match(_REPORT_START, start) or re.search(_REPORT_END, end):
        return name
    message = "--output replaces only an earlier report, and this file holds something else"
    raise Refusal("bad-usage", message, path=name, fix="name another file, or delete this one")
