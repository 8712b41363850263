"""`truegreen explain`."""

import argparse
import sys
import textwrap
from itertools import groupby

from truegreen.cli.output import write
from truegreen.core.findings import Refusal
from truegreen.core.wording import nearest
from truegreen.report.explanations import Explanation, explanations

_EXAMPLES = """\
examples:
  truegreen explain status-mismatch
  truegreen explain"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "code", nargs="?", metavar="CODE", help="the code; without one, list them all"
    )


def run(arguments: argparse.Namespace) -> int:
    known = explanations()
    parts = _index(known) if arguments.code is None else _explained(arguments.code, known)
    write(sys.stdout, "\n\n".join(parts) + "\n")
    return 0


def _index(known: list[Explanation]) -> list[str]:
    parts = []
    for area, members in groupby(known, key=lambda each: each.area):
        codes = textwrap.fill(", ".join(each.code for each in members), 78, break_on_hyphens=False)
        parts.append(f"{area}:\n{textwrap.indent(codes, '  ')}")
    return parts


def _explained(written: str, known: list[Explanation]) -> list[str]:
    # As it may be pasted: `fail[status-mismatch]:`, or a parity verdict such as `wrong_rejection`.
    code = written.rpartition("[")[2].strip(" ]:`").lower().replace("_", "-")
    if found := [each for each in known if each.code == code]:
        return [f"{code} ({each.area})\n\n{each.text}" for each in found]
    closest = nearest(code, [each.code for each in known])
    fix = f"the nearest is `{closest}`; `truegreen explain` lists them all"
    raise Refusal("bad-usage", f"there is no code `{written}`", fix=fix)
