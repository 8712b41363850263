"""`truegreen init`."""

import argparse
from pathlib import Path

from truegreen.api.init import init_project
from truegreen.cli.output import add_report_options, run_gate
from truegreen.core.config import Config, load_config

_MANIFESTS = ("pyproject.toml", "manage.py", "go.mod", "Cargo.toml", "package.json")
_EXAMPLES = """\
examples:
  truegreen init && truegreen docs

It reads the project's files and runs none of them. It ends with the first mistakes that show
without a server. An existing config is left as it is."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add_report_options(parser)


def run(arguments: argparse.Namespace) -> int:
    config, here = load_config(), Path.cwd().resolve()
    # In a monorepo, the project is the folder that the user is in, not the git root.
    if config.file is None and any((here / name).exists() for name in _MANIFESTS):
        config = Config(here)
    return run_gate(lambda progress: init_project(config, progress=progress), arguments)
