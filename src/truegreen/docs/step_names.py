"""Names for a step that are the same in every run."""

import re
from urllib.parse import unquote

from truegreen.docs.model import StepResult

# The page that was run, and the step's file, line and text.
StepId = tuple[str, str, int, str]


def step_id(step: StepResult) -> StepId:
    return step.page, step.path, step.line, step.source


def written_path(step: StepResult) -> list[str | None]:
    """The segments of the request's path, with `None` for each that the page does not write.

    Such a segment is an id or a secret from this run.
    """
    source = unquote(step.source)
    return [
        each if not each or re.search(rf"/{re.escape(unquote(each))}(?![\w-])", source) else None
        for each in step.request_path.split("/")
    ]
