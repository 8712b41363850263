"""What a scan finds."""

from typing import Protocol

from msgspec import Struct

from truegreen.core.findings import Finding

UNKNOWN_MESSAGE = "(text not known)"


class SiteCaller(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One call of a site's function, or one use of it as a value."""

    # As `path:function`.
    function: str
    guard: tuple[str, ...] = ()
    as_value: bool = False
    names: dict[str, str] = {}


class SiteEvidence(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How a site is reached. It holds no line numbers, and is stored in the catalogue as it is."""

    # The conditions that lead to the site, outermost first.
    guard: tuple[str, ...]
    callers: tuple[SiteCaller, ...]
    # The functions that an entry's rationale names. A scan leaves this empty.
    cited: tuple[str, ...] = ()
    # Where each local or function in `guard` comes from, which tells a rename from a change.
    names: dict[str, str] = {}


class Site(Struct, frozen=True):
    """A place that builds an error."""

    # `path:function#hash8`, with `-2`, `-3` for repeats.
    key: str
    path: str
    # `name`, `Type.method`, `outer.inner`, a top-level variable, or `<module>`.
    function: str
    # The lines of the `raise` statement, or else of the call that builds the error.
    line: int
    end_line: int
    # "python" or "go".
    language: str
    # "raise", "built" (and returned, kept or passed on), or "helper".
    kind: str
    # The error's type, or the function that builds it: `ValueError`, `fmt.Errorf`.
    error: str
    # The template or format string. With none, the error's type, or else `UNKNOWN_MESSAGE`.
    message: str
    # The literal pieces that the error's text holds, in order. Empty if none is known.
    fragments: tuple[str, ...]
    evidence: SiteEvidence


class NoSite(Struct, frozen=True):
    """A `raise`, or a call that builds an error, which is not a site."""

    path: str
    line: int
    reason: str
    # The error's type, if `errors` is what filters it out.
    error: str = ""


class FunctionIndex(Protocol):
    """The functions in the scanned sources."""

    def exists(self, function: str) -> bool:
        """Whether there is a `path:function`."""

    def uses(self, name: str) -> list[bool]:
        """For each function called `name` or `Type.name`, whether another one uses it."""

    def is_used_outside(self, name: str) -> bool:
        """Whether a file of the project that was not scanned uses such a function."""

    def calls_with_a_message(self, path: str, function: str) -> int:
        """How many calls of the function pass a sentence, or a constant that may be one."""


class Scan(Struct, frozen=True):
    # By path, then in source order.
    sites: list[Site]
    left_out: list[NoSite]
    # Every source file that was selected, also those that could not be parsed.
    files: list[str]
    # One `unmeasured` finding for each source that is missing, or cannot be read or parsed.
    findings: list[Finding]
    functions: FunctionIndex
