"""The little that `triage` needs to know of an exchange, so that the exchange can be dropped."""

import re
from functools import lru_cache
from hashlib import sha256
from html import unescape
from urllib.parse import parse_qsl, unquote

from truegreen.core.content import readable_body
from truegreen.core.messages import Request, Response, to_bytes, to_text
from truegreen.core.patterns import lazy_pattern
from truegreen.core.secrets import is_secret_name
from truegreen.docs.message_parts import without_query
from truegreen.docs.model import AnswerFacts
from truegreen.docs.responses.error_text import error_text
from truegreen.docs.run.masking import Masking
from truegreen.docs.verdicts.judge import Judgement
from truegreen.docs.verdicts.stand_ins import stand_in_refused

# Stands among the credentials for a password in the body, as when logging in.
IN_BODY = "(body)"
_COMPARED_BYTES = 2**14
_LONGEST_QUOTE = 300
_HTML = lazy_pattern(rb"(?i)\s*<(?:!doctype )?html")


def facts_of(judgement: Judgement, masking: Masking) -> AnswerFacts:
    request, response = judgement.request, judgement.response
    facts = AnswerFacts(_credentials(request), has_crashed=response.crash is not None)
    facts.is_json = response.body[:64].lstrip()[:1] in (b"{", b"[")
    if judgement.code and (response.status >= 400 or judgement.code == "error-in-body"):
        facts.error = masking.shown(error_text(readable_body(response)), _LONGEST_QUOTE)
        facts.stand_in = stand_in_refused(request, facts.error, readable_body(response))
    if (judgement.code and response.status == 404) or _HTML.match(response.body):
        facts.signatures = signatures_of(request, response)
    return facts


def signatures_of(request: Request, response: Response) -> frozenset[str]:
    """Digests of an answer without its digits and without any quote of the request.

    Two answers that share a digest are the same generic page, such as a framework's 404.
    """
    text = to_text(readable_body(response)[:_COMPARED_BYTES])
    text = unquote(unescape(text.replace("\\/", "/"))).replace(request.method, "")
    target = unquote(request.target)
    path = without_query(target)
    # A path may be quoted without its slash. A short one may also be a word of the message.
    whole = text.replace(target, "").replace(path, "")
    texts = (text, whole, whole.replace(path.lstrip("/"), ""))
    plain = (re.sub(r"(?i)\b[0-9a-f-]{16,}\b|\d+", "", each) for each in texts)
    return frozenset(sha256(to_bytes(f"{response.status} {each}")).hexdigest() for each in plain)


def _credentials(request: Request) -> frozenset[str]:
    """The names of the headers and query parameters that hold a credential."""
    query = request.target.partition("?")[2]
    names = (*dict(request.headers), *dict(parse_qsl(query) if query else ()))
    has_password = b"password" in (request.body or b"")[:_COMPARED_BYTES]
    return _credentials_among(names, has_password)


@lru_cache(maxsize=1024)
def _credentials_among(names: tuple[str, ...], has_password: bool) -> frozenset[str]:
    return frozenset([*filter(_is_credential, map(str.lower, names)), *[IN_BODY] * has_password])


def _is_credential(name: str) -> bool:
    is_cursor = re.search("page|next|cursor|continu|idempoten|csrf|xsrf", name)
    return not is_cursor and bool(is_secret_name(name) or re.search(r"auth|-key$", name))
