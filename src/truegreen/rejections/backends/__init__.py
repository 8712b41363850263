"""Ways to put a trigger to a subject or a reference."""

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
    # The keys of the sites that built the error. `None` where only the text can tell.
    sites: tuple[str, ...] | None = None
    # Sites that could not be watched, for which the text has to do even so.
    unwatched: tuple[str, ...] = ()
    # No later trigger will be answered either.
    is_lasting: bool = False

    def details(self, side: str, masker: Masker) -> tuple[Detail, ...]:
        answer = self.text if self.text.strip() or self.verdict == "none" else "(empty)"
        titled = ((f"{side}'s answer", answer), (f"{side}'s output", self.output))
        return tuple(
            Detail(title, clipped(masker.mask(text.strip()[:_LONGEST_MASKED]), _LONGEST_SHOWN))
            for title, text in titled
            if text.strip()
        )


class Backend(Protocol):
    """Starts when it is made, without waiting. A failure is an answer, never an exception."""

    def ask(self, trigger: str, endpoint: str | None) -> BackendAnswer: ...

    def close(self) -> None: ...
