"""The docs gate, wired."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from truegreen.api.refusals import reports_refusals
from truegreen.core.config import Config, load_config
from truegreen.core.findings import Progress, Refusal, Report, no_progress
from truegreen.docs.pages import idle_globs, read_setup, select_pages
from truegreen.docs.run.targets import Targets
from truegreen.docs.settings import DocsSettings

if TYPE_CHECKING:
    from truegreen.docs.gate import DocsGate
    from truegreen.http.target import Target

_TARGET_KEYS = ("app", "serve", "url")


@reports_refusals("docs")
def check_docs(
    config: Config | None = None,
    *,
    update: bool = False,
    baseline: str | None = None,
    transcript: bool = False,
    progress: Progress = no_progress,
    **overrides: Any,
) -> Report:
    """Replay the recipes and check the other claims. `overrides` are keys of `[docs]`."""
    if update and baseline is not None:
        raise Refusal("bad-usage", "a run either updates the pages or writes a baseline")
    config = config or load_config()
    settings = docs_settings(config, overrides)
    with open_docs(
        config, settings, update=update, baseline=baseline, transcript=transcript
    ) as gate:
        selection = select_pages(config.root, settings)
        report = gate.check(selection.pages, selection.covers, progress)
    report.findings += idle_globs(config.root, settings, selection.pages)
    return report


@reports_refusals("docs")
def list_docs(
    config: Config | None = None, *, progress: Progress = no_progress, **overrides: Any
) -> Report:
    """Say what would become of each step, and send nothing."""
    from truegreen.docs.step_list import list_steps

    config = config or load_config()
    settings = docs_settings(config, overrides)
    setup = read_setup(config.root, settings)
    pages = [page for page in select_pages(config.root, settings).pages if page not in setup]
    return list_steps(config, settings, setup, pages, progress)


def docs_settings(config: Config, overrides: dict[str, Any]) -> DocsSettings:
    """A target replaces the config's, whatever its kind. Variables, headers and keys add to it."""
    given = {key: value for key, value in overrides.items() if value is not None}
    if isinstance(given.get("paths"), list | tuple):
        given["paths"] = list(map(str, given["paths"]))
    if any(key in given for key in _TARGET_KEYS):
        given = dict.fromkeys(_TARGET_KEYS, "") | given
    if given.keys() & {"vars", "headers", "ignore"}:
        own, added = (
            config.section("docs", DocsSettings),
            config.section("docs", DocsSettings, given),
        )
        names = {line.partition(":")[0].strip().lower() for line in added.header_lines}
        kept = [
            line for line in own.header_lines if line.partition(":")[0].strip().lower() not in names
        ]
        given["vars"] = own.vars | added.vars
        given["headers"] = [*kept, *added.header_lines]
        given["ignore"] = [*own.ignore, *added.ignore]
    return config.section("docs", DocsSettings, given)


@contextmanager
def open_docs(
    config: Config, settings: DocsSettings, main: "Target | None" = None, **options: Any
) -> Iterator["DocsGate"]:
    """The gate with its targets started. `main` stands in for the configured main target."""
    with closing(Targets(config, settings, main)) as targets:
        # The targets start while the engine is imported.
        from truegreen.docs.gate import DocsGate, RunOptions

        with closing(DocsGate(config, settings, targets, RunOptions(**options))) as gate:
            yield gate
