"""Getting the description that the `openapi` key names: a file, or a path on the target."""

from truegreen.core.config import Config
from truegreen.core.content import decoded_body
from truegreen.core.files import decode, read_text, relative
from truegreen.core.findings import Refusal
from truegreen.core.messages import Request
from truegreen.docs.message_parts import parse_header_lines
from truegreen.docs.openapi.description import Description, load_description
from truegreen.docs.settings import DocsSettings
from truegreen.http.target import Target
from truegreen.http.transport import NoAnswer


def open_description(config: Config, settings: DocsSettings, target: Target | None) -> Description:
    """Load the description from its file, or fetch it from the target.

    Raises `Refusal` for a bad file, and `NoAnswer` if the target serves no description.
    """
    root, name = config.root, settings.openapi or ""
    if not name.startswith("/") or (root / name).is_file():
        return load_description(root, relative(root / name, root), read_text(root / name, name))
    if target is None:
        message = f"openapi: {name} is no file, and there is no target to ask for it"
        raise config.refusal("docs.openapi", message, "give --app, --serve or --url")
    headers = parse_header_lines(settings.header_lines)
    response = target.send(Request("GET", name, headers), settings.timeout)
    if response.status != 200:
        raise NoAnswer(f"GET {name} answered {response.status}")
    try:
        return load_description(root, name, decode(decoded_body(response), name))
    except (Refusal, ValueError) as error:
        raise NoAnswer(str(error)) from None
