"""The ledger as one run uses it: read first, then written if asked, and then applied."""

from collections.abc import Callable

from truegreen.core.config import Config
from truegreen.core.wording import counted
from truegreen.docs.ledger.baseline import (
    Observations,
    Rerun,
    refuse_second_baseline,
    write_baseline,
)
from truegreen.docs.ledger.discrepancy_names import Mask
from truegreen.docs.ledger.excuses import apply_rows, kind_of
from truegreen.docs.ledger.file_format import LedgerFile, Row, read_ledger
from truegreen.docs.ledger.old_rows import OldRows, rewrite_old_rows
from truegreen.docs.ledger.row_limits import judge_rows, lower_ceiling
from truegreen.docs.model import Results

# Whether the run checked a kind of claim on a page: `in_scope(page, kind)`.
Scope = Callable[[str, str], bool]


class Ledger:
    """Reads the ledger file, applies its rows to a run, and writes baselines and updates.

    Making one raises `Refusal` for a bad file, before anything is sent. A method that writes the
    file returns lines that tell the user so.
    """

    def __init__(self, config: Config, path: str, baseline: str | None, mask: Mask) -> None:
        self._config = config
        self._path = path
        self._baseline = baseline
        self._mask = mask
        is_new = baseline is not None and not (config.root / path).exists()
        self._file = LedgerFile(path) if is_new else read_ledger(config, path)
        if baseline is not None:
            refuse_second_baseline(self._file, baseline)

    def write_baseline(self, results: Results, rerun: Rerun) -> list[str]:
        if self._baseline is None:
            return []
        observed = Observations(results, rerun, self._mask)
        write_baseline(self._config, self._path, self._baseline, results, observed, self._mask)
        self._file = read_ledger(self._config, self._path)
        advice = "answers race with writes that are answered 202: set `settle` to check them fully"
        wrote = f"wrote {counted(len(self._file.rows), 'row')} to {self._path}"
        return [wrote, advice] if observed.races else [wrote]

    def rewrite_old_rows(self, results: Results, rerun: Rerun) -> list[str]:
        steps, old = results.steps, OldRows(results.steps)
        rows = [row for row in self._file.rows if row.command and old.named_by(row)]
        if not rows:
            return []
        observed = Observations(results, rerun, self._mask)
        changed = rewrite_old_rows(self._config, self._file, rows, steps, observed)
        self._file = read_ledger(self._config, self._path)
        return [f"rewrote {counted(changed, 'row')} of {self._path}"] if changed else []

    def apply(self, results: Results, in_scope: Scope) -> None:
        rows = apply_rows(self._file, self._rows(in_scope), results, self._mask)
        results.add_claims(judge_rows(self._config, self._file, rows))

    def lower_ceiling(self) -> list[str]:
        if not lower_ceiling(self._config, self._file):
            return []
        return [f"lowered the ceiling in {self._path} to {len(self._file.rows)}"]

    def _rows(self, in_scope: Scope) -> list[Row]:
        return [row for row in self._file.rows if in_scope(row.doc, kind_of(row))]
