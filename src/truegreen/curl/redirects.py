"""The request that follows a redirect (`Curl_http_follow` in lib/http.c)."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from truegreen.core.messages import DEFAULT_PORTS, Origin
from truegreen.core.step_errors import Unsupported
from truegreen.curl.options import Options
from truegreen.curl.requests import Hop
from truegreen.curl.urls import Url, normalised, parse_url

# curl's own default. A command may ask for fewer or more, up to the limit.
DEFAULT_REDIRECTS = 50
MAX_REDIRECTS = 200


def allowed_redirects(options: Options) -> int:
    asked = int(options.values.get("max-redirs", DEFAULT_REDIRECTS))
    return MAX_REDIRECTS if asked < 0 else min(asked, MAX_REDIRECTS)


def resolved(base: Url, location: str) -> Url:
    """Raises `StepError` for a location that curl cannot follow."""
    reference, mark, query = location.partition("#")[0].partition("?")
    query = mark + normalised(query.replace(" ", "+"))
    reference = normalised(reference)
    if re.match("[A-Za-z][A-Za-z0-9+.-]*:", reference):
        if not re.match("(?i)https?:/", reference):
            raise Unsupported("it is not an HTTP address")
        return parse_url(reference + query)
    if reference.startswith("//"):
        return parse_url(f"{base.origin.scheme}:{reference}{query}")
    if not reference:
        reference = base.path if mark else base.target
    elif reference[0] != "/":
        reference = base.path[: base.path.rindex("/") + 1] + reference
    url = parse_url(f"{base.origin.scheme}://{base.origin.authority}{reference}{query}")
    return replace(url, login=base.login)


def next_hop(
    hop: Hop,
    status: int,
    url: Url,
    first: Origin,
    options: Options,
    same_server: Callable[[Origin, Origin], bool] | None,
) -> Hop:
    is_first_server = _address(url.origin) == _address(first)
    if not is_first_server and same_server and same_server(first, url.origin):
        url, is_first_server = replace(url, origin=first), True
    body, method = hop.body, hop.method
    is_post = body is not None and body.kind != "upload"
    if status in (301, 302, 303) and (
        f"post{status}" not in options.flags if is_post else status == 303
    ):
        body = None
        if "follow" in options.flags:
            method = None
    is_automatic = options.values.get("referer", "").endswith(";auto")
    return Hop(url, body, method, str(hop.url) if is_automatic else hop.referer, is_first_server)


def _address(origin: Origin) -> tuple[str, str, int]:
    return origin.scheme, origin.host, origin.port or DEFAULT_PORTS[origin.scheme]
