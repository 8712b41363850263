"""How a response, live or shown on the page, differs from the operation that describes it."""

from truegreen.core.content import decoded_body
from truegreen.core.messages import Response
from truegreen.docs.message_parts import media_type_of
from truegreen.docs.openapi.description import Operation, json_schema_in
from truegreen.docs.openapi.schemas import Violation, violations
from truegreen.docs.responses.live_json import live_values


def live_violations(operation: Operation, response: Response) -> list[Violation]:
    """How a live response breaks the description. It may have more fields, unless forbidden."""
    found = status_violations(operation, response.status)
    media_type = media_type_of(response.headers)
    key = _response_key(operation, response.status)
    schema = json_schema_in(operation.response_bodies(key), media_type) if key else None
    try:
        values = live_values(decoded_body(response)) if schema and "json" in media_type else None
    except ValueError:
        return found
    if schema and values and len(values) == 1:
        found += violations(schema, values[0], "response", allows_extra=True)
    return found


def shown_violations(
    operation: Operation, value: object, status: int | None
) -> tuple[list[Violation], bool]:
    """What is wrong with a shown body, and whether it is that of an error.

    A page may show part of a body. With no `status`, it may show that of any described response.
    """
    keys = [_response_key(operation, status)] if status else sorted(operation.responses)
    found: list[Violation] = []
    for key in filter(None, keys):
        if schema := json_schema_in(operation.response_bodies(key), ""):
            against_this = violations(schema, value, "response", is_partial=True)
            if not against_this:
                return [], key[0] in "45"
            if status or key[0] == "2":
                found = found or against_this
    return found, False


def status_violations(operation: Operation, status: int) -> list[Violation]:
    """Report a 2xx status that is not described. Descriptions rarely list every error."""
    key = _response_key(operation, status)
    if key and operation.responses[key].problem:
        return [Violation("", operation.responses[key])]
    listed = [each for each in operation.responses if each.startswith("2")]
    if key or not listed or not 200 <= status < 300:
        return []
    message = f"the status is {status}, where the description has {' or '.join(listed)}"
    return [Violation(message, operation.node.written("responses"))]


def _response_key(operation: Operation, status: int) -> str | None:
    keys = [str(status), f"{status // 100}XX", f"{status // 100}xx"]
    # Beside a listed success, `default` describes the errors.
    if status >= 300 or not any(each.startswith("2") for each in operation.responses):
        keys.append("default")
    return next((key for key in keys if key in operation.responses), None)
