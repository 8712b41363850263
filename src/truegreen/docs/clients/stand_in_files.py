"""Files for planning a call that is only looked at, and never sent."""

from contextlib import suppress

from truegreen.core.step_errors import StepError
from truegreen.docs.session.files import PageFiles


class StandInFiles:
    """Reads from `real` where it can, and gives `stand_in` as the content of any other file."""

    def __init__(self, stand_in: bytes, real: PageFiles | None = None) -> None:
        self._stand_in = stand_in
        self._real = real

    def read(self, name: str) -> bytes:
        with suppress(StepError):
            if self._real:
                return self._real.read(name)
        return self._stand_in

    def write(self, name: str, data: bytes) -> None:
        """Planning a call writes nothing."""
