"""Judging each disagreement between an example and the description.

Descriptions are often wrong too. So a finding names both places, and is red only if the server's
answer shows which of the two is wrong.
"""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.findings import Finding, Outcome, Tally
from truegreen.core.messages import Request
from truegreen.docs.claims.routes.check import is_ignored
from truegreen.docs.claims.routes.described import described_routes
from truegreen.docs.claims.routes.table import ANY_SEGMENT, RouteTable, similar_paths
from truegreen.docs.claims.schemas.request import request_violations
from truegreen.docs.claims.schemas.response import (
    live_violations,
    shown_violations,
    status_violations,
)
from truegreen.docs.message_parts import without_query
from truegreen.docs.model import StepResult
from truegreen.docs.openapi.description import Description, Operation
from truegreen.docs.openapi.schemas import Violation
from truegreen.docs.run.prepare import UNKNOWN
from truegreen.docs.run.targets import MAIN
from truegreen.docs.run.unsent import Foreign
from truegreen.docs.settings import DocsSettings

# An example that has more is probably for another operation, and a longer list would not help.
_MOST_PER_STEP = 5
# The statuses with which a server rejects each kind of mistake in a request.
_REJECTIONS = {"path": (404, 405), "method": (404, 405, 501)}
_BAD_REQUEST = (400, 422)
_FIX_EITHER = "correct whichever is wrong; a run against the server shows which"
_FIX_PAGE = "correct the example"
_FIX_DESCRIPTION = "correct the description, or the server"


class _Verdict(Struct, frozen=True):
    outcome: Outcome
    # What the server's answer shows. Empty without an answer.
    evidence: str
    fix: str


def check_schemas(
    description: Description, settings: DocsSettings, steps: Sequence[StepResult], prefix: str
) -> Tally:
    """Check each step that is for the main target. `prefix` is the path of that target's URL."""
    checker = _Checker(description, prefix)
    tally = Tally(counts={"schemas": 0})
    for step in steps:
        request = step.planned
        if request is None or not _is_for_described_api(step, request, description, settings):
            continue
        findings = list(checker.check(step, request))[:_MOST_PER_STEP]
        tally.counts["schemas"] += 1
        tally.held += not findings
        tally.findings += findings
    tally.findings = list(dict.fromkeys(tally.findings))
    return tally


def _is_for_described_api(
    step: StepResult, request: Request, description: Description, settings: DocsSettings
) -> bool:
    path = without_query(request.target)
    if step.service != MAIN or step.state == "skipped":
        return False
    if isinstance(step.problem, Foreign):
        # Though it is not sent, it may be for the API's public host, or for a placeholder.
        hosts = [each.host for each in step.origins if "." in each.host]
        if not description.hosts.issuperset(hosts):
            return False
    # A URL that a capture supplies is not known in a dry run.
    is_known = path.startswith("/") and path != f"/{UNKNOWN}"
    is_ours = path != settings.openapi and not is_ignored(f"{request.method} {path}", settings)
    return is_known and is_ours


class _Checker:
    def __init__(self, description: Description, prefix: str) -> None:
        self._description = description
        self._operations = {str(each): each for each in description.operations}
        routes = described_routes(description, prefix).routes
        # A value of the wrong type still finds its operation, to be reported as what it is.
        self._table, self._with_slashes = (
            RouteTable(
                (replace(x, patterns=(any_value,) * len(x.patterns)) for x in routes), [prefix]
            )
            for any_value in (ANY_SEGMENT, ".+")
        )

    def check(self, step: StepResult, request: Request) -> Iterator[Finding]:
        path = unquote(without_query(request.target).replace("%2F", "_").replace("%2f", "_"))
        status = step.observed_status
        routes = self._table.at(path, request.method)
        if not routes and status and status < 400:
            # OpenAPI cannot say that a parameter takes slashes, but the server just has.
            routes = self._with_slashes.at(path, request.method)
        # Such a step breaks the rules on purpose, to show the error.
        shows_error = (step.expected.printed_status or 0) >= 400
        shows_error = shows_error or (step.state == "pass" and (status or 0) >= 400)
        if not routes:
            if not shows_error and request.method != "OPTIONS":
                violation = self._no_operation(request.method, path)
                yield _finding(step, violation, _request_verdict(violation, status))
        elif operation := self._operations.get(str(routes[0])):
            yield from _check_operation(operation, step, request, shows_error)
        elif problem := self._description.path_items[routes[0].path].problem:
            yield problem

    def _no_operation(self, method: str, path: str) -> Violation:
        paths = self._description.root["paths"]
        routes = [route for route in self._table.at(path) if route.role == "own"]
        if routes:
            template = routes[0].path
            methods = " or ".join(route.method for route in routes if route.path == template)
            message = (
                f"the method is {method}, where the description has {methods} for `{template}`"
            )
            return Violation(message, paths[template], "method")
        shown = path.replace(UNKNOWN, "…")
        similar = get_close_matches(
            shown, similar_paths(shown, self._description.path_items), 1, 0.7
        )
        hint = f" (it has `{similar[0]}`)" if similar else ""
        return Violation(f"the description has no path `{shown}`{hint}", paths, "path")


