"""Listing each way in which an answer differs from its page, and rating those in the body.

In a marked block every discrepancy is red. Under `match = "auto"`, `severity` rates the body's
here, and `triage` rates the status once the whole run is known.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

from msgspec.structs import replace

from truegreen.core.content import readable_body
from truegreen.core.messages import SAFE_METHODS, to_text
from truegreen.docs.model import Discrepancy
from truegreen.docs.responses.compare import Mismatch, depends_on_set_up
from truegreen.docs.responses.echoed_values import EchoedValues
from truegreen.docs.responses.json_diff import ABSENT, Difference
from truegreen.docs.responses.json_paths import JsonPath, described, key_at, value_at
from truegreen.docs.responses.parse import Shown
from truegreen.docs.responses.severity import Severities, Severity, rate_value, sort_of
from truegreen.docs.run.masking import Masking
from truegreen.docs.verdicts.judge import Judgement, why_unreadable

# How many discrepancies are listed for one place and sort. Any more are only counted.
_MOST_LISTED = 3
# Not 404, since a missing route is often answered in the same form as a missing record.
_REFUSALS = (400, 401, 403, 409, 410, 412, 422, 423)
_KEY = r'"([\w@$-]{1,80})"\s*:'
_UNMEASURED: dict[Severity, str] = {"data": "needs-data", "sample": "sample-differs"}


class Discrepancies:
    """Turns a failed judgement into a list of discrepancies, each red or not.

    `earlier` are the writes that the page sent before this step. With `is_other_record`, the step
    has read another record than the page shows.
    """

    def __init__(
        self,
        judgement: Judgement,
        shown: Shown | None,
        masking: Masking,
        earlier: Sequence[EchoedValues],
        *,
        is_auto: bool,
        is_other_record: bool,
    ) -> None:
        self._judgement = judgement
        self._shown = shown
        self._masking = masking
        self._earlier = earlier
        self._is_auto = is_auto
        self._is_other_record = is_other_record
        # The differences in the JSON that are red, which are all that `--update` may rewrite.
        self.red_differences: list[Difference] = []

    def find(self) -> list[Discrepancy]:
        found, shown = self._of_judgement(), self._shown
        if self._is_auto and shown and shown.problem and found[0].is_about_outcome:
            # The page is wrong whatever the outcome is put down to.
            message, code = self._masking.mask(why_unreadable(shown.problem)), "unreadable-response"
            found.append(Discrepancy("body", code, True, message, code))
        elif self._is_auto and shown and shown.problem:
            found += self._absent_keys(shown)
        return found

    def _absent_keys(self, shown: Shown) -> Iterator[Discrepancy]:
        """The keys in an unreadable response that are nowhere in the answer.

        No more can be compared, but a baseline that excuses the step then still sees a key go.
        """
        live = set(re.findall(_KEY, to_text(readable_body(self._judgement.response))))
        for key in dict.fromkeys(re.findall(_KEY, shown.body)):
            if key not in live:
                place = self._masking.mask(f"$..{key}")
                message = f"{place} is shown, but not in the response"
                yield Discrepancy(place, "missing", False, message, "needs-data", key)

    def _of_judgement(self) -> list[Discrepancy]:
        judgement = self._judgement
        code, status = judgement.code or "", judgement.response.status
        if code in ("status-mismatch", "unexpected-status"):
            wrong = Discrepancy("status", str(status), True, judgement.message, code)
            if judgement.claimed and judgement.claimed // 100 == status // 100 == 2:
                return [wrong, *self._body(), *self._headers()]
            return self._documented_error() or [wrong]
        if judgement.message:
            # jq fails on the null that it gets for an item of an empty list.
            lacks_items = "over null" in judgement.message and self._has_empty_list
            sort = "only-error" if judgement.is_only_error else code
            whole = Discrepancy("body", sort, True, self._masking.mask(judgement.message), code)
            return [self._rated(whole, "data" if lacks_items else "wrong")]
        return [*self._body(), *self._headers()]

    @property
    def _has_empty_list(self) -> bool:
        return b"[]" in self._judgement.response.body

    def _documented_error(self) -> list[Discrepancy]:
        """The body's discrepancies, if the page shows the same error as came, in other words.

        The page then means to show an error, so its status is not reported as wrong. Empty
        otherwise.
        """
        judgement = self._judgement
        is_refusal = judgement.response.status in _REFUSALS and not judgement.claimed
        if not (self._is_auto and is_refusal and judgement.mismatch and judgement.mismatch.live):
            return []
        found = self._body()
        self.red_differences = []
        return found if all(each.sort == "value" and not each.is_red for each in found) else []

    def _body(self) -> list[Discrepancy]:
        shown, mismatch = self._shown, self._judgement.mismatch
        if not (shown and mismatch):
            return []
        if not mismatch.differences:
            return [self._whole_body(shown, mismatch)]
        if self._is_auto and mismatch.lacks_items:
            message = "the page seems to show items of a list that is empty in the response"
            return [Discrepancy("$", "items", False, message, "needs-data")]
        is_several = any(
            each.path[0] or (len(each.path) == 1 and ABSENT in (each.shown, each.live))
            for each in mismatch.differences
        )
        found: dict[tuple[str, str, Severity], list[Discrepancy]] = {}
        unlisted: Counter[tuple[str, str, Severity]] = Counter()
        listed, reordered = [], cache(partial(_is_reordered, shown, mismatch))
        kind: tuple[str, str, Severity]
        for difference, severity in zip(
            mismatch.differences, self._severities(shown, mismatch), strict=True
        ):
            self.red_differences += [] if severity in _UNMEASURED else [difference]
            kind = self._masking.mask(_place(difference)), sort_of(difference), severity
            if severity == "sample" and reordered(difference.path[:-1]):
                kind = kind[0], "order", severity
                if kind not in found:
                    found[kind] = [_other_order(kind[0], key_at(difference.path))]
                    listed += found[kind]
            elif kind[1:] == ("items", "data"):
                # One for the whole list, however many items the page shows.
                message = f"{kind[0].removesuffix('[*]')} is empty, but the page shows items"
                if kind not in found:
                    found[kind] = [Discrepancy(kind[0], "items", False, message, "needs-data")]
                    listed += found[kind]
            elif len(found.setdefault(kind, [])) < _MOST_LISTED:
                found[kind].append(self._rated(self._in_json(difference, is_several), severity))
                listed.append(found[kind][-1])
            else:
                unlisted[kind] += 1
        for kind, count in unlisted.items():
            found[kind][-1].count += count
        return listed

    def _severities(self, shown: Shown, mismatch: Mismatch) -> list[Severity]:
        differences = mismatch.differences
        if not self._is_auto:
            return ["wrong"] * len(differences)
        sent = EchoedValues(self._judgement.request)
        rate = Severities(shown, mismatch.live, sent, self._earlier, self._is_other_record).of
        severities = list(map(rate, differences))
        if self._is_other_record:
            severities = ["data" if each == "sample" else each for each in severities]
        # A key that is not shown is mentioned only as the likely new name of one that is missing.
        renamed = {
            each.path[:-1]
            for each, severity in zip(differences, severities, strict=True)
            if severity == "wrong" and sort_of(each) == "missing"
        }
        return [
            "wrong" if sort_of(each) == "extra" and each.path[:-1] in renamed else severity
            for each, severity in zip(differences, severities, strict=True)
        ]

    def _whole_body(self, shown: Shown, mismatch: Mismatch) -> Discrepancy:
        printed = to_text(mismatch.printed).strip()
        severity: Severity
        if not printed:
            what, sort = "empty", "missing"
            # A read may answer 204 for "none", but a write that does so never has a body.
            is_write = self._judgement.request.method not in SAFE_METHODS
            has_no_body = is_write and self._judgement.response.status == 204
            severity = "wrong" if has_no_body and shown.values else "data"
        elif shown.values is not None:
            what, sort, severity = "not JSON", "type", "wrong"
        elif printed == "null":
            # What jq prints for a key that is gone, and for an item of an empty list.
            what, sort = "null", "missing"
            severity = "data" if self._has_empty_list else "wrong"
        else:
            what, sort = "different text", "value"
            one, other = shown.body.strip().strip('"'), printed.strip('"')
            is_echoed = EchoedValues(self._judgement.request).determines(mismatch.key, one, other)
            severity = rate_value(mismatch.key, one, other, is_echoed=is_echoed)
        message = f"the page shows a response at line {shown.line}, but the output is {what}"
        message += ", with a 204" if self._judgement.response.status == 204 else ""
        return self._rated(Discrepancy("body", sort, True, message, "body-mismatch"), severity)

    def _in_json(self, difference: Difference, is_several: bool) -> Discrepancy:
        path, shown, live = difference.path, difference.shown, difference.live
        place = self._masking.mask(described(path, is_several))
        if live is ABSENT:
            message = f"{place} is shown, but not in the response"
        elif shown is ABSENT:
            message = f"{place} is in the response, but not shown"
        else:
            message = self._against(place, shown, live, path)
        key = path[-1] if isinstance(path[-1], str) else ""
        general = self._masking.mask(_place(difference))
        return Discrepancy(
            general,
            sort_of(difference),
            True,
            message,
            "body-mismatch",
            key,
            _text(shown),
            _text(live),
        )

    def _headers(self) -> Iterator[Discrepancy]:
        for shown, live in self._judgement.wrong_headers:
            name = shown.name.lower()
            if live is None:
                sort, message = "missing", f"{shown.name} is shown, but not in the response"
            else:
                sort, message = "value", self._against(shown.name, shown.value, live, (0, name))
            found = Discrepancy(
                name, sort, True, message, "header-mismatch", name, shown.value, live or ""
            )
            is_moved = name == "location" and _collections(shown.value) != _collections(live or "")
            is_sample = depends_on_set_up(name) if live is None else not is_moved
            yield self._rated(found, "sample" if is_sample else "wrong")

    def _rated(self, discrepancy: Discrepancy, severity: Severity) -> Discrepancy:
        if not self._is_auto or severity == "wrong":
            return discrepancy
        if severity == "state":
            return replace(discrepancy, awaits_write=True)
        return replace(discrepancy, is_red=False, code=_UNMEASURED[severity])

    def _against(self, place: str, shown: Any, live: Any, at: JsonPath) -> str:
        is_same = shown == live and type(shown) is type(live)
        why = ", though earlier on the page it stood for another" if is_same else ""
        shown, live = self._masking.contrast(shown, live, at)
        return f"{place} is shown as {shown}, observed {live}{why}"


def _is_reordered(shown: Shown, mismatch: Mismatch, path: JsonPath) -> bool:
    """Whether there is a list at `path` that has the page's items, and only their order differs."""
    try:
        lists = [value_at(each, path) for each in (shown.values, mismatch.live)]
    except (LookupError, TypeError):
        return False
    if not path or not all(isinstance(each, list) for each in lists):
        return False
    return sorted(map(repr, lists[0])) == sorted(map(repr, lists[1]))


def _other_order(place: str, key: str) -> Discrepancy:
    message = f"{place.removesuffix('[*]')} has the page's items in another order"
    fix = "if the order does not matter, add its key to `unordered`; --learn does that"
    return Discrepancy(place, "order", False, message, "sample-differs", key, fix=fix)


def _collections(url: str) -> list[str]:
    """The collection that a URL's last segment stands in, such as `users`, if it names one."""
    segments = re.sub(r"^\w+://[^/]*|^\$\w+|[?#].*", "", url).strip("/").split("/")[:-1]
    return [each for each in segments if re.fullmatch(r"[a-z_-]+s", each)][-1:]


def _place(difference: Difference) -> str:
    """The JSON path, with `[*]` for each position in a list."""
    steps = (
        "[*]" if isinstance(step, int) else described((0, step), False)[1:]
        for step in difference.path[1:]
    )
    return "$" + "".join(steps)


def _text(value: Any) -> str:
    if value in (ABSENT, ...) or isinstance(value, dict | list):
        return ""
    return value if isinstance(value, str) else json.dumps(value)
