"""`truegreen rejections`."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from truegreen.api import rejections as api
from truegreen.cli.output import add_report_options, run_gate, write
from truegreen.core.config import Config, load_config
from truegreen.core.files import read_text, relative
from truegreen.core.findings import Progress, Report

Action = Callable[[Config, argparse.Namespace, Progress], Report]

_EXAMPLES = """\
examples:
  truegreen rejections hunt
  truegreen rejections scan src/
  truegreen rejections update --adopt
  truegreen rejections harvest -- tests/
  truegreen rejections check && truegreen rejections parity"""

_CLASSIFY_EXAMPLES = """\
classify calc.py:42 --as rejection --trigger '1 +'
classify calc.py:42 --as divergence --trigger '+1' --issue GAP-7 --also
classify calc.py:apply --as internal --rationale 'tokenize yields no other operator'"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    commands = parser.add_subparsers(title="subcommands", metavar="SUBCOMMAND", required=True)

    def add(name: str, action: Action, summary: str, examples: str) -> argparse.ArgumentParser:
        lines = "".join(f"\n  truegreen rejections {line}" for line in examples.splitlines())
        command: argparse.ArgumentParser = commands.add_parser(
            name, help=summary, description=summary, epilog=f"examples:{lines}"
        )
        command.set_defaults(action=action)
        add_report_options(command)
        return command

    summary = "find input that the subject rejects and the reference accepts"
    _hunt_options(add("hunt", _hunt, summary, "hunt\nhunt --time 5m --corpus queries.txt --write"))
    summary = "list the places that build an error; needs no config"
    _scan_options(add("scan", _scan, summary, "scan\nscan internal/ --prefix 'query: ' --json"))
    examples = "update\nupdate --adopt\nupdate --adopt --issue GAP-7"
    _update_options(add("update", _update, "bring the catalogue in line with the source", examples))
    summary = "check the catalogue against the source and the subject"
    _backend_options(add("check", _check, summary, "check"))
    summary = "send every trigger to the subject and to the reference"
    _backend_options(add("parity", _parity, summary, "parity\nparity --json"))
    _classify_options(add("classify", _classify, "give a site its class", _CLASSIFY_EXAMPLES))
    summary = "fill in triggers from the project's own pytest run"
    harvest = add("harvest", _harvest, summary, "harvest\nharvest -- tests/ -k parser")
    harvest.add_argument(
        "pytest", nargs="*", metavar="-- PYTEST_ARGS", help="pass these to pytest, run at the root"
    )
    _backend_options(harvest)
    summary = "ask a model for triggers, and keep those that reach their site"
    _draft_options(add("draft", _draft, summary, "draft\ndraft calc.py:42 --replies reply.md"))


def run(arguments: argparse.Namespace) -> int:
    config = load_config()
    return run_gate(lambda progress: arguments.action(config, arguments, progress), arguments)


def _hunt_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--time", default="60s", metavar="DURATION", help="how long to search; default: 60s")
    add("--inputs", type=int, metavar="N", help="stop sooner, after this many inputs")
    add("--seed", type=int, default=0, metavar="N", help="seed the generator; default: 0")
    corpus = "start from these inputs: a file of lines, or a folder of files"
    add("--corpus", nargs="+", action="extend", default=[], metavar="PATH", help=corpus)
    add("--write", action="store_true", help="store triggers and disagreements in the catalogue")
    _backend_options(parser)


def _update_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--adopt", action="store_true", help="excuse today's unclassified sites, once")
    issue = "with --adopt: track today's wrong rejections under this item, once"
    add("--issue", type=_issue, metavar="ID", help=issue)
    _backend_options(parser)


def _scan_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="scan these; default: every head, or else this folder",
    )
    add(
        "--error",
        action="append",
        default=[],
        metavar="TYPE",
        help="list only this type and its subclasses",
    )
    add("--prefix", default="", metavar="TEXT", help="list only messages that start with this")
    add(
        "--helper",
        action="append",
        default=[],
        metavar="NAME",
        help="count each call of this function as a site",
    )