def _check_operation(
    operation: Operation, step: StepResult, request: Request, shows_error: bool
) -> Iterator[Finding]:
    claimed = step.expected.printed_status
    shown = None if step.is_filtered else step.expected.shown
    in_body: list[Violation] = []
    if shown and shown.values and len(shown.values) == 1 and not shown.problem:
        in_body, is_error = shown_violations(operation, shown.values[0], claimed)
        shows_error = shows_error or is_error
    for violation in () if shows_error else request_violations(operation, request):
        yield _finding(step, violation, _request_verdict(violation, step.observed_status))
    # After a redirect, the answer is that of another operation.
    if step.is_redirected:
        return
    if in_live := live_violations(operation, step.answer) if step.answer else []:
        verdict = _Verdict("fail", "the server contradicts the description", _FIX_DESCRIPTION)
        yield from (_finding(step, x, verdict, "in the server's response, ") for x in in_live)
        return
    yield from _shown_findings(step, status_violations(operation, claimed) if claimed else [])
    if shown:
        yield from _shown_findings(
            replace(step, path=shown.path or step.path, line=shown.line), in_body
        )


def _request_verdict(violation: Violation, status: int | None) -> _Verdict:
    if status is not None and status < 300:
        answered = f"the server answered {status}"
        if violation.kind == "unknown":
            fix = "if the server ignores it, correct the example; if not, add it to the description"
            return _Verdict("fail", f"{answered}, so it accepted what the description lacks", fix)
        fix = _FIX_DESCRIPTION
        if violation.kind == "path":
            fix = "describe the route, or list it in `ignore_routes` under [docs]"
        return _Verdict("fail", f"{answered}, which contradicts the description", fix)
    if status in _REJECTIONS.get(violation.kind, _BAD_REQUEST):
        return _Verdict(
            "fail", f"the server answered {status}, which contradicts the page", _FIX_PAGE
        )
    evidence = f"the server answered {status}, which proves nothing" if status else ""
    if violation.kind == "method":
        return _Verdict("fail", evidence, "correct the method, or describe the operation")
    return _Verdict("unmeasured", evidence, _FIX_EITHER)


def _shown_findings(step: StepResult, found: list[Violation]) -> Iterator[Finding]:
    """Report how a shown response breaks the description.

    It is called only if the live response, where there is one, agrees with the description.
    """
    claimed, status = step.expected.printed_status or 200, step.observed_status
    verdict = _Verdict("unmeasured", "", _FIX_EITHER)
    if status is not None and status // 100 == claimed // 100:
        verdict = _Verdict("fail", "the server contradicts the page", _FIX_PAGE)
        # The server may send more fields, and the replay has already checked whether it does.
        found = [each for each in found if each.kind != "unknown"]
    return (_finding(step, each, verdict, "in the shown response, ") for each in found)


def _finding(step: StepResult, violation: Violation, verdict: _Verdict, where: str = "") -> Finding:
    node = violation.node
    if node.problem:
        return node.problem
    cause = f"{node.path} at {'.'.join(map(str, node.keys))}"
    # A description that a server makes is usually all on one line.
    place = f"{node.path}:{line}" if (line := node.line) > 1 else cause
    message = f"{where}{violation.message} (see {place})"
    message += f"; {verdict.evidence}" if verdict.evidence else ""
    # Every path that is not described would otherwise have one cause.
    cause += f": {violation.message}" if violation.kind == "path" else ""
    code = "description-disagrees"
    return Finding(code, verdict.outcome, message, step.path, step.line, verdict.fix, cause=cause)
