"""The interface of an issue tracker, in which the debt rule looks up items."""

from typing import Protocol


class Unreachable(Exception):
    """The tracker gave no usable answer, so the item is neither open nor closed."""


class Tracker(Protocol):
    def objection(self, item: str) -> str | None:
        """Why the item tracks nothing, such as "is closed", or `None` if it is open.

        Raises `Unreachable`.
        """

    def close(self) -> None: ...


def normalised(item: str) -> str:
    """`#12` and `12` are one item, and so are `GAP-7` and `gap-7`."""
    return item.strip().removeprefix("#").casefold()
