"""Drawing a gate's report. Each format is a module with `render(report, style) -> str`."""

from importlib import import_module

from msgspec import Struct

from truegreen.core.findings import Report

_MODULES = {
    "text": "terminal",
    "json": "json_form",
    "junit": "junit",
    "github": "github",
    "html": "page",
}
FORMATS = tuple(_MODULES)


class Style(Struct, frozen=True):
    colour: bool = False
    # Below zero shows only what keeps the run from green; above zero shows every note in full.
    verbosity: int = 0
    # The project root, from the top of its repository: annotations name files from there.
    project_folder: str = ""


def render(report: Report, form: str = "text", style: Style | None = None) -> str:
    module = import_module(f"{__name__}.{_MODULES[form]}")
    text: str = module.render(report, style or Style())
    return text
