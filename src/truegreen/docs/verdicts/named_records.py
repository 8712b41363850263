"""Records that the docs create under a name of their own choice, and whether each is there yet.

Some servers answer for a missing record just as for an unknown path. Such a 404 for
`/shops/acme/orders` proves nothing about the route while there is no shop `acme`.
"""

import re
from collections.abc import Container, Iterator, Sequence

from truegreen.docs.model import StepResult
from truegreen.docs.step_names import StepId, step_id

# A record's name in JSON, in a form or in HTTPie's items.
_NAME = r"""(?i)(?:id|name|slug|key)\\?"?\s*[:=]\s*\\?["']?([\w.-]+)"""

# A service and a path.
_Record = tuple[str, str]


def missing_records(
    steps: Sequence[StepResult], setup: Container[str], *, is_fresh: bool
) -> dict[StepId, StepResult]:
    """For each 404 whose path goes through a named record that is not there, the step to make it.

    With `is_fresh`, a page has only its own records and those of the `setup` pages.
    """
    if not any(step.observed_status == 404 for step in steps):
        return {}
    creators = {record: step for step in steps[::-1] for record in _created_by(step)}
    # The page on which each record was last found to be there.
    found_on: dict[_Record, str] = {}
    missing: dict[StepId, StepResult] = {}
    for step in steps:
        status, records = step.observed_status or 0, [x for x in _along(step) if x in creators]
        if status // 100 == 2:
            found_on |= dict.fromkeys([*records, *_created_by(step)], step.page)
            if step.method == "DELETE":
                found_on.pop((step.service, step.request_path.rstrip("/")), None)
        for record in records if status == 404 else ():
            page = found_on.get(record)
            if page is None or (is_fresh and page != step.page and page not in setup):
                missing.setdefault(step_id(step), creators[record])
    return missing


def _created_by(step: StepResult) -> list[_Record]:
    """Where the record of a POST would be. One that got a 404 itself may have no route."""
    if step.method != "POST" or step.observed_status == 404:
        return []
    collection = step.request_path.rstrip("/")
    return [(step.service, f"{collection}/{name}") for name in re.findall(_NAME, step.source)]


def _along(step: StepResult) -> Iterator[_Record]:
    """The step's path, and each path above it."""
    path = step.request_path.rstrip("/")
    while path:
        yield step.service, path
        path = path.rpartition("/")[0]
