"""The forms of example that are counted and never replayed: wget, and code in other languages."""

import re

from truegreen.docs.read.languages import MAY_BE_SHELL, PROGRAMMING
from truegreen.markup.blocks import CodeBlock
from truegreen.shell.programs import Program, Programs

_WGET = Programs({"wget": Program(("wget",))})
# The usual HTTP libraries, and a call on an SDK's client.
_SENDS_A_REQUEST = (
    r"\b(?:requests|httpx|axios|aiohttp|got|ky|reqwest|HTTParty|Faraday|RestClient)(?:\.|::)\w+\("
    r"|\b(?:fetch|axios|urlopen|curl_init|XMLHttpRequest)\(|\bhttps?\.(?:Get|Post|NewRequest|request)"
    r"|\bHttp(?:Client|Request)\b|\bNet::HTTP|\bInvoke-(?:RestMethod|WebRequest)"
    r"|[cC]lient\s*(?:\.|->)\w+(?:(?:\.|->)\w+){0,3}\("
)


def counted_forms(block: CodeBlock) -> list[str]:
    """The form of each such example in `block`."""
    if block.language in MAY_BE_SHELL:
        return [form for _, form in _WGET.calls_in(block.text)]
    is_code = block.language in PROGRAMMING and re.search(_SENDS_A_REQUEST, block.text)
    return ["code"] if is_code else []
