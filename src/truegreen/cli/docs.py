"""`truegreen docs`."""

import argparse
import os
import sys
from typing import Any, get_args

from truegreen.api.docs import check_docs, list_docs
from truegreen.cli.output import add_report_options, emit, run_gate, write
from truegreen.core.config import load_config
from truegreen.core.findings import Refusal, Report
from truegreen.docs.settings import KINDS, Match

_EXAMPLES = """\
examples:
  truegreen docs --all --list                     see what is there; nothing is sent
  truegreen docs --app myapp.main:app             replay the marked blocks on a WSGI or ASGI app
  truegreen docs README.md --all --serve './api --port {port}'
  truegreen docs --url http://localhost:8000 --var TOKEN=dev-token
  truegreen docs --update                         rewrite shown responses from the live ones
  truegreen docs --learn                          add to the config what the docs need
  truegreen docs --all --baseline GAP-1           excuse today's failures, and no new ones

The options for the target and for what is checked are also keys under [docs] in truegreen.toml."""
_SETTINGS = (
    "app",
    "serve",
    "url",
    "ready",
    "all",
    "allow_remote",
    "fresh",
    "match",
    "timeout",
    "jobs",
    "shard",
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="check only these pages, folders or globs; PAGE:LINE shows one step's exchange",
    )
    _add_target_options(parser)
    option = parser.add_argument_group("what is checked").add_argument
    option("--all", action="store_true", default=None, help="replay unmarked blocks too")
    option("--only", action="append", metavar="KIND,...", help=f"check only: {', '.join(KINDS)}")
    option("--exclude", action="append", metavar="GLOB", help="leave these pages out")
    option("--var", action="append", metavar="K=V", help="give a variable or placeholder a value")
    option("--header", action="append", metavar="H", help="add this header unless a step sets it")
    option("--ignore", action="append", metavar="KEY", help="compare only the type of this key")
    option("--match", choices=get_args(Match), help="how strictly to compare; default: auto")
    option("--timeout", metavar="DURATION", help="time limit for each request; default: 30s")
    option("--jobs", type=int, metavar="N", help="replay N independent pages at a time")
    option("--shard", metavar="I/N", help="check only every Nth page, from the Ith")
    mode = parser.add_argument_group("instead of only checking").add_mutually_exclusive_group()
    mode.add_argument("--list", action="store_true", help="list the steps and send nothing")
    mode.add_argument("--update", action="store_true", help="rewrite pages from the live answers")
    mode.add_argument("--learn", action="store_true", help="add the config that the docs need")
    mode.add_argument("--baseline", metavar="ID", help="excuse today's failures under this issue")
    mode.add_argument("--watch", action="store_true", help="check again whenever a file is saved")
    parser.add_argument("--dry-run", action="store_true", help="with --update: only print the diff")
    add_report_options(parser)


def _add_target_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("target")
    kind = group.add_mutually_exclusive_group()
    kind.add_argument("--app", metavar="MODULE:ATTR", help="call this WSGI or ASGI app directly")
    kind.add_argument("--serve", metavar="CMD", help="start this server, on {port} or $PORT")
    kind.add_argument("--url", help="use this running server")
    group.add_argument("--ready", metavar="PATH", help="wait until this path answers 2xx")
    group.add_argument(
        "--fresh", action="store_true", default=None, help="restart the target for each page"
    )
    group.add_argument(
        "--allow-remote", action="store_true", default=None, help="allow a --url on another machine"
    )


def run(arguments: argparse.Namespace) -> int:
    config, overrides = load_config(), _overrides(arguments)
    if arguments.dry_run and not arguments.update:
        raise Refusal("bad-usage", "--dry-run goes with --update")
    if arguments.list:
        return run_gate(
            lambda progress: list_docs(config, progress=progress, **overrides), arguments
        )
    if arguments.learn:
        from truegreen.api.learn import learn_docs

        return run_gate(
            lambda progress: learn_docs(config, progress=progress, **overrides), arguments
        )
    overrides["transcript"] = arguments.format in ("html", "junit")
    if arguments.watch:
        from truegreen.api.watch import watch_docs

        def show(report: Report) -> None:
            emit(report, arguments)
            if not arguments.quiet:
                write(sys.stderr, "Waiting for a file to be saved. Ctrl-C ends the watch.\n\n")

        watch_docs(config, on_report=show, **overrides)
        return 0
    overrides |= {name: getattr(arguments, name) for name in ("update", "dry_run", "baseline")}
    return run_gate(lambda progress: check_docs(config, progress=progress, **overrides), arguments)


def _overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    overrides = {name: getattr(arguments, name) for name in _SETTINGS}
    if not all("=" in each[1:] for each in arguments.var or ()):
        raise Refusal("bad-usage", "--var takes NAME=VALUE")
    kinds = _items(arguments.only)
    if arguments.only and not (kinds and set(kinds) <= set(KINDS)):
        raise Refusal("bad-usage", f"--only takes some of {', '.join(KINDS)}")
    return overrides | {
        # On the command line, paths start at the working directory.
        "paths": [os.path.abspath(path) for path in arguments.paths] or None,
        "exclude": arguments.exclude,
        "only": kinds,
        "ignore": _items(arguments.ignore),
        "headers": arguments.header,
        "vars": arguments.var and dict(each.split("=", 1) for each in arguments.var),
    }


def _items(lists: list[str] | None) -> list[str] | None:
    return [
        item.strip() for each in lists or () for item in each.split(",") if item.strip()
    ] or None
