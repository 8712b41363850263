"""Judging the routes that pages name in inline code, and listing those that no recipe calls."""

import re
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from urllib.parse import unquote

from truegreen.core.findings import Detail, Finding, Tally
from truegreen.core.wording import counted, nearest
from truegreen.docs.claims.routes.sources import HOW_TO_KNOW, KnownRoutes
from truegreen.docs.claims.routes.table import PLACEHOLDER, Route
from truegreen.docs.settings import DocsSettings
from truegreen.markup.outline import METHODS, Placed

_METHOD = f"(?:{'|'.join(METHODS)})"
_REQUEST = (
    rf"({_METHOD}(?: ?[|/,] ?{_METHOD})*)\s+(?:\$\{{?BASE\}}?)?(/\S{{0,2000}})(?: HTTP/[\d.]+)?\s*"
)
_QUERY = r"(?:[\[{]?\?|#).*"
_PLACEHOLDERS = r"\$?\{+[^{}]*\}+|<[^<>]*>|\[\w+\]|(?<=/):\w+|\$\w+"
_WILDCARD = r"(?:\*+|\.\.\.|…)$"
# How many routes a note names before it leaves the rest to its details.
_SHOWN = 12
# Looking for a similar route is slow, so only the first findings get a suggestion.
_MOST_SUGGESTIONS = 50


def check_routes(
    known: KnownRoutes,
    settings: DocsSettings,
    mentions: Mapping[str, list[Placed]],
    exercised: Collection[tuple[str, str]] | None,
) -> Tally:
    """`mentions` has each page's inline code. `exercised` is `None` if no recipes were run."""
    claims = list(_claims(mentions))
    tally = Tally()
    unchecked = []
    for page, line, method, path in claims:
        holds = None if is_ignored(f"{method} {path}", settings) else _holds(method, path, known)
        if holds is None:
            unchecked.append((page, line))
        elif holds:
            tally.held += 1
        else:
            fix = _fix(method, path, known) if len(tally.findings) < _MOST_SUGGESTIONS else None
            message = f"there is no route `{method} {path}`"
            tally.findings.append(
                Finding("unknown-route", "fail", message, page, line, fix, cause=f"{method} {path}")
            )
    tally.counts["routes"] = tally.held + len(tally.findings)
    if claims or settings.openapi:
        tally.findings += known.failures
    if unchecked:
        tally.counts["routes_unchecked"] = len(unchecked)
        message = f"{counted(len(unchecked), 'route claim')} not checked"
        message += "" if known.is_complete else f"; {HOW_TO_KNOW}"
        tally.findings.append(Finding("routes-unchecked", "note", message, *unchecked[0]))
    if known.tables:
        tally.add(_coverage(known, exercised))
    return tally


def route_exists(known: KnownRoutes, method: str, target: str) -> bool | None:
    """Whether a request that was sent has a route, or `None` if we cannot know."""
    return _holds(method, target.partition("?")[0], known)


def _claims(mentions: Mapping[str, list[Placed]]) -> Iterator[tuple[str, int | None, str, str]]:
    for page, spans in mentions.items():
        for line, text in spans:
            if request := re.fullmatch(_REQUEST, text):
                for method in re.findall(r"\w+", request[1]):
                    yield page, line or None, method, re.sub(_QUERY, "", request[2])


def is_ignored(claim: str, settings: DocsSettings) -> bool:
    """Whether `ignore_routes` covers a method and path, such as `GET /notes`."""
    return any(fnmatchcase(claim, pattern) for pattern in settings.ignore_routes)


def _path_of(written: str) -> str:
    return unquote(re.sub(_PLACEHOLDERS, PLACEHOLDER, written))


def _holds(method: str, written: str, known: KnownRoutes) -> bool | None:
    """Whether the route exists, or `None` if we cannot know."""
    path = _path_of(written)
    start, wildcards = re.subn(_WILDCARD, "", path)
    if wildcards and any(table.has_below(method, start) for table in known.tables):
        return True
    # A segment in capitals, as in `/notes/ID`, may be a placeholder too.
    forms = {path, re.sub(r"(?<=/)[A-Z][A-Z_]+(?![^/])", PLACEHOLDER, path)}
    roles = {route.role for form in forms for route in _proving(form, method, known)}
    if roles - {"mount"}:
        return True
    return False if known.is_complete and not roles else None


def _proving(path: str, method: str | None, known: KnownRoutes) -> list[Route]:
    """The routes that match, less any catch-all: that serves a front end or a 404 page."""
    routes = (route for table in known.tables for route in table.at(path, method))
    return [route for route in routes if path == f"/{PLACEHOLDER}" or not route.catches_all]


def _fix(method: str, written: str, known: KnownRoutes) -> str | None:
    path = _path_of(written)
    methods = {route.method for route in _proving(path, None, known) if route.role == "own"}
    if methods:
        return f"that path takes {', '.join(sorted(methods))}"
    routes = {str(route).lower(): route for route in known.own}
    similar = nearest(f"{method} {written}", routes)
    return f"the nearest route is `{routes[similar]}`" if similar else None


def _coverage(known: KnownRoutes, exercised: Collection[tuple[str, str]] | None) -> Tally:
    """Which of the known routes the recipes sent a request to."""
    reached = {
        route
        for method, path in set(exercised or ())
        for table in known.tables
        for route in table.at(unquote(path.partition("?")[0]), method)[:1]
    }
    routes = known.own
    listed = [
        {"method": each.method, "path": each.path, "exercised": each in reached} for each in routes
    ]
    missed = [route for route in routes if route not in reached]
    notes = [_not_exercised(missed, len(routes))] if missed and exercised is not None else []
    return Tally(notes, extra={"routes": listed})


def _not_exercised(missed: list[Route], total: int) -> Finding:
    names = [str(route) for route in missed]
    lines = [f"no recipe exercises {len(names):,} of {counted(total, 'route')}:", *names[:_SHOWN]]
    if len(names) <= _SHOWN:
        return Finding("routes-not-exercised", "note", "\n".join(lines))
    lines.append(f"and {len(names) - _SHOWN:,} more; -v shows all")
    others = Detail("the others", "\n".join(names[_SHOWN:]))
    return Finding("routes-not-exercised", "note", "\n".join(lines), details=(others,))
