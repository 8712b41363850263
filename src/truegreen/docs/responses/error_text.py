"""What an error response says: that data is missing, that the request is malformed, or neither."""

import re
from typing import Any

from truegreen.core.messages import to_text
from truegreen.docs.responses.live_json import live_values

# An error is short. A longer body is a result that happens to mention one.
_LONGEST_ERROR = 2**14
_MAY_BE_ERROR = re.compile(rb'"(?:[Ee]rror|(?:ok|success)"\s*:\s*false)')
_MESSAGE_KEYS = ("message", "error_description", "reason", "detail", "msg", "error", "title")
# Keys that accompany an error and hold no result.
_ENVELOPE = (
    r"(?i)(?:error|err)\w*|code|message|msg|details?|reason|status\w*|success|ok|type|title|link"
    r"|jsonrpc|(?:\w+_|\w*[a-z](?=Id))?id|timestamp|path|extensions"
)
_TAKEN = (
    r"already[ _](?:exist|in use|(?:been )?taken|registered)|duplicate key|not unique"
    r"|must be unique|unique constraint"
)
_MISSING = (
    rf"not[ _-]?found|no such|(?:does ?n[o']t|do not|not) exist|non-?existent|{_TAKEN}"
    r"|(?:could|can) ?n[o']?t (?:be )?f(?:i|ou)nd|unable to find"
    r"|no [\w ]{1,30} (?:found|exists|configured|available|loaded)"
    r"|unknown (?:database|index|table|user|collection|bucket|model|topic|queue|project|tenant)"
    r"|foreign key"
)
_SWITCHED_OFF = (
    r"\bdisabled\b|(?:is ?n[o']t|not|must be|needs? to be) (?:been )?(?:enabled|configured|set up"
    r"|initiali[sz]ed|activated)|does not have (?:any )?configured|requires? enabling|(?:turned"
    r"|switched) off|running without|read-only mode|not (?:yet|ready)|try again later"
    r"|must be (?:paused|stopped|started|running|unlocked|unsealed|closed|drained)\b"
    # A feature of another edition.
    r"|\benterprise[ -](?:only|edition|feature|version)|licen[sc]e (?:is )?(?:required|needed)"
    r"|requires? [\w ]{0,20}(?:licen[sc]e|enterprise)"
    r"|\b(?:premium|paid) (?:feature|plan)|only (?:available|supported) (?:in|on|with)\b"
    r"|not (?:available|supported|implemented) (?:in|on) (?:this|the|your) "
    # A property that a record has to be given first: "is not sortable".
    r"|is not (?!(?:pars|process|accept|read|decod|seriali[sz]|iter|call|subscript|null)e?able)"
    r"[\w-]+able\b"
)
_MALFORMED = (
    r"pars(?:e|ing)\b|syntax|malformed|deseriali|unmarshal|decod|(?:bad|invalid|valid|not) json"
    r"|(?:unknown|unexpected|unrecogni[sz]ed|missing|invalid) (?:field|key|param|propert|arg|token"
    r"|character|type|value)|required|expect(?:ed|ing)|must be|content.type|validation"
)
# "Page not found" and "key `x` not found in body" are about the request, not about a record.
_NO_RECORD = (
    r"(?:page|route|path|url|uri|endpoint|handler|method|field|param\w*|header|propert\w+|argument"
    r"|column)\b"
)
_ABOUT_THE_REQUEST = (
    rf"{_NO_RECORD}[^.,;]{{0,80}}?(?:{_MISSING})|(?:no such|no|find)(?: the| a)? {_NO_RECORD}"
)


def error_text(body: bytes) -> str:
    """The message in an error's body, on one line. In a stream, that of the last chunk."""
    body = body[:_LONGEST_ERROR]
    values = live_values(body)
    text = _message_in(values[-1]) if values else None
    if text and (detail := _duplicate_in(to_text(body))) not in text:
        text = f"{text}: {detail}"
    return " ".join((text or _without_html(to_text(body))).split())


def _duplicate_in(body: str) -> str:
    """A field's complaint that its value is taken, if no other field is said to be wrong."""
    found = re.search(rf'(?i)"([^"]{{0,200}}?(?:{_TAKEN})[^"]{{0,200}})"', body)
    return found[1] if found and not re.search(r"(?i)required|missing|unknown|blank", body) else ""


def exception_in(trace: str) -> str:
    """The last line of a traceback or a log that names an exception."""
    lines = re.findall(r"(?m)^(?:\w+\.)*\w*(?:Error|Exception|Table|Exist)\w*: .*", trace)
    return lines[-1] if lines else ""


def names_missing_set_up(text: str) -> bool:
    """Whether an exception says that the app's database has no tables, or is not there."""
    words = r"no such table|(?:relation|table|database) \S+ does ?n[o']t exist"
    return re.search(f"{words}|unable to open database", text, re.IGNORECASE) is not None


