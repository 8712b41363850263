"""Durations as users write them: `500ms`, `30s`, `10m`, `1h30m`."""

import re

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_PART = r"(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h) ?"
_LONGEST = 7 * 24 * 3600


class Duration(float):
    """A positive number of seconds."""

    @classmethod
    def parse(cls, written: object) -> "Duration":
        text = str(written).strip().lower()
        if not re.fullmatch(f"(?:{_PART})+", text):
            raise ValueError(f"{written!r} is not a duration such as 500ms, 30s, 10m or 1h30m")
        seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_PART, text))
        if not 0 < seconds <= _LONGEST:
            raise ValueError(f"the duration {written!r} must be above zero and at most 168h")
        return cls(seconds)

    def __str__(self) -> str:
        return f"{self:g}s"
