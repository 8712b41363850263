"""Storage for a page's variables or files, with a limit on their total size."""

from typing import Generic, TypeVar

from truegreen.core.step_errors import StepError, Unsupported

MAX_HELD = 128 * 2**20

T = TypeVar("T", str, bytes)


class NamedValues(Generic[T]):
    """Values by name. A name may hold an error in place of a value, which `get` then raises."""

    def __init__(self) -> None:
        self._values: dict[str, T | StepError] = {}
        self._size = 0

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def get(self, name: str) -> T | None:
        value = self._values.get(name)
        if isinstance(value, StepError):
            raise value.with_traceback(None)
        return value

    def set(self, name: str, value: T | StepError) -> None:
        self.remove(name)
        if isinstance(value, StepError):
            value = value.with_traceback(None)
        elif self._size + len(value) > MAX_HELD:
            value = Unsupported(
                f"with `{name}` the page holds over the limit of {MAX_HELD >> 20} MiB"
            )
        else:
            self._size += len(value)
        self._values[name] = value

    def remove(self, name: str) -> None:
        value = self._values.pop(name, None)
        self._size -= len(value) if isinstance(value, str | bytes) else 0

    def items(self) -> list[tuple[str, T]]:
        """The names that have a value."""
        return [
            (name, value)
            for name, value in self._values.items()
            if not isinstance(value, StepError)
        ]

    def update(self, other: "NamedValues[T]") -> None:
        for name, value in other._values.items():
            self.set(name, value)
