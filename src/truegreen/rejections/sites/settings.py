"""The keys of a head that say what to scan."""

from truegreen.core.config import Section


class ScanSettings(Section, frozen=True):
    # Files, folders and globs, relative to the project root.
    sources: tuple[str, ...] = ()
    # Only these Python types and their subclasses.
    errors: tuple[str, ...] = ()
    # Only messages that start so.
    prefix: str = ""
    # Calls that build an error. They are sites whatever `errors` and `prefix` say.
    helpers: tuple[str, ...] = ()