def names_unreachable_host(text: str) -> bool:
    """Whether the error says that the server could not reach another, or waited for it in vain."""
    words = (
        r"conn(?:ection )?refused|could not resolve (?:host|\w+://)|nxdomain|\benotfound\b"
        r"|no such host|name or service not known|deadline exceeded|timed out|\betimedout\b"
        r"|network is unreachable|no route to host|failure in name resolution"
    )
    return re.search(words, text, re.IGNORECASE) is not None


def names_missing_data(text: str) -> bool:
    """Whether the error says that a record is missing or taken, or that a feature is off."""
    if says_switched_off(text):
        return True
    return bool(re.search(_MISSING, text, re.I) and not re.search(_ABOUT_THE_REQUEST, text, re.I))


def says_switched_off(text: str) -> bool:
    return re.search(_SWITCHED_OFF, text, re.IGNORECASE) is not None


def says_taken(text: str) -> bool:
    return re.search(_TAKEN, text, re.IGNORECASE) is not None


def names_a_record(text: str) -> bool:
    """Whether a 404 says what kind of record is missing, as "no such index" does."""
    generic = r"\b(?:404|error|not|found|the|a|requested|resource|file|object|or|directory|was|on"
    generic += r"|this|server|could|be|is|no|such|does|exist|http|status)\b|[\W\d_]+"
    kinds = re.findall(rf"(\w+) +(?:\S+ +)??(?:{_MISSING})|no such (\w+)", text, re.IGNORECASE)
    return names_missing_data(text) and any(
        re.sub(generic, "", "".join(kind), flags=re.IGNORECASE) for kind in kinds
    )


def says_malformed(text: str) -> bool:
    return re.search(_MALFORMED, text, re.IGNORECASE) is not None


def blames_request(text: str) -> bool:
    return says_malformed(text) or bool(re.search(r"(?i)invalid|unknown|can ?not|bad ", text))


def says_unauthorised(text: str) -> bool:
    words = r"auth(?:ori[sz]|enticat)|forbidden|credentials|permission|access denied"
    return re.search(words, text, re.IGNORECASE) is not None


def may_be_about_login(text: str) -> bool:
    """Whether an error may concern a login. False only if it plainly speaks of something else."""
    words = r"(?i)log ?in|sign|token|key|admin|allow|role|scope|csrf|session|user|access|who"
    words += "|privileg|rights|polic|denied|restrict|member|owner|account|only"
    return " " not in text or says_unauthorised(text) or re.search(words, text) is not None


def is_error_key(key: object) -> bool:
    return (
        isinstance(key, str) and re.fullmatch(r"(?i)error(?:s|_?code|_?message)?", key) is not None
    )


def has_error(value: Any) -> bool:
    """Whether an object reports an error. A number under `errors` is only a count."""
    return isinstance(value, dict) and any(
        is_error_key(key) and each and (key != "errors" or not isinstance(each, int))
        for key, each in value.items()
    )


def is_only_an_error(body: bytes) -> bool:
    """Whether a body holds an error and no result, as some APIs send with a 200.

    A stream has its status before it fails, so one that ends in an error counts.
    """
    if len(body) > _LONGEST_ERROR or not _MAY_BE_ERROR.search(body):
        return False
    values = live_values(body)
    return _is_error(values[-1]) if values else False


def fills_empty_error(shown: Any, body: bytes) -> bool:
    """Whether a body has an error under a key that the page shows empty, as in `"error": ""`."""
    if not isinstance(shown, dict) or not _MAY_BE_ERROR.search(body, 0, _LONGEST_ERROR):
        return False
    empty = [key for key, value in shown.items() if not value and is_error_key(key)]
    live = ((empty and live_values(body)) or [None])[0]
    return isinstance(live, dict) and has_error({key: live.get(key) for key in empty})


def _is_error(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_error, value))
    if not isinstance(value, dict):
        return False
    results = [
        each for key, each in value.items() if each is not None and not re.fullmatch(_ENVELOPE, key)
    ]
    has_failed = False in (value.get("success"), value.get("ok")) and _message_in(value)
    if has_error(value) or has_failed:
        return not results
    # One wrapper, as around the results of a batch.
    return list(value) == ["results"] and _is_error(value["results"])


def _message_in(value: Any) -> str | None:
    if isinstance(value, dict):
        named = [value[key] for key in _MESSAGE_KEYS if key in value]
        nested = [each for each in value.values() if isinstance(each, dict | list)]
        return next(filter(None, map(_message_in, [*named, *nested])), None)
    if isinstance(value, list):
        return next(filter(None, map(_message_in, value)), None)
    return value if isinstance(value, str) else None


def _without_html(text: str) -> str:
    if not re.search(r"(?i)<(?:!doctype|html|body|title|h1|p)\b", text):
        return text
    # The title only repeats the heading.
    return re.sub(r"(?si)<(script|style|title)\b.*?</\1>|<[^<>]*>", " ", text)
