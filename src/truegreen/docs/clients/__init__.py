"""One module for each way to write a request. To add one, write its `Client` and list it here."""

from truegreen.docs.clients.base import Client
from truegreen.docs.clients.curl import CurlClient

CLIENTS: dict[str, Client] = {client.form: client for client in (CurlClient(),)}
LONG_OPTIONS = frozenset(name for client in CLIENTS.values() for name in client.long_options)


def client_of_program(name: str) -> Client | None:
    return next((client for client in CLIENTS.values() if client.is_program(name)), None)
