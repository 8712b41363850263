"""Applies the debt rule to the catalogue's divergences."""

from truegreen.core.config import Config
from truegreen.core.findings import Tally
from truegreen.debts.rule import Ceiling, Debt, judge_debts
from truegreen.rejections.catalogue.entries import parts
from truegreen.rejections.catalogue.regenerate import Inventory
from truegreen.rejections.catalogue.shards import CEILING, Catalogue


def ceiling_of(catalogue: Catalogue) -> Ceiling:
    return Ceiling(catalogue.ceiling, catalogue.path_of(CEILING))


def count_divergences(inventory: Inventory) -> int:
    return sum(
        each.get("class") == "divergence" for row in inventory.rows for each in parts(row.entry)
    )


def judge_divergences(config: Config, catalogue: Catalogue) -> Tally:
    """One with no tracking item is a bad entry, and is reported as that."""
    debts = [
        Debt(str(part["tracking_issue"]), str(part.get("since") or ""), each.shard.path, each.line)
        for each in catalogue.entries
        for part in parts(each.entry)
        if part.get("class") == "divergence" and part.get("tracking_issue")
    ]
    return judge_debts(config, debts, ceiling_of(catalogue), needs_tracker=True)
