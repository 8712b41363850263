"""Which of the errors built during a call are behind its rejection, and which were swallowed."""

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


def behind(error: BaseException | None, text: str) -> set[str]:
    """The keys of the sites that built `error`, or whatever it wraps or quotes."""
    recent = list(_recent)
    linked = _wrapped(error)
    # An app's rejection is no exception, and a helper that returns nothing has not built it.
    is_from_a_site = error is not None and (
        id(error) in _earlier or any(built is error for _, built, _ in recent)
    )
    keys = _trace(recent, linked, "" if is_from_a_site else text)
    if not keys and recent and _could_stand_for(error, text, recent[-1][1]):
        keys = _trace(recent, _wrapped(recent[-1][1]), "")
    return keys


def text_of(value: object) -> str:
    try:
        return str(value)
    except Exception:
        return ""


def _trace(
    recent: list[tuple[str, object, tuple[object, ...]]], linked: set[int], quoted: str
) -> set[str]:
    """From the last error back: each is linked as an object, or else its text is passed on."""
    keys = set()
    for key, error, arguments in reversed(recent):
        texts = [text_of(error), *(each for each in arguments if isinstance(each, str))]
        quote = next((each for each in texts if len(each) >= _TELLING and each in quoted), None)
        if quote is None and id(error) not in linked:
            continue
        keys.add(key)
        linked |= _wrapped(error)
        # A text vouches for one error only, or sites that share a message would all be reached.
        quoted = quoted.replace(quote, "\0") if quote else quoted
        quoted += "".join(f"\0{_less_own_words(key, each)}" for each in texts)
    return keys.union(*(_earlier[each][1] for each in linked if each in _earlier))


def _less_own_words(key: str, text: str) -> str:
    if not _fragments:
        _fragments.update((mark[0], mark[5]) for file in instrument.marks.values() for mark in file)
    for fragment in filter(str.strip, _fragments[key]):
        text = text.replace(fragment, "\0", 1)
    return text


def _could_stand_for(error: BaseException | None, text: str, last: object) -> bool:
    """Unless the sources let another error out, a rejection is taken for the last one built."""
    if text and text in text_of(last):
        return True
    step = error.__traceback__ if error else None
    while step and step.tb_frame.f_code.co_filename not in instrument.loaded:
        step = step.tb_next
    return step is None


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
