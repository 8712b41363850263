"""The `jq` command."""

import json
import re
from typing import Any

from truegreen.core.messages import to_bytes, to_text
from truegreen.core.step_errors import Broken, Unsupported
from truegreen.core.step_files import Files
from truegreen.docs.responses.live_json import values_in
from truegreen.docs.session.filters.sandbox import Filter, FilterFailed, Sandbox

_SHORT = {
    "--raw-output": "r",
    "--join-output": "j",
    "--compact-output": "c",
    "--exit-status": "e",
    "--slurp": "s",
    "--sort-keys": "S",
    "--ascii-output": "a",
    "--monochrome-output": "M",
    "--color-output": "C",
    "--unbuffered": "M",
    "--tab": "M",
}
_PLAIN_PATH = r"\.|(?:\.[A-Za-z_]\w*|\.?\[\d{1,9}\])+"
_OUTSIDE = (
    r"(?<![\w.$])(?:import|include|env|inputs?|input_filename|modulemeta|get_search_list)\b(?! ?:)"
    r"|\$ENV\b"
)


def jq_filter(arguments: list[str], files: Files, sandbox: Sandbox) -> Filter:
    flags, program, names = _read(arguments)
    given = b"".join(files.read(name) for name in names) if names else None
    is_plain = program.startswith(".") and re.fullmatch(_PLAIN_PATH, program) and "s" not in flags
    if not is_plain:
        check_program(program, sandbox)

    def run(data: bytes) -> bytes:
        text = to_text(data if given is None else given).removeprefix("\ufeff")
        values = values_in(text)
        if values is None:
            raise FilterFailed("its input is not JSON")
        results = _follow(program, values) if is_plain else None
        if results is None:
            results = evaluate(program, text, sandbox, "s" in flags)
        if "e" in flags and not (results and is_truthy(results[-1])):
            raise FilterFailed("`jq -e` finds null or false")
        return to_bytes("".join(_printed(result, flags) for result in results))

    return run


def check_program(program: str, sandbox: Sandbox) -> None:
    """Raise `StepError` if a jq program does not compile, or reads from outside the page."""
    # Strings are not searched, except those with `\(...)`, which holds code.
    if found := re.search(_OUTSIDE, re.sub(r'"(?>[^"\\]|\\[^(])*+"', '""', program)):
        raise Unsupported(f"jq's `{found[0]}` reads from outside the page, so it is not replayed")
    try:
        sandbox.call("check_jq", program)
    except FilterFailed as error:
        raise Broken(f"jq refuses its program: {error}") from None


def evaluate(program: str, text: str, sandbox: Sandbox, slurp: bool = False) -> list[Any]:
    text = to_bytes(text).decode(errors="replace")
    try:
        return [json.loads(each) for each in sandbox.call("run_jq", program, text, slurp)]
    except (ValueError, RecursionError):
        raise FilterFailed("its result is too large to read") from None


def is_truthy(value: Any) -> bool:
    """In jq only `null` and `false` are false. Zero and empty values are true."""
    return value is not None and value is not False


def _read(arguments: list[str]) -> tuple[str, str, list[str]]:
    """Parse jq's arguments into its flags as letters, its program with `--arg` bound, and files."""
    flags, bindings, operands = "", "", []
    pending = arguments[::-1]
    while pending:
        argument = pending.pop()
        if argument in ("--arg", "--argjson") and len(pending) > 1 and pending[-1].isidentifier():
            name, value = pending.pop(), json.dumps(pending.pop())
            bindings += f"({value}{' | fromjson' * (argument != '--arg')}) as ${name} | "
        elif argument == "--indent" and pending:
            pending.pop()
        elif argument in _SHORT or re.fullmatch("-[rjcesSaMC]+", argument):
            flags += _SHORT.get(argument, argument[1:])
        elif re.match("--?[A-Za-z]", argument):
            raise Unsupported(f"`jq {argument}` is not replayed")
        else:
            operands.append(argument)
    return flags, bindings + ((operands or [""])[0].strip() or "."), operands[1:]


def _follow(path: str, values: list[Any]) -> list[Any] | None:
    """Evaluate a path such as `.items[0].id` without a process. `None` if jq has to decide."""
    steps = [int(n) if n else key for key, n in re.findall(r"\.(\w+)|\[(\d+)\]", path)]
    for step in steps:
        if not all(isinstance(value, dict if isinstance(step, str) else list) for value in values):
            return None
        try:
            values = [value[step] for value in values]
        except LookupError:
            return None
    return values


def _printed(value: Any, flags: str) -> str:
    end = "" if "j" in flags else "\n"
    if not (isinstance(value, str) and ("r" in flags or "j" in flags) and "a" not in flags):
        layout: dict[str, Any] = {"separators": (",", ":")} if "c" in flags else {"indent": 2}
        value = json.dumps(value, ensure_ascii="a" in flags, sort_keys="S" in flags, **layout)
    # JSON can spell half a surrogate pair, which no byte string can.
    return re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", value) + end
