"""An entry's fields, and what each class needs and forbids."""

from collections.abc import Iterator
from typing import Any

import msgspec

from truegreen.core.wording import nearest
from truegreen.rejections.settings import HeadSettings

# Kept as it was read, so that a mistyped field survives until someone puts it right.
Entry = dict[str, Any]

CLASSES = ("rejection", "divergence", "internal")
# The kind of claim that an item of `more_triggers` makes.
KEPT = "agreement"
CLAIM_FIELDS = (
    "class",
    "trigger_query",
    "endpoint",
    "guard_values",
    "rationale",
    "tracking_issue",
    "since",
)
_FIELDS = (
    "head",
    "site",
    "message",
    *CLAIM_FIELDS,
    "previous_rationale",
    "also",
    "more_triggers",
    "evidence",
)
_DERIVED = ("head", "site", "message", "evidence")

_NEEDS = {
    "rejection": ("trigger_query",),
    "divergence": ("trigger_query", "tracking_issue", "since"),
    "internal": ("rationale",),
}
_FORBIDS = {
    "rejection": ("rationale", "tracking_issue"),
    "divergence": ("rationale", "guard_values"),
    "internal": ("trigger_query", "endpoint", "tracking_issue", "guard_values", "also"),
}


class Claim(msgspec.Struct, frozen=True, omit_defaults=True):
    """What an entry, or one item of its `also`, says about a site."""

    kind: str = msgspec.field(name="class")
    trigger: str | None = msgspec.field(name="trigger_query", default=None)
    endpoint: str | None = None
    guard_values: Any = None
    rationale: str | None = None
    tracking_issue: int | str | None = None
    since: str | None = None

    def as_fields(self) -> Entry:
        fields: Entry = msgspec.to_builtins(self)
        return fields


class _KeptTrigger(msgspec.Struct, forbid_unknown_fields=True):
    """An item of `more_triggers` that names its endpoint. Any other item is just a string."""

    trigger_query: str
    endpoint: str | None = None


def is_unclassified(entry: Entry) -> bool:
    return entry.get("class") in (None, "", "unclassified")


def class_of(entry: Entry) -> str:
    kind: str = entry["class"] if entry.get("class") in CLASSES else "unclassified"
    return kind


def is_divergence(entry: Entry) -> bool:
    return any(part.get("class") == "divergence" for part in parts(entry))


def written_fields(entry: Entry) -> Entry:
    """What a person put there, as opposed to what `update` can derive again."""
    return {
        name: value
        for name, value in entry.items()
        if name not in _DERIVED and not (name == "class" and is_unclassified(entry))
    }


def in_order(entry: Entry) -> Entry:
    ordered = {name: entry[name] for name in _FIELDS if name in entry} | entry
    if isinstance(also := entry.get("also"), list):
        ordered["also"] = [in_order(each) if isinstance(each, dict) else each for each in also]
    return ordered


def parts(entry: Entry) -> list[Entry]:
    """The entry itself, then each item of its `also`."""
    also = entry.get("also")
    return [entry, *(x for x in (also if isinstance(also, list) else []) if isinstance(x, dict))]


def triggered_claims(entry: Entry, head: HeadSettings) -> list[Claim]:
    """The claims with a trigger, less those that `problems` objects to."""
    return [
        msgspec.convert(part, Claim)
        for part in parts(entry)
        if part.get("class") in ("rejection", "divergence") and not any(_faults(part, head))
    ]


def kept_claims(entry: Entry, head: HeadSettings) -> list[Claim]:
    """The entry's `more_triggers`, less those that `problems` objects to.

    Each claims only that the two sides agree, so it still holds once both accept it.
    """
    known = (None, *head.endpoint_names)
    return [each for each in _kept(entry) or () if each.endpoint in known]


def edit_kept_claims(entry: Entry, add: Claim | None = None, remove: Claim | None = None) -> bool:
    """Change `more_triggers`, unless it is malformed. Returns whether anything changed."""
    if (before := _kept(entry)) is None:
        return False
    after = [each for each in before if not (remove and is_same_input(each, remove))]
    if add and not any(is_same_input(each, add) for each in after):
        after.append(add)
    if after == before:
        return False
    entry["more_triggers"] = [
        {"trigger_query": x.trigger, "endpoint": x.endpoint} if x.endpoint else x.trigger
        for x in after
    ]
    if not after:
        del entry["more_triggers"]
    return True


def is_same_input(first: Claim, second: Claim) -> bool:
    return (first.trigger, first.endpoint) == (second.trigger, second.endpoint)


def _kept(entry: Entry) -> list[Claim] | None:
    try:
        items = msgspec.convert(entry.get("more_triggers", []), list[str | _KeptTrigger])
    except msgspec.ValidationError:
        return None
    return [
        Claim(KEPT, x) if isinstance(x, str) else Claim(KEPT, x.trigger_query, x.endpoint)
        for x in items
    ]


def problems(entry: Entry, head: HeadSettings) -> Iterator[str]:
    if (kept := _kept(entry)) is None:
        yield "`more_triggers` must list strings, or objects with `trigger_query` and `endpoint`"
    elif kept != kept_claims(entry, head):
        yield "an item of `more_triggers` names an endpoint that the head does not have"
    yield from _unknown_fields(entry, _FIELDS)
    if not is_unclassified(entry):
        yield from _faults(entry, head)
    further = parts(entry)[1:]
    if further != (entry.get("also") or []):
        yield "`also` must be a list of objects"
    for number, part in enumerate(further, 1):
        found = [*_unknown_fields(part, CLAIM_FIELDS), *_faults(part, head)]
        if part.get("class") == "internal":
            found = ["a further trigger cannot be `internal`"]
        yield from (f"item {number} of `also`: {each}" for each in found)


def _unknown_fields(part: Entry, known: tuple[str, ...]) -> Iterator[str]:
    for name in part:
        if name not in known:
            yield f"unknown field `{name}`; the nearest known one is `{nearest(name, known)}`"


def _faults(part: Entry, head: HeadSettings) -> Iterator[str]:
    kind = part.get("class")
    if kind not in CLASSES:
        yield f"the class is {kind!r}, not one of {', '.join(CLASSES)}"
        return
    try:
        claim = msgspec.convert(part, Claim)
    except msgspec.ValidationError as error:
        yield str(error).replace(" - at `$.", " in `")
        return
    for name in _NEEDS[kind]:
        # Empty input is input too.
        is_missing = claim.trigger is None if name == "trigger_query" else _is_blank(part.get(name))
        if is_missing:
            yield f"the class `{kind}` needs `{name}`"
    for name in _FORBIDS[kind]:
        # A guard is given `0` and `[]` like any other values.
        value = part.get(name)
        is_absent = value is None if name == "guard_values" else _is_blank(value)
        if not is_absent:
            yield f"the class `{kind}` forbids `{name}`"
    if claim.endpoint and claim.endpoint not in head.endpoint_names:
        yield f"the head has no endpoint `{claim.endpoint}`"
    if kind == "rejection" and claim.guard_values is not None and not head.guard:
        yield "`guard_values` needs the head's `guard`"


def _is_blank(value: object) -> bool:
    return not (value.strip() if isinstance(value, str) else value)
