"""Reading users' files within a limit, and replacing them atomically."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from truegreen.core.findings import Refusal

MAX_FILE_BYTES = 32 * 2**20


def relative(path: Path, root: Path) -> str:
    """How reports name a file."""
    return os.path.relpath(path, root).replace(os.sep, "/")


def read_bytes(path: Path | str, shown_as: str) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Refusal("unreadable-file", "this is not a regular file", path=shown_as)
        if status.st_size > MAX_FILE_BYTES:
            message = f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"
            raise Refusal("limit-exceeded", message, path=shown_as)
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise Refusal("unreadable-file", f"cannot read: {error.strerror}", path=shown_as) from None


def decode(data: bytes, shown_as: str) -> str:
    """UTF-8 text without its BOM. Line endings stay as they are."""
    try:
        text = data.decode().removeprefix("\ufeff")
        # UTF-16 without a BOM decodes as UTF-8, to text in which nothing would be found.
        bad_at = data.find(b"\0")
    except UnicodeDecodeError as error:
        bad_at = error.start
    if bad_at < 0:
        return text
    line = data.count(b"\n", 0, bad_at) + 1
    message = "the file is not UTF-8 text"
    raise Refusal("unreadable-file", message, path=shown_as, line=line, fix="save it as UTF-8")


def read_text(path: Path, shown_as: str) -> str:
    return decode(read_bytes(path, shown_as), shown_as)


def write_atomic(path: Path, data: bytes | bytearray, *, durable: bool = True) -> None:
    """Replace a file whole or not at all, keeping its mode and any link to it.

    Unless the write is `durable`, a power cut may leave the file damaged.
    """
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{path.name[:80]}.{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        raise Refusal("unwritable-file", f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
