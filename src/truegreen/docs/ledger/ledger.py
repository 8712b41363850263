"""A project's ledger over the course of a run."""

from collections.abc import Callable

from truegreen.core.config import Config
from truegreen.core.wording import counted
from truegreen.docs.ledger.baseline import refuse_second_baseline, write_baseline
from truegreen.docs.ledger.debts import judge_rows, lower_ceiling
from truegreen.docs.ledger.excuses import apply_rows, kind_of
from truegreen.docs.ledger.file_format import LedgerFile, read_ledger
from truegreen.docs.model import Results


class Ledger:
    """Raises `Refusal` for a bad ledger, before anything is sent. Methods that write say what."""

    def __init__(self, config: Config, path: str, baseline: str | None) -> None:
        self._config = config
        self._path = path
        self._baseline = baseline
        is_new = baseline is not None and not (config.root / path).exists()
        self._ledger = LedgerFile(path) if is_new else read_ledger(config, path)
        if baseline is not None:
            refuse_second_baseline(self._ledger, baseline)

    def adopt(self, results: Results) -> list[str]:
        if self._baseline is None:
            return []
        write_baseline(self._config, self._path, self._baseline, results)
        self._ledger = read_ledger(self._config, self._path)
        return [f"wrote {counted(len(self._ledger.rows), 'row')} to {self._path}"]

    def apply(self, results: Results, is_judged: Callable[[str, str], bool]) -> None:
        """`is_judged(page, kind)` tells whether the run looked at such claims."""
        rows = [row for row in self._ledger.rows if is_judged(row.doc, kind_of(row))]
        apply_rows(self._path, rows, results)
        results.add_claims(judge_rows(self._config, self._ledger, rows))

    def tighten(self) -> list[str]:
        if not lower_ceiling(self._config, self._ledger):
            return []
        return [f"lowered the ceiling in {self._path} to {len(self._ledger.rows)}"]
