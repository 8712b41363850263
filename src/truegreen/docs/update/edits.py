"""The edits that would make one step's claims true, if there are any that lose nothing.

An answer may differ because the app changed, which `--update` is for. It may also differ because
the server is broken or empty, and then the page is the better of the two.
"""

import re
from collections import Counter
from typing import Any

from truegreen.core.messages import to_text
from truegreen.docs.model import Edit, Expected, Step
from truegreen.docs.responses.compare import Mismatch
from truegreen.docs.responses.id_bindings import IdBindings
from truegreen.docs.responses.json_diff import ABSENT, Difference
from truegreen.docs.responses.json_layout import is_enumeration
from truegreen.docs.responses.json_paths import JsonPath, value_at
from truegreen.docs.responses.parse import Shown, looks_like_json, read_shown
from truegreen.docs.responses.rewrite_json import rewritten
from truegreen.docs.responses.volatile import has_dots
from truegreen.docs.run.masking import Masking
from truegreen.docs.update.safe_values import LeftAlone, SafeValues
from truegreen.docs.verdicts.judge import Judgement

_LONGEST_BODY = 2**16
_MOST_DIFFERENCES = 2**13
_ERRORS = ("error", "errors")
_FENCE_OR_PROMPT = r"(?m)^\s*(?:```|~~~|\$ )"


def edits_for(judgement: Judgement, step: Step, masking: Masking, ids: IdBindings) -> list[Edit]:
    """Plan the edits that would remove every difference in `judgement`. Empty if one is unsafe."""
    shown, mismatch = step.expected.shown, judgement.mismatch
    is_drift = judgement.code in ("status-mismatch", "body-mismatch", "header-mismatch")
    has_failed_filter = judgement.code == "body-mismatch" and judgement.message
    if not is_drift or has_failed_filter or (shown and shown.problem):
        return []
    values = SafeValues(masking, ids, step.source)
    try:
        edits = _status_edits(step.expected, judgement.response.status)
        if shown and mismatch:
            body = _body(shown, mismatch, values, is_filtered=bool(step.filters))
            edits.append(Edit(shown.line, shown.body, body))
        for header, live in judgement.wrong_headers:
            if live is None:
                raise LeftAlone
            value = values.scalar(live, (0, header.name), header.value)
            edits.append(Edit(header.line, header.value, value, is_inside=True))
    except (LeftAlone, RecursionError):
        return []
    return edits


def _status_edits(expected: Expected, status: int) -> list[Edit]:
    """Edit a claimed status, only from one success to another or one redirect to another."""
    heads = expected.shown.heads if expected.shown else []
    claims = [(expected.status, expected.status_line)] if expected.status is not None else []
    claims += [(head.status, head.line) for head in heads[-1:]]
    wrong = [(claimed, line) for claimed, line in claims if claimed != status]
    if len(heads) > 1 or any(status >= 400 or old // 100 != status // 100 for old, _ in wrong):
        raise LeftAlone
    return [Edit(line, str(claimed), str(status), is_status=True) for claimed, line in wrong]


def _body(shown: Shown, mismatch: Mismatch, values: SafeValues, *, is_filtered: bool) -> str:
    differences = mismatch.differences
    # jq prints null for a key that is gone.
    if (is_filtered and mismatch.printed.strip() == b"null") or len(
        differences
    ) > _MOST_DIFFERENCES:
        raise LeftAlone
    text = _json(shown, mismatch, values) if differences else _text(shown, mismatch, values)
    if len(text) > _LONGEST_BODY or not re.sub("[\n\t]", "", text).isprintable():
        raise LeftAlone
    return text


def _json(shown: Shown, mismatch: Mismatch, values: SafeValues) -> str:
    if _is_another_answer(shown.values or [], mismatch) or _loses_data(shown, mismatch.differences):
        raise LeftAlone
    for each in mismatch.differences:
        values.check_keys(each.path[-1], each.live)
    text = rewritten(shown.body, mismatch.differences, values.scalar)
    reread = read_shown(text.split("\n"), 0, is_json=True)[0]
    if reread.problem or reread.values in ([{}], [[]], [[...]], [{...: ...}]):
        raise LeftAlone
    return text


def _text(shown: Shown, mismatch: Mismatch, values: SafeValues) -> str:
    """The new text of a plain body. It has to be of the same kind, with at least as many lines."""
    if shown.values is not None or has_dots(shown.body) or len(mismatch.printed) > _LONGEST_BODY:
        raise LeftAlone
    live = to_text(mismatch.printed).replace("\r\n", "\n").strip("\n")
    was_markup, is_markup = (each.lstrip().startswith("<") for each in (shown.body, live))
    old_lines, new_lines = (len(re.findall(r"\S.*", each)) for each in (shown.body, live))
    is_other_kind = looks_like_json(live) or was_markup != is_markup
    if is_other_kind or new_lines < old_lines or re.search(_FENCE_OR_PROMPT, live):
        raise LeftAlone
    return str(values.scalar(live, (0, mismatch.key), shown.body))


def _is_another_answer(shown: list[Any], mismatch: Mismatch) -> bool:
    """Whether the answer is an error, or has nothing in common with the page's."""
    differences = mismatch.differences
    if len(shown) != 1:
        return False
    if any(len(each.path) == 1 for each in differences):
        return True
    root, live = shown[0], mismatch.live[0]
    if not (isinstance(root, dict) and isinstance(live, dict)):
        return False
    # A key that the page does not show is no difference, so the answer itself is looked at.
    has_new_error = any(live.get(key) and not root.get(key) for key in _ERRORS) or any(
        each.path[1] in _ERRORS and each.shown is ABSENT and each.live for each in differences
    )
    keys = root.keys() - {...}
    return has_new_error or (len(keys) > 1 and keys.isdisjoint(live))


def _loses_data(shown: Shown, differences: list[Difference]) -> bool:
    """Whether a list would get shorter, or a value be emptied, as on a server with no data."""
    if any(
        each.live in (None, "") and each.shown not in (None, "", ABSENT) for each in differences
    ):
        return True
    removed = Counter(each.path[:-1] for each in differences if each.live is ABSENT)
    # For each object or list, the size of the largest value that it gains.
    added: dict[JsonPath, int] = {}
    for each in differences:
        if each.shown is ABSENT:
            added[each.path[:-1]] = max(added.get(each.path[:-1], 0), _size(each.live))
    for path, count in removed.items():
        owner = value_at(shown.values, path)
        # A fixed set of words may lose a few.
        if isinstance(owner, list) and not (
            2 * count < len(owner) and is_enumeration(shown.body, path)
        ):
            return True
        if isinstance(owner, dict) and path not in added and count >= len(owner.keys() - {...}):
            return True
    # A collection that is gone may have been renamed, and its content be under a new key.
    return any(
        _size(each.shown) > max(_size(each.live), added.get(each.path[:-1], 0))
        for each in differences
        if isinstance(each.shown, dict | list)
    )


def _size(value: Any) -> int:
    """How many records a value holds: the items of its lists, or 1 for an object with no list."""
    if isinstance(value, list):
        return sum(item is not ... for item in value)
    if isinstance(value, dict) and value.keys() - {...}:
        lists = [_size(each) for each in value.values() if isinstance(each, dict | list)]
        return 1 + sum(lists)
    return 0
