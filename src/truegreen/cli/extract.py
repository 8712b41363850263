"""`truegreen extract`."""

import argparse
import sys
from pathlib import Path

from truegreen.cli.output import write
from truegreen.core.files import MAX_FILE_BYTES, decode, read_text
from truegreen.core.findings import Finding, Refusal, Report
from truegreen.replies import ExtractError, extract_json
from truegreen.replies.choice import to_json
from truegreen.replies.keys import require_key
from truegreen.report import render

_EXAMPLES = """\
examples:
  truegreen extract reply.md --key orders --key helm
  ask-model | truegreen extract --key verdict --pick only --strict

exit codes: 0 the value is printed, 1 there is none to give, 2 refused"""
_STDIN = "<stdin>"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="the reply; default: stdin"
    )
    parser.add_argument(
        "--key",
        action="append",
        default=[],
        metavar="K",
        help="require this top-level key; repeat it to accept any of several",
    )
    parser.add_argument(
        "--pick",
        choices=("first", "last", "only"),
        default="first",
        help="which of several answers to take; `only` fails if they differ (default: first)",
    )
    parser.add_argument(
        "--strict", action="store_true", help="allow no comments, trailing commas or other slips"
    )


def run(arguments: argparse.Namespace) -> int:
    name = _STDIN if arguments.file == "-" else arguments.file
    try:
        value = extract_json(
            _read(arguments.file), arguments.key, pick=arguments.pick, strict=arguments.strict
        )
        require_key(value, arguments.key)
        # Escaping all but ASCII gives the same bytes in any locale, and no terminal controls.
        write(sys.stdout, to_json(value) + "\n")
    except ExtractError as error:
        column = f" (column {error.column})" if error.column else ""
        finding = Finding(error.code, "fail", error.problem + column, name, error.line)
        write(sys.stderr, render(Report("extract", "red", [finding])))
        return 1
    return 0


def _read(file: str) -> str:
    # `<(command)` and /dev/stdin are pipes, which have no size to check beforehand.
    if file != "-" and not Path(file).is_fifo():
        return read_text(Path(file), file)
    with open(0 if file == "-" else file, "rb", closefd=file != "-") as stream:
        data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        message = f"the reply is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"
        raise Refusal("limit-exceeded", message)
    return decode(data, _STDIN if file == "-" else file)
