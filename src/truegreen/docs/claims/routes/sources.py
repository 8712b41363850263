"""Where the real routes come from: the OpenAPI description, or else each app's router."""

from collections.abc import Sequence

from msgspec import Struct

from truegreen.core.config import Config
from truegreen.core.findings import Detail, Finding
from truegreen.core.worker import WorkerError
from truegreen.docs.claims.routes.described import described_routes
from truegreen.docs.claims.routes.table import Route, RouteTable
from truegreen.docs.openapi.description import Description
from truegreen.docs.openapi.source import open_description
from truegreen.docs.settings import DocsSettings
from truegreen.http.target import Target
from truegreen.http.transport import NoAnswer

HOW_TO_KNOW = "set `openapi` under [docs], or use --app with FastAPI, Starlette, Flask or Django"


class KnownRoutes(Struct):
    tables: list[RouteTable] = []
    # False if some target has routes that are in none of the tables.
    is_complete: bool = False
    # A finding for each description or app that could not be read.
    failures: list[Finding] = []
    description: Description | None = None

    @property
    def own(self) -> list[Route]:
        return [route for table in self.tables for route in table.routes if route.role == "own"]


def known_routes(config: Config, settings: DocsSettings, targets: Sequence[Target]) -> KnownRoutes:
    known = KnownRoutes()
    sources: list[Target | None] = [*targets] or [None]
    for index, target in enumerate(sources):
        try:
            if index == 0 and settings.openapi:
                known.description = description = open_description(config, settings, target)
                known.tables.append(described_routes(description, target.prefix if target else ""))
            elif target and (table := _router_of(target, settings.timeout)):
                known.tables.append(table)
        except NoAnswer as error:
            details = (Detail("output", error.output),) if error.output else ()
            message = f"the routes could not be listed: {error}"
            known.failures.append(Finding("routes-unknown", "unmeasured", message, details=details))
    # A description is taken to cover every route that the pages name.
    is_covered = bool(settings.openapi) or len(known.tables) == len(sources)
    known.is_complete = is_covered and not known.failures
    return known


def _router_of(target: Target, timeout: float) -> RouteTable | None:
    if target.worker is None:
        return None
    target.wait()
    try:
        rows, prefix = target.worker.call("routes.of_loaded_app", timeout=timeout)
    except WorkerError as error:
        raise NoAnswer(str(error), error.output) from None
    return None if rows is None else RouteTable((Route(*row) for row in rows), [prefix])
