"""A step to the requests that it will send, and the targets that will get them."""

import re
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase

from msgspec import Struct

from truegreen.core.messages import Request, to_bytes, to_text
from truegreen.curl.errors import CurlProblem, Unsupported
from truegreen.curl.invocation import Invocation, plan, urls_in
from truegreen.curl.urls import Origin, origin_of
from truegreen.docs.filters.engine import Filter
from truegreen.docs.recipes.model import Step
from truegreen.docs.replay.hosts import Hosts
from truegreen.docs.replay.problems import Denied, Foreign, is_download
from truegreen.docs.replay.stage import Stage, Streams
from truegreen.docs.settings import DocsSettings
from truegreen.shell.syntax import Word

_URL = r"""\bhttps?://[^\s'"`|)]+"""


class Prepared(Struct, gc=False):
    invocation: Invocation
    # The service that each origin stands for.
    services: dict[Origin, str]
    streams: Streams
    filters: list[tuple[Filter, Streams]]
    # The captured values that went into it.
    live: frozenset[str]
    # Its arguments and its input, in which a pasted id would stand.
    text: str


class Preparer:
    def __init__(self, settings: DocsSettings, hosts: Hosts) -> None:
        self._hosts = hosts
        self._deny = settings.deny
        self._headers = settings.header_lines

    def prepare(
        self, step: Step, is_marked: bool, stage: Stage, usual_port: Callable[[], int | None]
    ) -> Prepared:
        """Raises `CurlProblem`. It changes nothing, so it may be done ahead of time."""
        try:
            prepared = self._planned(step, stage)
            for transfer in prepared.invocation.transfers:
                prepared.services[transfer.origin] = self._hosts.service(
                    transfer.origin, is_marked, usual_port
                )
        except CurlProblem as problem:
            # Nothing else that is wrong with a command for another host is this run's concern.
            if not is_marked:
                self._refuse_foreign(step, stage, problem)
            raise
        if self._deny:
            for transfer in prepared.invocation.transfers:
                self.refuse_denied(transfer.request)
        return prepared

    def refuse_denied(self, request: Request) -> None:
        from posixpath import normpath
        from urllib.parse import unquote

        # `--request-target` may give a whole URL.
        target = re.sub(r"^\w+://[^/?]*", "", request.target)
        path = target.partition("?")[0]
        forms = {target, path, normpath("/" + unquote(path).lstrip("/"))}
        for rule in self._deny:
            method, _, pattern = " ".join(rule.split()).rpartition(" ")
            is_method = fnmatchcase(request.method.upper(), method.upper() or "*")
            if is_method and any(fnmatchcase(form, pattern) for form in forms):
                raise Denied(f'not sent: `deny` has "{rule}"')

    def _planned(self, step: Step, stage: Stage) -> Prepared:
        if step.problem or step.curl is None:
            raise step.problem or Unsupported("this is not a curl command")
        expander = stage.expander()
        filters = stage.filters(step.filters, expander) if step.filters else []
        piped = stage.feed(step.feeders, expander) if step.feeders else None
        arguments = expander.arguments(step.curl.words)
        streams = stage.streams(step.curl, expander, piped)
        live, stdin = stage.variables.take_live(), streams.stdin
        if stage.memory.moves:
            arguments = [stage.memory.carried(each, live) for each in arguments]
            stdin = stdin and to_bytes(stage.memory.carried(to_text(stdin), live))
        invocation = plan(arguments, stage.files, stdin, self._headers)
        text = " ".join([*arguments, to_text(stdin)] if stdin else arguments)
        return Prepared(invocation, {}, streams, filters, live, text)

    def _refuse_foreign(self, step: Step, stage: Stage, problem: CurlProblem) -> None:
        for origin in origins_of(step, stage):
            try:
                self._hosts.refuse_foreign(origin, is_download(step.source))
            except Foreign as foreign:
                raise foreign from problem


def origins_of(step: Step, stage: Stage) -> list[Origin]:
    """Where a step is addressed, as far as that can be told whatever is wrong with it."""
    if step.curl is None:
        call = step.source[step.source.find("curl") :]
        urls = re.findall(_URL, call)[:1]
    else:
        urls = urls_in([leniently(word, stage) for word in step.curl.words])
        # A stray word is no host, though curl would take it for one.
        urls = [url for url in urls if "://" in url] or [
            url for url in urls if re.match(r"[\w-]+[.:][\w.:-]+(?:/|$)", url)
        ][:1]
    return [origin for url in urls if (origin := origin_of(url))]


def leniently(word: Word, stage: Stage) -> str:
    expander = stage.expander()
    texts = []
    for part in [word] if isinstance(word, str) else word:
        texts.append(stage.placeholders.fill(part) if isinstance(part, str) else "$")
        with suppress(CurlProblem):
            texts[-1] = expander.text([part])
    return "".join(texts)
