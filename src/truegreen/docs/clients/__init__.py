"""One module for each way to write a request. To add one, write its `Client` and list it here."""

from truegreen.docs.clients.bare_url import BareUrlClient
from truegreen.docs.clients.base import Client
from truegreen.docs.clients.curl import CurlClient
from truegreen.docs.clients.httpie import HttpieClient
from truegreen.docs.clients.openapi import OpenApiClient
from truegreen.docs.clients.raw_http import RawHttpClient
from truegreen.shell.programs import Programs


def _client_of(first_word: str) -> Client:
    """The client for a step's first word. One that names no program is a raw request."""
    return CLIENTS[PROGRAMS.form_named(first_word) or RawHttpClient.form]


_CLIENTS = (
    CurlClient(),
    HttpieClient(),
    RawHttpClient(),
    BareUrlClient(),
    OpenApiClient(_client_of),
)
CLIENTS: dict[str, Client] = {client.form: client for client in _CLIENTS}
PROGRAMS = Programs({form: each.program for form, each in CLIENTS.items() if each.program})
