"""Pairing shown items with live ones where order does not count."""

from collections import deque
from collections.abc import Callable


def assign(items: list[int], positions: int, fits: Callable[[int, int], bool]) -> dict[int, int]:
    """Give as many items as possible a position of their own that they fit.

    This is a maximum bipartite matching. Taking the first fit would not do: `{}` fits anything,
    and could take the only position that `{"a": 1}` fits.
    """
    partners: dict[int, int] = {}
    holders: dict[int, int] = {}
    free = dict.fromkeys(range(positions))
    for item in items:
        # A breadth-first search for a chain of items that can each move along, to a free position.
        wanted_by: dict[int, int] = {}
        queue = deque([item])
        while queue:
            mover = queue.popleft()
            position = next((each for each in free if fits(mover, each)), None)
            if position is not None:
                del free[position]
                while position is not None:
                    vacated = partners.get(mover)
                    partners[mover], holders[position] = position, mover
                    position, mover = (
                        vacated,
                        wanted_by.get(-1 if vacated is None else vacated, item),
                    )
                break
            for held in [each for each in holders if each not in wanted_by and fits(mover, each)]:
                wanted_by[held] = mover
                queue.append(holders[held])
    return partners
