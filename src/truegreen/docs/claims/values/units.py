"""Numbers as pages write them, with their units: `10,000`, `30k`, `1h30m`, `10 MiB`."""

import math
import re
from contextlib import suppress

NUMBER = (
    r"[-+−]?(?:0[xob][\da-fA-F_]+|(?:\d{1,3}(?:,\d{3})+|\d[\d_]*)(?:\.\d+)?(?:e[-+]?\d+)?|\.\d+)"
)
NUMBER_WORDS = re.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty",
)
# Beyond this, a number no longer fits a float.
_LONGEST_NUMBER = 200

# A unit's sizes. `KB` has two, since it is used for both 1,000 and 1,024 bytes.
_Sizes = tuple[float, ...]


def _by_name(units: dict[str, _Sizes]) -> dict[str, _Sizes]:
    return {name: sizes for names, sizes in units.items() for name in names.split()}


_SECONDS = _by_name(
    {
        "ns nanos nanosecond nanoseconds": (1e-9,),
        "us µs usec micros microsecond microseconds": (1e-6,),
        "ms msec msecs millis millisecond milliseconds": (0.001,),
        "s sec secs second seconds": (1,),
        "m min mins minute minutes": (60,),
        "h hr hrs hour hours": (3600,),
        "d day days": (86400,),
        "w week weeks": (604800,),
    }
)
_BYTES = _by_name({"b byte bytes": (1,)})
for _power, _prefix in enumerate(("kilo", "mega", "giga", "tera"), 1):
    _BYTES[f"{_prefix[0]}ib"] = (1024**_power,)
    _names = f"{_prefix[0]}b {_prefix}byte {_prefix}bytes"
    _BYTES |= _by_name({_names: (1000**_power, 1024**_power)})
_MULTIPLES = _by_name(
    {
        "hundred": (100,),
        "thousand": (1e3,),
        "million": (1e6,),
        "billion": (1e9,),
        "k K": (1e3, 2**10),
        "M": (1e6, 2**20),
        "G": (1e9, 2**30),
        "% percent": (1, 0.01),
        "x px": (1,),
    }
)
# In a name, these are more often something else: `POOL_MIN` is a minimum.
_AMBIGUOUS = ("m", "min", "h", "d", "w", "b")


def is_unit(word: str) -> bool:
    return word.lower() in _SECONDS or word.lower() in _BYTES or word in _MULTIPLES


def is_same_amount(written: str, real: float, name: str) -> bool:
    """Whether `written` is the plain number `real`, which is held in a variable called `name`.

    If the name states a unit, as `TIMEOUT_MS` does, the written amount is converted to it. If not,
    the number may be in the unit that the page uses, or in seconds, milliseconds or bytes.
    """
    if real == _number(written):
        return True
    parts = re.fullmatch(r"(.*\d|\w+(?= )) ?(\D+)", written)
    amount, unit = (_number(parts[1]), parts[2]) if parts else (None, "")
    if amount is not None and unit in _MULTIPLES:
        return _is_close(real, [amount * size for size in _MULTIPLES[unit]])
    if amount is not None and unit.lower() in _BYTES:
        units, usual = _BYTES, [1.0]
        totals = [amount * size for size in _BYTES[unit.lower()]]
    elif parts and (total := seconds(written)) is not None:
        units, usual, totals = _SECONDS, [1, 0.001], [total]
    else:
        return False
    stated = _unit_in_name(name, units)
    if not stated and real == amount:
        return True
    return _is_close(real, [total / size for total in totals for size in stated or usual])


def seconds(text: str) -> float | None:
    """The length of a duration such as `1h30m` or `90 minutes`. A bare number is in seconds."""
    total = 0.0
    part = r"([\d.,]++|[a-z]++(?= )) ?([a-zµ]++) ?"
    if not re.fullmatch(f"(?:{part})+", text.lower()):
        return _number(text)
    for amount, unit in re.findall(part, text.lower()):
        if (number := _number(amount)) is None or unit not in _SECONDS:
            return None
        total += number * _SECONDS[unit][0]
    return total


def _unit_in_name(name: str, units: dict[str, _Sizes]) -> _Sizes:
    """The unit in `TIMEOUT_MS` or `maxBytes`. What follows `PER` is not the value's unit."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z](?!$))|(?<=[a-z]{2})(?=[A-Z])|[\W_]+", " ", name).lower()
    words = spaced.partition(" per ")[0].split()
    stated = [units[word] for word in words if word in units and word not in _AMBIGUOUS]
    return stated[-1] if stated else ()


def _is_close(real: float, candidates: list[float]) -> bool:
    return abs(real) < 1e300 and any(math.isclose(real, x, rel_tol=1e-12) for x in candidates)


def _number(text: str) -> float | None:
    if text.lower() in NUMBER_WORDS:
        return NUMBER_WORDS.index(text.lower())
    if (len(text) <= _LONGEST_NUMBER and re.fullmatch(NUMBER, text)) or text.lower() == "inf":
        digits = text.replace(",", "").replace("−", "-")
        # As in a file mode, a leading zero means octal.
        with suppress(ValueError):
            return int(digits, 8) if re.fullmatch(r"0\d{3}", digits) else int(digits, 0)
        with suppress(ValueError):
            return float(digits)
    return None
