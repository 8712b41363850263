"""A URL that stands alone, with its response below it. It is sent as a GET."""

import re

from truegreen.core.patterns import lazy_pattern
from truegreen.docs.clients.raw_http import RawHttpClient, request_command
from truegreen.docs.model import Action, Step
from truegreen.docs.responses.parse import looks_like_json, read_shown, starts_with_head
from truegreen.markup.blocks import CodeBlock, Prose

_URL = r"(?:https?://|localhost:\d|\$\{?BASE\b)\S+"
# Bare, in angle brackets or backticks, or as a link whose text is the URL too.
_IN_PROSE = lazy_pattern(rf"<({_URL})>|`+({_URL}?)`+|\[`?({_URL}?)`?\]\(\S+\)|({_URL})")


class BareUrlClient(RawHttpClient):
    form = "url"

    def read_block(self, block: CodeBlock) -> list[Action]:
        if not re.match(rf"\s*{_URL}[ \t]*(?:\n|$)", block.text):
            return []
        lines = block.text.rstrip().split("\n")
        first, *others = [index for index, line in enumerate(lines) if line.strip()]
        step = self._get(lines[first].strip(), block.line + first)
        if others:
            rest = lines[others[0] :]
            if not (starts_with_head(rest) or looks_like_json("\n".join(rest))):
                return []
            step.expected.shown = read_shown(rest, block.line + others[0])[0]
        return [step]

    def read_prose(self, block: Prose) -> list[Step]:
        found = None if block.is_heading else _IN_PROSE.fullmatch(block.text.strip())
        return [self._get(found[found.lastindex or 0], block.line)] if found else []

    def _get(self, url: str, line: int) -> Step:
        return Step(line, url, self.form, command=request_command("GET", url), needs_response=True)
