"""Writes docs/reference/cli.md from the command line's own parsers. A test keeps it current."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from truegreen.cli.dispatch import COMMANDS, parser_of
from truegreen.cli.output import add_report_options

PAGE = Path(__file__).parents[1] / "docs/reference/cli.md"
_HEAD = """\
# Command line

<!-- Written by `./dev run python scripts/cli_reference.py`. Edit the parsers, not this page. -->

`docs`, `verify`, `rejections` and `init` take these options:
"""


def cli_reference() -> str:
    report = argparse.ArgumentParser(add_help=False)
    add_report_options(report)
    report_rows = list(_rows(report))
    lines = [_HEAD, *_table(report_rows)]
    for command in COMMANDS:
        lines += _section(parser_of(command), report_rows)
    return "\n".join(lines)


def _section(parser: argparse.ArgumentParser, listed: list[str]) -> Iterator[str]:
    """A command and its subcommands, without the rows that are `listed` further up the page."""
    summary = parser.description or ""
    yield from (f"## `{parser.prog}`", "", f"{summary[:1].upper()}{summary[1:]}.", "")
    yield from _table([row for row in _rows(parser) if row not in listed])
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            rows = {name: list(_rows(each)) for name, each in action.choices.items()}
            uses = Counter(row for each in rows.values() for row in each if row not in listed)
            shared = [row for row, count in uses.items() if count > len(rows) / 2]
            lacking = [f"`{name}`" for name, each in rows.items() if not set(shared) <= set(each)]
            yield from (f"Every subcommand but {', '.join(lacking)} takes:", "", *_table(shared))
            for subcommand in action.choices.values():
                yield from _section(subcommand, listed + shared)


def _table(rows: list[str]) -> list[str]:
    return ["| Option | Effect |", "|---|---|", *rows, ""] if rows else []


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
