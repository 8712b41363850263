"""Judging the routes that pages name in inline code, and listing those that no recipe calls."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from urllib.parse import unquote

from msgspec import Struct

from truegreen.core.findings import Detail, Finding, Outcome, Tally
from truegreen.core.wording import counted, nearest
from truegreen.docs.claims.routes.sources import HOW_TO_KNOW, KnownRoutes
from truegreen.docs.claims.routes.table import ANY_METHOD, PLACEHOLDER, Route, similar_paths
from truegreen.docs.message_parts import without_query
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
# A page with this many paths that resemble no route is taken to describe another API.
_MANY_STRANGE_PATHS = 5


class _Claim(Struct, frozen=True):
    page: str
    line: int | None
    method: str
    # As it is written, less any query.
    path: str

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


def check_routes(
    known: KnownRoutes,
    settings: DocsSettings,
    mentions: Mapping[str, list[Placed]],
    exercised: Collection[tuple[str, str]] | None,
) -> Tally:
    """Check each route that the pages name, and note the routes that no recipe calls.

    `mentions` has each page's inline code. `exercised` is `None` if no recipes were run.
    """
    claims = list(_claims(mentions))
    tally = Tally()
    unchecked = []
    missing = []
    for claim in claims:
        is_left_out = is_ignored(str(claim), settings)
        holds = None if is_left_out else _holds(claim.method, claim.path, known)
        if holds is None:
            unchecked.append((claim.page, claim.line))
        elif holds:
            tally.held += 1
        else:
            missing.append(claim)
    tally.findings += _findings(missing, known)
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
    return _holds(method, without_query(target), known)


def _claims(mentions: Mapping[str, list[Placed]]) -> Iterator[_Claim]:
    for page, spans in mentions.items():
        for line, text in spans:
            if request := re.fullmatch(_REQUEST, text):
                for method in re.findall(r"\w+", request[1]):
                    yield _Claim(page, line or None, method, re.sub(_QUERY, "", request[2]))


def _findings(missing: list[_Claim], known: KnownRoutes) -> Iterator[Finding]:
    """Report each missing route: red, unless the page may shorten it or describe another API."""
    # The second segment counts too, so that a page which says `/v1/` for `/v2/` stays red.
    strange = {(claim.page, claim.path) for claim in missing if _starts_unlike_any(claim, known, 2)}
    on_page = Counter(page for page, _ in strange)
    for index, claim in enumerate(missing):
        message, cause = f"there is no route `{claim}`", str(claim)
        outcome: Outcome = "unmeasured"
        if on_page[claim.page] >= _MANY_STRANGE_PATHS and _starts_unlike_any(claim, known, 1):
            fix = "the page may be about another API; if so, list its routes in `ignore_routes`"
            cause = claim.page
        elif longer := _shortened_from(claim, known):
            fix = f"if that is short for `{longer}`, write it out, or list it in `ignore_routes`"
        else:
            outcome = "fail"
            fix = _fix(claim.method, claim.path, known) if index < _MOST_SUGGESTIONS else ""
        place = claim.page, claim.line
        yield Finding("unknown-route", outcome, message, *place, fix or None, cause=cause)


def _starts_unlike_any(claim: _Claim, known: KnownRoutes, count: int) -> bool:
    """Whether none of its first `count` segments is among those of any route."""
    starts = {name for route in known.own for name in route.path.split("/")[1 : count + 1]}
    names = [name for name in _path_of(claim.path).split("/")[1 : count + 1] if name]
    return bool(names) and starts.isdisjoint(names)


def _shortened_from(claim: _Claim, known: KnownRoutes) -> Route | None:
    """Find a route that the claim may be short for: `GET /search` for `/indexes/{uid}/search`."""
    ending = "}" + claim.path.rstrip("/")
    routes = (route for route in known.own if route.method == claim.method)
    return next(
        (route for route in routes if len(ending) > 1 and route.path.endswith(ending)), None
    )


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


def _fix(method: str, written: str, known: KnownRoutes) -> str:
    path = _path_of(written)
    methods = {route.method for route in _proving(path, None, known) if route.role == "own"}
    if methods:
        return f"that path takes {', '.join(sorted(methods))}"
    routes = {str(route).lower(): route for route in known.own}
    similar = nearest(f"{method} {written}", similar_paths(f"{method} {written}", routes))
    return f"the nearest route is `{routes[similar]}`" if similar else ""


def _coverage(known: KnownRoutes, exercised: Collection[tuple[str, str]] | None) -> Tally:
    """Which of the known routes the recipes sent a request to."""
    routes = known.own
    unreached = set(routes)
    for method, path in exercised or ():
        # Matching is slow, and a large site soon reaches every route of most methods.
        if any(route.method in (method, ANY_METHOD) for route in unreached):
            for table in known.tables:
                unreached.difference_update(table.at(unquote(without_query(path)), method)[:1])
    listed = [
        {"method": each.method, "path": each.path, "exercised": each not in unreached}
        for each in routes
    ]
    missed = [route for route in routes if route in unreached]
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
