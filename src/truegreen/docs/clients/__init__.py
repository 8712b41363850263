"""One module for each way to write a request. To add one, write its `Client` and list it here."""

from truegreen.docs.clients.base import Client
from truegreen.docs.clients.curl import CurlClient
from truegreen.docs.clients.http import HttpClient
from truegreen.docs.clients.httpie import HttpieClient
from truegreen.docs.clients.url import UrlClient
from truegreen.shell.programs import Programs

CLIENTS: dict[str, Client] = {
    client.form: client for client in (CurlClient(), HttpieClient(), HttpClient(), UrlClient())
}
PROGRAMS = Programs({form: each.program for form, each in CLIENTS.items() if each.program})
