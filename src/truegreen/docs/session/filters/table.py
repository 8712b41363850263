"""The programs that a request may be piped into."""

import re

from truegreen.core.step_errors import Unsupported
from truegreen.core.step_files import Files
from truegreen.core.wording import clipped
from truegreen.docs.session.filters.grep_head_tail import end_filter, grep_filter
from truegreen.docs.session.filters.jq_command import jq_filter
from truegreen.docs.session.filters.sandbox import Filter, Sandbox


def choose_filter(
    arguments: list[str], files: Files, sandbox: Sandbox, is_tested: bool = False
) -> Filter:
    """Build the filter for a command in a pipeline. Raises `StepError` if it is not replayed.

    That happens before anything is sent. `is_tested` is whether `&&` or `||` handles its exit
    status.
    """
    name, rest = (arguments or [""])[0].rpartition("/")[2], arguments[1:]
    is_json_tool = re.fullmatch(
        r"python[\d.]* -m ?json(\.tool)?( --[\w-]+| \d)*", " ".join([name, *rest])
    )
    if name == "jq" or is_json_tool or (name == "json_pp" and rest[:1] in ([], ["-json_opt"])):
        return jq_filter(rest if name == "jq" else [], files, sandbox)
    if name in ("grep", "egrep", "head", "tail"):
        if name in ("head", "tail"):
            return end_filter(name, rest)
        return grep_filter(["-E", *rest] if name == "egrep" else rest, sandbox, is_tested)
    fix = "pipe only into jq, json_pp, python -m json.tool, grep, head or tail"
    raise Unsupported(f"a pipe into `{clipped(name, 40)}` is not replayed", fix)
