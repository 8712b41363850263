"""Tells which of the errors built during a call are behind its rejection."""

from __future__ import annotations

from collections import deque

from . import instrument

_MOST_KEPT = 10_000
# A shorter text turns up in another message by chance.
_TELLING = 6

_recent: deque[tuple[str, object, tuple[object, ...]]] = deque(maxlen=_MOST_KEPT)
# By `id`. An error may be built at import and raised much later.
_earlier: dict[int, tuple[object, set[str]]] = {}
_fragments: dict[str, list[str]] = {}


def record(key: str, error: object, arguments: tuple[object, ...]) -> None:
    _recent.append((key, error, arguments))


def begin() -> None:
    for key, error, _ in _recent:
        if isinstance(error, BaseException) and len(_earlier) < _MOST_KEPT:
            _earlier.setdefault(id(error), (error, set()))[1].add(key)
    _recent.clear()


def forget_recent() -> None:
    """Keep `begin` from holding on to these errors, and with them to every frame that they left."""
    _recent.clear()


def behind(error: BaseException | None, text: str) -> dict[str, tuple[str, ...]]:
    """The `sites`, `wrappers` and `doubtful` sites of a rejection. An app's has no `error`."""
    recent = list(_recent)
    # An app's rejection is no exception, and a helper that returns nothing has not built it.
    is_from_a_site = error is not None and (
        id(error) in _earlier or any(built is error for _, built, _ in recent)
    )
    found = _trace(recent, _wrapped(error), "" if is_from_a_site else text)
    if not found and recent:
        # Nothing links the rejection to a site, so it may stand for the last error built.
        last = recent[-1][1]
        effect = _effect_of(last, error, text)
        found = {} if effect == "dropped" else _trace(recent, _wrapped(last), "")
        if effect == "unknown":
            return {"sites": (), "doubtful": tuple(found)}
    errors = [each for each in found.values() if isinstance(each, BaseException)]
    wrappers = [
        key
        for key, each in found.items()
        if isinstance(each, BaseException) and each is not errors[0]
    ]
    return {"sites": tuple(found), "wrappers": tuple(wrappers)}


def text_of(value: object) -> str:
    try:
        return str(value)
    except Exception:
        return ""


def _trace(
    recent: list[tuple[str, object, tuple[object, ...]]], linked: set[int], quoted: str
) -> dict[str, object]:
    """The sites whose errors are `linked` as objects or `quoted` as text, with those errors.

    The search goes from the last error back, and the result is in the order of building.
    """
    found = []
    for key, error, arguments in reversed(recent):
        texts = [text_of(error), *(each for each in arguments if isinstance(each, str))]
        quote = next((each for each in texts if len(each) >= _TELLING and each in quoted), None)
        if quote is None and id(error) not in linked:
            continue
        found.append((key, error))
        linked |= _wrapped(error)
        # A text vouches for one error only, or sites that share a message would all be reached.
        quoted = quoted.replace(quote, "\0") if quote else quoted
        quoted += "".join(f"\0{_less_own_words(key, each)}" for each in texts)
    for error, keys in (_earlier[each] for each in linked if each in _earlier):
        found += [(key, error) for key in sorted(keys)]
    return dict(reversed(found))


def _less_own_words(key: str, text: str) -> str:
    if not _fragments:
        _fragments.update((mark[0], mark[5]) for file in instrument.marks.values() for mark in file)
    for fragment in filter(str.strip, _fragments[key]):
        text = text.replace(fragment, "\0", 1)
    return text


def _effect_of(last: object, error: BaseException | None, text: str) -> str:
    """Whether the last error built led to the rejection: "answered", "dropped" or "unknown"."""
    if len(text) >= _TELLING and text in text_of(last):
        return "answered"
    step = error.__traceback__ if error else None
    while step and step.tb_frame.f_code.co_filename not in instrument.loaded:
        step = step.tb_next
    if step:
        # The rejection is another error, which came out of the sources themselves.
        return "dropped"
    catch = getattr(last, "__traceback__", None)
    if error and not (catch and catch.tb_frame.f_code.co_filename in instrument.loaded):
        # An adapter outside the sources has put the error into its own words.
        return "answered"
    from .except_clauses import effect_of_catch

    return effect_of_catch(last)


def _wrapped(error: object) -> set[int]:
    """The `id` of an error and of each that it holds: as a cause, an argument or an attribute."""
    seen = set()
    pending = [] if error is None else [error]
    while pending:
        each = pending.pop()
        if id(each) in seen:
            continue
        seen.add(id(each))
        if isinstance(each, BaseException):
            held = [each.__cause__, each.__context__, *each.args, *vars(each).values()]
            held += [item for group in held if isinstance(group, (list, tuple)) for item in group]
            pending += [item for item in held if isinstance(item, BaseException)]
    return seen
