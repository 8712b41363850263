"""From arguments to one command, loading no other."""

import argparse
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

from truegreen import __version__
from truegreen.cli.output import emit_refusal
from truegreen.core.findings import Refusal

COMMANDS = {
    "docs": "replay the docs' HTTP examples against the live app, and check their other claims",
    "verify": "build, lint and test a worktree, judge it against its base, and record the verdict",
    "rejections": "find input that your code rejects and a reference accepts, and keep it tested",
    "extract": "take the right JSON out of a model's reply",
    "init": "write a first config, and show the docs' mistakes that need no server",
    "hook": "verify a coding agent's work when it wants to stop",
    "explain": "say what a finding's code means",
}

_HELP_WIDTH = 100
_EXAMPLES = """\
examples:
  truegreen init
  truegreen docs --app myapp.main:app --all
  truegreen verify

exit codes: 0 green, 1 red, 2 refused, 3 not proved, 70 a bug in truegreen"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Told no width, argparse imports shutil and three compressors to find one, on every run.
        formatter = partial(argparse.RawDescriptionHelpFormatter, width=_HELP_WIDTH)
        options.setdefault("formatter_class", formatter)
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise Refusal("bad-usage", message, fix=f"see `{self.prog} --help`")


def dispatch(argv: list[str]) -> int:
    command = argv[0] if argv and argv[0] in COMMANDS else None
    arguments = None
    try:
        arguments = _parse(command, argv)
        code: int = import_module(f"truegreen.cli.{command}").run(arguments)
    except Refusal as refusal:
        return emit_refusal(refusal.report(command or "truegreen"), arguments, argv)
    except OSError as error:
        report = Refusal("system-error", str(error)).report(command or "truegreen")
        return emit_refusal(report, arguments, argv)
    except SystemExit as after_help:
        return int(after_help.code or 0)
    return code


def _parse(command: str | None, argv: list[str]) -> argparse.Namespace:
    if command is None:
        overview = _overview()
        overview.parse_args(argv)
        overview.error("the command comes first")
    return parser_of(command).parse_args(argv[1:])


def parser_of(command: str) -> argparse.ArgumentParser:
    parser = _Parser(prog=f"truegreen {command}", description=COMMANDS[command])
    import_module(f"truegreen.cli.{command}").configure(parser)
    return parser


def _overview() -> _Parser:
    parser = _Parser(
        prog="truegreen",
        description="Make a repository's claims prove themselves. Absence is never green.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("--version", action="version", version=f"truegreen {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
