"""Builds the HTTP request that carries a trigger to an endpoint."""

import json
from typing import Any
from urllib.parse import quote, urlencode

from truegreen.core.messages import Request, to_bytes
from truegreen.rejections.settings import EndpointSettings, Parameters

_PLACE = "{trigger}"


def build_request(
    endpoint: EndpointSettings, trigger: str, fixed: Parameters, headers: dict[str, str]
) -> Request:
    """The trigger is encoded for its place, so it can add no parameter, segment or field."""
    body, media_type = None, None
    if endpoint.json is not None:
        body = json.dumps(_filled(endpoint.json, trigger), default=str).encode()
        media_type = "application/json"
    elif endpoint.body is not None:
        body, media_type = to_bytes(_filled(endpoint.body, trigger)), "text/plain; charset=utf-8"
    method = (endpoint.method or ("GET" if body is None else "POST")).strip().upper()
    query = _encoded(_filled(fixed | endpoint.params, trigger))
    if body is None and method in ("POST", "PUT", "PATCH"):
        body, media_type, query = query.encode(), "application/x-www-form-urlencoded", ""
    pieces = (quote(piece, safe="/?&=%:@+,;") for piece in endpoint.path.split(_PLACE))
    target = "/" + quote(to_bytes(trigger), safe="").join(pieces).removeprefix("/")
    if query:
        target += ("&" if "?" in target else "?") + query
    defaults = {"Accept": "*/*"} | ({"Content-Type": media_type} if media_type else {})
    named = {name.lower(): (name, value) for name, value in (defaults | headers).items()}
    return Request(method, target, list(named.values()), body)


def _filled(value: Any, trigger: str) -> Any:
    if isinstance(value, dict):
        return {name: _filled(each, trigger) for name, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, trigger) for each in value]
    return value.replace(_PLACE, trigger) if isinstance(value, str) else value


def _encoded(parameters: Parameters) -> str:
    spelled = {k: str(v).lower() if isinstance(v, bool) else v for k, v in parameters.items()}
    return urlencode(spelled, doseq=True, quote_via=quote, errors="surrogateescape")
