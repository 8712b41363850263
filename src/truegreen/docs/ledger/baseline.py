"""`--baseline`: today's failures as the first rows of a ledger."""

import json
import re

from truegreen.core.config import Config
from truegreen.core.files import read_text, write_atomic
from truegreen.core.findings import Finding, Refusal
from truegreen.debts.rule import today
from truegreen.docs.ledger.file_format import LedgerFile
from truegreen.docs.ledger.fingerprints import fingerprint, is_excusable
from truegreen.docs.model import Results, finding_of

_HEADER = "# Known drift in the docs. A row turns red when its drift is gone; delete it then.\n"


def refuse_second_baseline(ledger: LedgerFile, item: str) -> None:
    if not item.strip() or not item.isprintable():
        raise Refusal("bad-usage", "--baseline takes the id of the item that tracks the drift")
    if ledger.rows or ledger.ceiling is not None:
        message = "the ledger is in use, and a second baseline would excuse what is new"
        raise Refusal(
            "bad-ledger",
            message,
            path=ledger.path,
            fix="fix new failures, or add their rows by hand",
        )


def write_baseline(config: Config, path: str, item: str, results: Results) -> None:
    rows = [
        f"  # {_comment(finding)}\n"
        f"  - id: {_scalar(item.strip())}\n"
        f"    doc: {_scalar(finding.path or '')}\n"
        f"    board: pending\n"
        f"    code: {finding.code}\n"
        f"    command: {fingerprint(entry)}\n"
        f"    since: {today()}\n"
        for entry in results.entries
        if (finding := finding_of(entry)) and is_excusable(finding)
    ]
    file = config.root / path
    lines = read_text(file, path).splitlines() if file.exists() else []
    header = "".join(f"{line}\n" for line in lines if line.startswith("#")) or _HEADER
    claims = "claims:\n" + "".join(rows) if rows else "claims: []\n"
    write_atomic(file, f"{header}ceiling: {len(rows)}\n{claims}".encode(errors="backslashreplace"))


def _comment(finding: Finding) -> str:
    """The place alone: a message may quote a response."""
    return f"at line {finding.line} when it was recorded" if finding.line else "the whole page"


def _scalar(text: str) -> str:
    return (
        text
        if re.fullmatch(r"[A-Za-z][\w./-]*[-./][\w./-]*", text)
        else json.dumps(text, ensure_ascii=False)
    )
