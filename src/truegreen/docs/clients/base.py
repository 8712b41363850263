"""What the engine asks of a client: turn a step's arguments into a call, and run that call."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from truegreen.core.messages import Exchange, Headers, Origin, Request, Response
from truegreen.core.step_files import Files
from truegreen.docs.message_parts import parse_header_lines
from truegreen.docs.model import Action, Step
from truegreen.markup.blocks import CodeBlock, Prose
from truegreen.shell.programs import Program


class Network(Protocol):
    """A call's only way out. It maps the hosts that a page names to the run's targets."""

    def send(
        self,
        origin: Origin,
        request: Request,
        *,
        is_redirect: bool = False,
        time_limit: float | None = None,
    ) -> Response:
        """Send a request to the target that `origin` stands for, and return the answer.

        It raises if there is no answer or a redirect is refused. A client must not catch that.
        """

    def is_same_server(self, named: Origin, redirected_to: Origin) -> bool:
        """Whether a redirect leads back to the target that the page's host stands for."""


class Surroundings(Struct, gc=False):
    """The standard input, files and default headers that a command runs with."""

    stdin: bytes | None
    files: Files
    # The config's headers, to add unless the step sets them.
    headers: Sequence[str]
    # False if its output goes to a pipe, a file or a variable.
    prints_to_terminal: bool

    @property
    def header_pairs(self) -> Headers:
        return [(name, value) for name, value in parse_header_lines(self.headers) if value]


class ClientOutput(Struct, gc=False):
    """What a call sent and received, and what the real program would have printed."""

    # Every exchange, redirects included, and the last one for each URL.
    exchanges: list[Exchange]
    finals: list[Exchange]
    stdout: bytes = b""
    stderr: bytes = b""
    # Whether `stdout` starts with the response's status line and headers.
    prints_head: bool = False
    exit_code: int = 0
    # Why the program fails for the reader. An error status alone is no such reason.
    error: str | None = None
    # Where it put the bodies. The name of a download is only known from the URL or the answer.
    saved_as: Sequence[str] = ()


class Call(Protocol):
    """A step that is ready to be sent. It may be run again, for `retry`."""

    @property
    def requests(self) -> Sequence[tuple[Origin, Request]]:
        """Each URL's request, before redirects. Empty for a command such as `curl --version`."""

    def run(self, network: Network, files: Files) -> ClientOutput: ...


class Client(ABC):
    """One way to write a request. `arguments` are a step's expanded words, the program first."""

    form: str
    # Set for a form that is written as a shell command.
    program: Program | None = None

    def read_block(self, block: CodeBlock) -> list[Action]:
        """Read the actions of a block in this client's form. Empty for any other block."""
        return []

    def read_prose(self, block: Prose) -> list[Step]:
        """The steps in a paragraph."""
        return []

    @abstractmethod
    def plan(self, arguments: list[str], around: Surroundings) -> Call:
        """Build the call for a step, sending nothing. Raises `StepError` if it must not be sent."""

    @abstractmethod
    def origins(self, arguments: list[str]) -> list[Origin]:
        """Where a step is addressed, also when it cannot be planned. It never raises."""

    def output_files(self, arguments: list[str]) -> list[str]:
        """The files that the step would write, also when it cannot be planned."""
        return []

    def is_download(self, source: str) -> bool:
        """Whether the step only fetches a file or an installer, so is no example of the API."""
        return False
