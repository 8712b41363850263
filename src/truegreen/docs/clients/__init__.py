"""One module for each way to write a request. To add one, write its `Client` and list it here."""

from truegreen.docs.clients.base import Client
from truegreen.docs.clients.curl import CurlClient
from truegreen.shell.programs import Programs

CLIENTS: dict[str, Client] = {client.form: client for client in (CurlClient(),)}
PROGRAMS = Programs({form: each.program for form, each in CLIENTS.items() if each.program})
