"""The edits that would make one step's claims true."""

import re
from typing import Any

from truegreen.core.messages import to_text
from truegreen.core.secrets import MASK, is_secret_name
from truegreen.docs.model import Edit, Expected, Step
from truegreen.docs.responses.compare import Mismatch
from truegreen.docs.responses.id_bindings import IdBindings
from truegreen.docs.responses.json_diff import ABSENT
from truegreen.docs.responses.parse import Shown, read_shown
from truegreen.docs.responses.rewrite_json import rewritten
from truegreen.docs.run.judge import Judgement
from truegreen.docs.run.masking import Masking

_LONGEST_BODY = 2**16
_ERRORS = ("error", "errors")


class _LeftAlone(Exception):
    """No edit would be honest."""


def edits_for(judgement: Judgement, step: Step, masking: Masking, ids: IdBindings) -> list[Edit]:
    """None at all unless they settle the whole step."""
    is_drift = judgement.code in ("status-mismatch", "body-mismatch", "header-mismatch")
    has_failed_filter = judgement.code == "body-mismatch" and judgement.message
    if not is_drift or has_failed_filter or (step.expected.shown and step.expected.shown.problem):
        return []
    presenter = _Presenter(masking, ids)
    try:
        edits = _status_edits(step.expected, judgement.response.status)
        if (shown := step.expected.shown) and judgement.mismatch:
            if _looks_broken(shown, judgement.mismatch, bool(step.filters)):
                raise _LeftAlone
            edits.append(Edit(shown.line, shown.body, _body(shown, judgement.mismatch, presenter)))
        for header, live in judgement.wrong_headers:
            if live is None:
                raise _LeftAlone
            edits.append(
                Edit(header.line, header.value, presenter.value(live, header.name), is_inside=True)
            )
    except (_LeftAlone, RecursionError):
        return []
    return edits


def _status_edits(expected: Expected, status: int) -> list[Edit]:
    heads = expected.shown.heads if expected.shown else []
    claims = [(expected.status, expected.status_line)] if expected.status is not None else []
    claims += [(head.status, head.line) for head in heads[-1:]]
    if any(claimed // 100 != status // 100 for claimed, _ in claims) or len(heads) > 1:
        raise _LeftAlone
    return [
        Edit(line, str(claimed), str(status), is_status=True)
        for claimed, line in claims
        if claimed != status
    ]


def _looks_broken(shown: Shown, mismatch: Mismatch, is_filtered: bool) -> bool:
    """As opposed to drifted: an error, or an answer with nothing in common with the page's."""
    differences = mismatch.differences
    # jq prints null for a key that is gone.
    if is_filtered and (
        mismatch.printed.strip() == b"null" or any(each.live is None for each in differences)
    ):
        return True
    if not differences or not shown.values or len(shown.values) > 1:
        return False
    if any(len(each.path) == 1 for each in differences):
        return True
    root, live = shown.values[0], mismatch.live[0]
    if not (isinstance(root, dict) and isinstance(live, dict)):
        return False
    # An error that the page does not show is no difference, so the answer itself is looked at.
    has_new_error = any(live.get(key) and not root.get(key) for key in _ERRORS) or any(
        each.path[1] in _ERRORS and each.shown is ABSENT and each.live for each in differences
    )
    keys = root.keys() - {...}
    return has_new_error or (len(keys) > 1 and keys.isdisjoint(live))


def _body(shown: Shown, mismatch: Mismatch, presenter: "_Presenter") -> str:
    if len(mismatch.differences) > _LONGEST_BODY // 8:
        raise _LeftAlone
    if mismatch.differences:
        text = rewritten(shown.body, mismatch.differences, presenter.value)
        values = read_shown(text.split("\n"), 0, is_json=True)[0]
        if values.problem or values.values in ([{}], [[]], [[...]], [{...: ...}]):
            raise _LeftAlone
    elif (
        shown.values is None and mismatch.printed.strip() and not re.search(r"\.\.\.|…", shown.body)
    ):
        text = presenter.value(to_text(mismatch.printed).replace("\r\n", "\n").strip("\n"), "")
    else:
        raise _LeftAlone
    if len(text) > _LONGEST_BODY or not re.sub("[\n\t]", "", text).isprintable():
        raise _LeftAlone
    return text


class _Presenter:
    def __init__(self, masking: Masking, ids: IdBindings) -> None:
        self._masking = masking
        self._ids = ids

    def value(self, live: Any, key: str) -> Any:
        """With `...` for a secret, and the page's own id for a live one."""
        if is_secret_name(key) and live is not None and not isinstance(live, bool):
            return "..."
        if isinstance(live, dict):
            if any(self._masking.mask(name) != name for name in live):
                raise _LeftAlone
            return {name: self.value(each, name) for name, each in live.items()}
        if isinstance(live, list):
            return [
                self.value(each, key.removesuffix("s") if isinstance(each, str) else key)
                for each in live
            ]
        text = self._ids.shown_for(live) if isinstance(live, str) else str(live)
        if len(text) > _LONGEST_BODY:
            raise _LeftAlone
        masked = self._masking.mask(text)
        if masked == text:
            return text if isinstance(live, str) else live
        return masked.replace(MASK, "...")