def _classify_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("site", metavar="SITE", help="the site's key, PATH:LINE or PATH:FUNCTION")
    classes = ("rejection", "divergence", "internal")
    add("--as", dest="kind", required=True, choices=classes, help="the class to give it")
    add(
        "--trigger",
        metavar="INPUT",
        help="input that reaches it; write --trigger=-1 if it starts with a dash",
    )
    add("--endpoint", metavar="NAME", help="send the trigger to this endpoint")
    add("--guard-values", type=_json, metavar="JSON", help="values that the guard must reject")
    add("--rationale", metavar="TEXT", help="internal: why no well-formed input reaches it")
    add("--issue", type=_issue, metavar="ID", help="divergence: an issue number or a board id")
    add("--also", action="store_true", help="keep the site's other triggers")
    add("--head", metavar="NAME", help="choose the head, if two share the file")
    _backend_options(parser)


def _draft_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sites", nargs="*", metavar="SITE", help="draft for these; default: every unclassified site"
    )
    add(
        "--replies",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="read replies from these files, and ask no model",
    )
    add("--rounds", type=int, default=3, metavar="N", help="tries for each site; default: 3")
    _backend_options(parser)


def _backend_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--timeout",
        metavar="DURATION",
        help="time limit for each answer; default: 30s, less in a hunt",
    )
    add("--allow-remote", action="store_true", help="allow a url that is not on this machine")


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise argparse.ArgumentTypeError("not valid JSON") from None


def _issue(text: str) -> int | str:
    is_number = text.isascii() and text.isdecimal() and not text.startswith("0")
    return int(text) if is_number else text.strip()


def _backends(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"timeout": arguments.timeout, "allow_remote": arguments.allow_remote}


def _from_the_root(config: Config, site: str) -> str:
    """Keys start at the root, but a path as the shell completes it starts here."""
    path, _, rest = site.rpartition(":")
    is_from_here = "#" not in rest and os.path.isfile(path)
    return f"{relative(Path(path), config.root)}:{rest}" if is_from_here else site


def _hunt(config: Config, arguments: argparse.Namespace, progress: Progress) -> Report:
    names = ("time", "seed", "inputs", "write")
    options = {name: getattr(arguments, name) for name in names} | _backends(arguments)
    corpus = [os.path.abspath(path) for path in arguments.corpus]
    return api.hunt_rejections(config, corpus=corpus, progress=progress, **options)


def _scan(config: Config, arguments: argparse.Namespace, progress: Progress) -> Report:
    given = arguments.paths or ([] if config.table.get("rejections") else ["."])
    paths = [os.path.abspath(path) for path in given]
    return api.scan_rejections(
        config,
        paths,
        errors=arguments.error,
        prefix=arguments.prefix,
        helpers=arguments.helper,
        with_data=arguments.format in ("json", "html"),
    )


def _update(config: Config, arguments: argparse.Namespace, progress: Progress) -> Report:
    options = {"adopt": arguments.adopt, "issue": arguments.issue} | _backends(arguments)
    return api.update_rejections(config, progress=progress, **options)


def _check(config: Config, arguments: argparse.Namespace, progress: Progress) -> Report:
    return api.check_rejections(config, progress=progress, **_backends(arguments))


def _parity(config: Config, arguments: argparse.Namespace, progress: Progress) -> Report:
    return api.check_parity(config, progress=progress, **_backends(arguments))


def _classify(config: Config, arguments: argparse.Namespace, progress: Progress) -> Report:
    names = ("trigger", "endpoint", "guard_values", "rationale", "issue", "also", "head")
    options = {name: getattr(arguments, name) for name in names} | _backends(arguments)
    site = _from_the_root(config, arguments.site)
    return api.classify_rejection(config, site, arguments.kind, **options)


def _harvest(config: Config, arguments: argparse.Namespace, progress: Progress) -> Report:
    return api.harvest_rejections(
        config, arguments.pytest, progress=progress, **_backends(arguments)
    )


def _draft(config: Config, arguments: argparse.Namespace, progress: Progress) -> Report:
    from truegreen.replies import DryRun
    from truegreen.report.printable import one_line

    def announce(notice: str) -> None:
        progress("")
        write(sys.stderr, f"truegreen: {one_line(notice)}\n")

    canned = [read_text(Path(name), name) for name in arguments.replies or ()]
    return api.draft_rejections(
        config,
        [_from_the_root(config, site) for site in arguments.sites],
        adapter=DryRun(*canned) if canned else None,
        rounds=arguments.rounds,
        announce=announce,
        progress=progress,
        **_backends(arguments),
    )
