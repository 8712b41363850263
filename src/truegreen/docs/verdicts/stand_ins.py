"""Values that a page leaves to the reader without marking them, such as `USER_ID` or `:id`.

They are sent as they are, since many a server takes them. One that refuses is no proof of a bug.
"""

import re
from urllib.parse import unquote_plus

from truegreen.core.messages import Request, to_text

# Not every word in capitals: `IN_PROGRESS` may be a wrong choice, which has to stay red.
_STAND_IN = (
    r"(?:[A-Z]+_)*(?:[A-Z]+_(?:ID|UU?ID|KEY|TOKEN|NAME|SLUG|URL|EMAIL|HERE)|YOUR_[A-Z_]+)"
    r"|(?i:your(?!s)[a-z_-]{2,}|x{3,}[x-]*|YYYY-?MM-?DD[\w:]*)|\.{3}|…"
)
_IN_PATH = rf"/({_STAND_IN}|:[A-Za-z_]+|U?U?ID)(?![^/.])"
_AS_VALUE = rf"""(?<!\w)(\w{{1,60}})[]"]{{0,2}} ?[=:] ?"?({_STAND_IN})(?![^"&\s])"""
# No value would mend these.
_ABOUT_THE_FORM = (
    r"(?i)required|missing|(?:unknown|unexpected|unrecogni[sz]ed|extra) (?:field|key|param|input)"
    r"|content.type"
)
_SEARCHED = 2**14


def stand_in_refused(request: Request, error: str, answer: bytes) -> str:
    """The stand-in that may be why a request was refused, or "".

    One in the query or the body counts only if the `answer` quotes it or its key.
    """
    if re.search(_ABOUT_THE_FORM, error):
        return ""
    path, _, query = request.target.partition("?")
    if found := re.search(_IN_PATH, path):
        return found[1]
    sent = unquote_plus(f"{query} {to_text((request.body or b'')[:_SEARCHED])}")
    complaint = to_text(answer[:_SEARCHED])
    words = set(re.findall(r"\w+", complaint))
    for key, value in re.findall(_AS_VALUE, sent):
        if key in words or (value in complaint and value != "..."):
            return str(value)
    return ""
