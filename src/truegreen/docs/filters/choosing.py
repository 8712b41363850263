"""A filter's arguments to the function that does its work."""

import re

from truegreen.core.wording import clipped
from truegreen.curl.errors import Unsupported
from truegreen.curl.files import Files
from truegreen.docs.filters.engine import Filter, Sandbox


def choose_filter(arguments: list[str], files: Files, sandbox: Sandbox) -> Filter:
    """Raises `CurlProblem` before anything is sent, if it cannot be replayed."""
    name, rest = (arguments or [""])[0].rpartition("/")[2], arguments[1:]
    is_json_tool = re.fullmatch(
        r"python[\d.]* -m ?json(\.tool)?( --[\w-]+| \d)*", " ".join([name, *rest])
    )
    if name == "jq" or is_json_tool or (name == "json_pp" and rest[:1] in ([], ["-json_opt"])):
        from truegreen.docs.filters.jq_command import jq_filter

        return jq_filter(rest if name == "jq" else [], files, sandbox)
    if name in ("grep", "egrep", "head", "tail"):
        from truegreen.docs.filters.lines import end_filter, grep_filter

        if name in ("head", "tail"):
            return end_filter(name, rest)
        return grep_filter(["-E", *rest] if name == "egrep" else rest, sandbox)
    fix = "pipe only into jq, json_pp, python -m json.tool, grep, head or tail"
    raise Unsupported(f"a pipe into `{clipped(name, 40)}` is not replayed", fix)
