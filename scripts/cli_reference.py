"""Writes docs/reference/cli.md from the command line's own parsers. A test keeps it current."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from truegreen.cli.dispatch import COMMANDS, parser_of
from truegreen.cli.output import add_report_options

PAGE = Path(__file__).parents[1] / "docs/reference/cli.md"
_HEAD = """\
# Command line

<!-- Written by `./dev run python scripts/cli_reference.py`. Edit the parsers, not this page. -->
"""


def cli_reference() -> str:
    report = argparse.ArgumentParser(add_help=False)
    add_report_options(report)
    shared = list(_rows(report))
    lines = [_HEAD]
    for command in COMMANDS:
        lines += _section(parser_of(command), shared)
    lines += ["## Report options", "", "| Option | Effect |", "|---|---|", *shared]
    return "\n".join(lines) + "\n"


def _section(parser: argparse.ArgumentParser, shared: list[str]) -> Iterator[str]:
    rows, summary = list(_rows(parser)), parser.description or ""
    summary = f"{summary[:1].upper()}{summary[1:]}."
    if set(shared) <= set(rows):
        rows = [row for row in rows if row not in shared]
        summary += " Takes the [report options](#report-options)."
    yield from (f"## `{parser.prog}`", "", summary, "")
    yield from ("| Option | Effect |", "|---|---|", *rows, "") if rows else ()
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for subcommand in action.choices.values():
                yield from _section(subcommand, shared)


def _rows(parser: argparse.ArgumentParser) -> Iterator[str]:
    for action in parser._actions:
        if not isinstance(action, argparse._HelpAction | argparse._SubParsersAction):
            value = (
                "|".join(action.choices)
                if action.choices
                else action.metavar or action.dest.upper()
            )
            usage = ", ".join(action.option_strings) + (f" {value}" if action.nargs != 0 else "")
            cells = f"`{usage.strip()}`", action.help or ""
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(cli_reference())
