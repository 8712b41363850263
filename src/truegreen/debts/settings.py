"""The `[debts]` section."""

from typing import Annotated

from msgspec import Meta

from truegreen.core.config import Section


class DebtSettings(Section, frozen=True):
    board: str | None = None
    github: Annotated[str, Meta(pattern=r"^[\w-]+/[\w.-]*\w[\w.-]*$")] | None = None
    max_age_days: Annotated[int, Meta(ge=0)] = 90

    def __post_init__(self) -> None:
        if self.board and self.github:
            raise ValueError("set `board` or `github`, not both")
