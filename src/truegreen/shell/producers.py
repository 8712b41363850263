"""The commands whose output may be piped into curl or written to a file."""

import re

from truegreen.core.messages import to_bytes
from truegreen.core.step_errors import Broken, Unsupported, quoted
from truegreen.core.step_files import Files, Inputs
from truegreen.shell.escapes import echoed, formatted
from truegreen.shell.expansion import MAX_EXPANDED

PRODUCERS = ("echo", "printf", "cat")


def produce(arguments: list[str], stdin: bytes | None, files: Files) -> bytes:
    """What bash's `echo` or `printf`, or `cat`, prints."""
    name, *rest = arguments
    if name == "echo":
        return _echo(rest)
    if name == "printf":
        return _printf(rest)
    if option := next((each for each in rest if each[:1] == "-" and each != "-"), None):
        raise Unsupported(f"`cat {option}` is not replayed")
    inputs = Inputs(files, stdin)
    return b"".join(inputs.read(each) for each in rest or ["-"])


def _echo(arguments: list[str]) -> bytes:
    options = ""
    while arguments and re.fullmatch("-[neE]+", arguments[0]):
        options += arguments.pop(0)
    encode = echoed if options.rfind("e") > options.rfind("E") else to_bytes
    return b" ".join(map(encode, arguments)) + (b"" if "n" in options else b"\n")


def _printf(arguments: list[str]) -> bytes:
    if arguments[:1] == ["--"]:
        arguments = arguments[1:]
    elif arguments and arguments[0].startswith("-") and arguments[0] != "-":
        raise Unsupported(f"`printf` takes {quoted(arguments[0])} for an option")
    if not arguments:
        raise Broken("`printf` needs a format")
    pieces = re.split(r"(%[^a-zA-Z%]*[a-zA-Z%]?)", arguments[0])
    values = arguments[:0:-1]
    output = bytearray()
    # The format is used again for as long as it takes values and some are left.
    while True:
        left = len(values)
        for index, piece in enumerate(pieces):
            output += _converted(piece, values) if index % 2 else formatted(piece)
        if len(output) > MAX_EXPANDED:
            raise Unsupported(f"`printf` prints more than the limit of {MAX_EXPANDED >> 20} MiB")
        if len(values) in (0, left):
            return bytes(output)


def _converted(conversion: str, values: list[str]) -> bytes:
    if conversion == "%%":
        return b"%"
    value = values.pop() if values else ""
    if conversion == "%s":
        return to_bytes(value)
    if conversion == "%b" and not re.search(r"\\[1-7]", value):
        return echoed(value)
    if conversion in ("%d", "%i") and re.fullmatch("0?|-?[1-9][0-9]{0,17}", value):
        return to_bytes(value or "0")
    raise Unsupported(f"`printf {conversion}` is not replayed for this value")
