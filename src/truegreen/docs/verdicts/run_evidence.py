"""What all the steps of a run show of a target: which routes it has, and which login."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container

from truegreen.docs.model import Results, StepResult
from truegreen.docs.responses import error_text
from truegreen.docs.step_names import StepId, step_id
from truegreen.docs.verdicts.answer_facts import IN_BODY

# Whether the router or the OpenAPI description has a step's route. `None` if unknown.
RouteExists = Callable[[StepResult], bool | None]

LOGIN_REFUSED = (401, 403)
# Docs in which so many steps lack the credential leave it out on purpose.
_HABIT = 5


def route_of(step: StepResult) -> tuple[str, str, str]:
    """A step's service, method and path, with `*` for each segment that looks like an id."""
    return step.service, step.method, re.sub(r"/(?!v\d)[^/]*\d[^/]*", "/*", step.request_path)


class RunEvidence:
    """Sums up all the answers of a run, to tell a missing route or login from missing data.

    `lacking_record` are the steps whose path goes through a record that is not there.
    """

    def __init__(
        self, results: Results, route_exists: RouteExists, lacking_record: Container[StepId]
    ) -> None:
        self.route_exists = route_exists
        self._lacking_record = lacking_record
        # The services that have a 404 of their own for a missing record.
        self._tell_records_apart: set[str] = set()
        self._unknown_path = results.unknown_path
        self._working_routes = set()
        self._collections = set()
        self._accepted: dict[str, Counter[str]] = defaultdict(Counter)
        self._refused_without_any: Counter[str] = Counter()
        self._refused: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._unknown: dict[str, Counter[str]] = defaultdict(Counter)
        self._refusals: dict[str, set[int]] = defaultdict(set)
        for step in results.steps:
            facts, status = step.facts, step.observed_status or 0
            if status // 100 == 2 and not facts.error:
                self._working_routes.add(route_of(step))
                self._collections.add((step.service, step.request_path.rstrip("/")))
                self._accepted[step.service].update(facts.credentials)
            elif status == 404 and facts.signatures and not self._is_as_for_unknown_path(step):
                self._tell_records_apart.add(step.service)
            elif status in LOGIN_REFUSED:
                self._refusals[step.service].add(status)
                self._refused_without_any[step.service] += (
                    step.state != "pass" and not facts.credentials
                )
                self._refused[step.service, facts.error] |= facts.credentials
                is_unknown = status == 401 and step.state != "pass"
                self._unknown[step.service].update(facts.credentials if is_unknown else ())

    def lacks_route(self, step: StepResult) -> bool:
        """Whether a step's 404 means that the route is missing, and not only the record."""
        if route_of(step) in self._working_routes:
            return False
        exists = self.route_exists(step)
        collection, _, last = step.request_path.rstrip("/").rpartition("/")
        is_record = (
            re.search(r"\d", last)
            and collection
            and (step.service, collection) in self._collections
        )
        may_lack_parent = (
            step_id(step) in self._lacking_record and step.service not in self._tell_records_apart
        )
        is_generic = not (is_record or may_lack_parent) and self._is_as_for_unknown_path(step)
        names_record = error_text.names_a_record(step.facts.error)
        # A description may leave a route out, and an error that names a record comes from one.
        return not names_record and (is_generic if exists is None else not exists)

    def is_fallback_page(self, step: StepResult) -> bool:
        """Whether a 2xx is only the front end that is served for every path."""
        is_page = step.method == "GET" and not re.search(r"/api\b|/v\d", step.request_path)
        is_success = (step.observed_status or 0) // 100 == 2
        return is_success and not is_page and self._is_as_for_unknown_path(step)

    def has_login(self, step: StepResult) -> bool:
        return bool(self._refusals[step.service])

    def has_answered_401(self, step: StepResult) -> bool:
        return 401 in self._refusals[step.service]

    def has_sample_credential(self, step: StepResult) -> bool:
        """Whether the step sends a kind of credential that the target mostly refuses.

        A route that is open to all may then have given the answer for nobody.
        """
        unknown, accepted = self._unknown[step.service], self._accepted[step.service]
        return any(unknown[name] > accepted[name] for name in step.facts.credentials - {IN_BODY})

    def credential_lacking(self, step: StepResult) -> str | None:
        """Name a credential that other steps succeed with, and that this step does not send.

        `None` if the docs usually leave it out, or if a step that sent it got the same refusal.
        """
        facts, accepted = step.facts, self._accepted[step.service]
        lacking = self._refused_without_any[step.service]
        is_habit = lacking >= _HABIT and 4 * lacking > accepted.total()
        if is_habit or IN_BODY in facts.credentials or not facts.credentials.isdisjoint(accepted):
            return None
        useless = self._refused[step.service, facts.error] | {IN_BODY}
        return next((name for name, _ in accepted.most_common() if name not in useless), None)

    def _is_as_for_unknown_path(self, step: StepResult) -> bool:
        return not step.facts.signatures.isdisjoint(self._unknown_path.get(step.service, ()))
