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
        """Whatever this raises has to pass through the call."""

    def is_same_server(self, named: Origin, redirected_to: Origin) -> bool:
        """Whether a redirect leads back to the target that the page's host stands for."""


class Surroundings(Struct, gc=False):
    """What a command has besides its arguments."""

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


class Call(Protocol):
    """A step that is ready to be sent. It may be run again, for `retry`."""

    @property
    def requests(self) -> Sequence[tuple[Origin, Request]]:
        """The first request for each URL. None for a command such as `curl --version`."""

    def run(self, network: Network, files: Files) -> ClientOutput: ...


class Client(ABC):
    """One way to write a request. `arguments` are a step's expanded words, the program first."""

    form: str
    # Set for a form that is written as a shell command.
    program: Program | None = None

    def read_block(self, block: CodeBlock) -> list[Action]:
        """The steps and assignments in a block of this form. Any other block is read as shell."""
        return []

    def read_prose(self, block: Prose) -> list[Step]:
        """The steps in a paragraph."""
        return []

    @abstractmethod
    def plan(self, arguments: list[str], around: Surroundings) -> Call:
        """Raises `StepError` for a step that must not be sent."""

    @abstractmethod
    def origins(self, arguments: list[str]) -> list[Origin]:
        """Where a step is addressed, also when it cannot be planned. It never raises."""

    def output_files(self, arguments: list[str]) -> list[str]:
        """The files that the step would write, also when it cannot be planned."""
        return []

    def is_download(self, source: str) -> bool:
        """Whether the step only fetches a file or an installer, so is no example of the API."""
        return False
