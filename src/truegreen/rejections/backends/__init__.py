"""Ways to send a trigger to a subject or a reference."""

from typing import Literal, Protocol

from msgspec import Struct

from truegreen.core.findings import Detail
from truegreen.core.secrets import Masker
from truegreen.core.wording import clipped

_LONGEST_SHOWN = 2000
# Far enough past what is shown that no secret there is cut in two.
_LONGEST_MASKED = 100_000


class BackendAnswer(Struct, frozen=True):
    verdict: Literal["accepts", "rejects", "none"]
    # The error, the result, or why there is neither.
    text: str = ""
    # A traceback, or the end of a log.
    output: str = ""
    # The keys of the sites behind the error, in the order in which they ran. `None` if the backend
    # is not instrumented, so that only the text can tell.
    sites: tuple[str, ...] | None = None
    # Those of `sites` that wrapped an earlier site's error in one of their own.
    wrappers: tuple[str, ...] = ()
    # Sites whose error was caught, where nothing shows whether it led to the rejection.
    doubtful: tuple[str, ...] = ()
    # Sites that could not be instrumented, and so have to be recognised by the text.
    unwatched: tuple[str, ...] = ()
    # The blocks of code that ran, if coverage was asked for. See `block_id`.
    blocks: tuple[int, ...] = ()
    # Set if the input itself broke the backend: it raised or exited wrongly, died, or hung.
    failure: Literal["error", "death", "timeout"] | None = None
    # No later trigger will be answered either.
    is_lasting: bool = False

    @property
    def is_costly(self) -> bool:
        """Whether the input cost a timeout or a process."""
        return self.failure in ("death", "timeout")

    def details(self, side: str, masker: Masker) -> tuple[Detail, ...]:
        answer = self.text if self.text.strip() or self.verdict == "none" else "(empty)"
        titled = ((f"{side}'s answer", answer), (f"{side}'s output", self.output))
        return tuple(
            Detail(title, clipped(masker.mask(text.strip()[:_LONGEST_MASKED]), _LONGEST_SHOWN))
            for title, text in titled
            if text.strip()
        )


class Limits(Struct):
    """What one answer may cost. Backends read it for each trigger, so it may change in a run."""

    seconds: float
    # For each process that we start; 0 for no limit.
    memory_mb: int = 0

    def shell_prefix(self) -> str:
        """Applies the memory limit to the rest of a shell line."""
        # Unlike a limit on address space, this lets Go and the JVM reserve what they never use.
        return f"ulimit -d {self.memory_mb * 1024} 2>/dev/null; " if self.memory_mb else ""


class Backend(Protocol):
    """Starts when it is made, without waiting. A failure is an answer, never an exception."""

    def ask(self, trigger: str, endpoint: str | None) -> BackendAnswer: ...

    def close(self) -> None: ...
