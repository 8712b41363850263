"""A project's docs, and a loopback server whose answers a test scripts."""

import json
import textwrap

from tests.support.recorder import Recorder
from truegreen.api import check_docs, list_docs, load_config
from truegreen.core.messages import Response


def reply(status=200, body=None, **headers):
    """A body other than bytes is sent as JSON."""
    named = [(name.replace("_", "-"), value) for name, value in headers.items()]
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
        named += [] if "Content_Type" in headers else [("Content-Type", "application/json")]
    return Response(status, [*named, ("Content-Length", str(len(body or b"")))], body or b"", "X")


def block(commands, shown=None, options="", language="json"):
    """A marked block, and after it any shown response."""
    text = f"<!-- doccheck {options} -->\n```sh\n{textwrap.dedent(commands).strip()}\n```\n\n"
    return text + (f"```{language}\n{textwrap.dedent(shown).strip()}\n```\n\n" if shown else "")


def codes(report, *outcomes):
    wanted = outcomes or ("fail", "unmeasured")
    return [finding.code for finding in report.findings if finding.outcome in wanted]


class Api(Recorder):
    """`answers` has, for `METHOD /path`, a reply, a list of replies in turn, or a function."""

    def __init__(self):
        super().__init__()
        self.answers = {"GET /ok": reply(200, {"ok": True})}

    def answer(self, request):
        answer = self.answers.get(f"{request.method} {request.target.partition('?')[0]}")
        if isinstance(answer, list):
            return answer.pop(0) if len(answer) > 1 else answer[0]
        return answer(request) if callable(answer) else answer or reply(404, {"error": "none"})

    def sent(self):
        return [each for each in self.take() if "truegreen-control" not in each.target]

    def targets(self):
        return [f"{each.method} {each.target}" for each in self.sent()]


class Site:
    def __init__(self, project, api):
        self.project = project
        self.api = api

    def check(self, page=None, **overrides):
        return check_docs(self._config(page), **{"url": self.api.url} | overrides)

    def list(self, page=None, **overrides):
        return list_docs(self._config(page), **overrides)

    def _config(self, page):
        if page is not None:
            self.project.write("page.md", page)
        (self.project.root / "truegreen.toml").touch()
        return load_config(self.project.root)
