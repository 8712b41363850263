"""The examples and code samples of an OpenAPI description.

Each is written in one of the other forms, and is planned by that form's client. It has a form of
its own so that it is counted, and can be left out, apart from the examples on pages.
"""

from collections.abc import Callable

from truegreen.core.messages import Origin
from truegreen.docs.clients.base import Call, Client, Surroundings


class OpenApiClient(Client):
    """Hands each step on to the client of the form that it is written in."""

    form = "openapi"

    def __init__(self, client_of: Callable[[str], Client]) -> None:
        # Gives the client for a step's first word.
        self._client_of = client_of

    def plan(self, arguments: list[str], around: Surroundings) -> Call:
        return self._client_of(arguments[0]).plan(arguments, around)

    def origins(self, arguments: list[str]) -> list[Origin]:
        return self._client_of(arguments[0]).origins(arguments)

    def output_files(self, arguments: list[str]) -> list[str]:
        return self._client_of(arguments[0]).output_files(arguments)
