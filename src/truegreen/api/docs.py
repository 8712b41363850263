"""The docs gate, wired. The engine is imported only once the targets have begun to start."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from truegreen.api.refusals import reports_refusals
from truegreen.core.config import Config, load_config
from truegreen.core.files import relative
from truegreen.core.findings import Progress, Refusal, Report, no_progress
from truegreen.core.globs import path_matcher
from truegreen.docs.run.targets import Targets
from truegreen.docs.settings import DocsSettings

if TYPE_CHECKING:
    from truegreen.docs.gate import DocsGate
    from truegreen.docs.pages import Page
    from truegreen.http.target import Target

_TARGET_KEYS = ("app", "serve", "url")


@reports_refusals("docs")
def check_docs(
    config: Config | None = None,
    *,
    update: bool = False,
    dry_run: bool = False,
    baseline: str | None = None,
    transcript: bool = False,
    progress: Progress = no_progress,
    **overrides: Any,
) -> Report:
    """Replay the recipes and check the other claims. `overrides` are keys of `[docs]`."""
    if update and baseline is not None:
        raise Refusal("bad-usage", "a run either updates the pages or writes a baseline")
    if dry_run and not update:
        raise Refusal("bad-usage", "--dry-run goes with --update")
    config = config or load_config()
    settings = docs_settings(config, overrides)
    if place := _step_named(config, settings):
        if update or baseline is not None:
            raise Refusal("bad-usage", "PAGE:LINE shows one step, and writes nothing")
        return _check_step(config, settings, *place, progress)
    with open_docs(
        config, settings, update=update, dry_run=dry_run, baseline=baseline, transcript=transcript
    ) as gate:
        from truegreen.docs.pages import idle_globs

        selection = gate.recipes.select_pages()
        is_prose = _is_shard_of_prose(config, settings, selection.pages)
        report = gate.check(selection.pages, selection.covers, progress, needs_recipes=not is_prose)
    if is_prose and [x.code for x in report.findings if x.blocks_green] == ["nothing-checked"]:
        report.verdict, report.summary = (
            "done",
            f"{report.summary}; the other shards have the steps",
        )
        report.findings = [each for each in report.findings if not each.blocks_green]
        report.extra["causes"] = []
    report.findings += idle_globs(config.root, settings, selection.pages)
    return report


def _step_named(config: Config, settings: DocsSettings) -> tuple[str, int] | None:
    """The page and the line, if the paths are one `PAGE:LINE`."""
    for given in settings.paths:
        found = re.fullmatch(r"(.+):([1-9]\d{0,8})", given)
        if found and not (config.root / given).exists() and (config.root / found[1]).is_file():
            if len(settings.paths) > 1:
                raise Refusal("bad-usage", "PAGE:LINE cannot stand beside other paths")
            return found[1], int(found[2])
    return None


def _check_step(
    config: Config, settings: DocsSettings, path: str, line: int, progress: Progress
) -> Report:
    """Replay a page up to one step, and show that step's exchange. The ledger excuses nothing."""
    from truegreen.docs.pages import select_pages

    # A setup page would be replayed whole, so it is taken as an ordinary page here.
    setup = takewhile(
        lambda each: not (config.root / path).samefile(config.root / each), settings.setup
    )
    settings = replace(settings, paths=(path,), only=("recipes",), shard=None, setup=tuple(setup))
    with open_docs(config, settings, transcript=True, until_line=line) as gate:
        report = gate.check(select_pages(config.root, settings).pages, lambda _: False, progress)
    for step in report.extra["recipes"][-1:]:
        report.listing = [f"{step['path']}:{step['line']}: {step['outcome']}"]
        for mark, part in ("", "command"), ("> ", "request"), ("< ", "response"):
            report.listing += [(mark + each).rstrip() for each in (step[part] or "").splitlines()]
    return report


def _is_shard_of_prose(config: Config, settings: DocsSettings, pages: "list[Page]") -> bool:
    """Whether the docs have steps, but none of them fell to this shard."""
    if not (settings.shard and pages):
        return False
    from truegreen.docs.pages import select_pages
    from truegreen.docs.read.recipe_cache import recipes_of

    def have_steps(some: "list[Page]") -> bool:
        return any(
            x.steps for _, recipes in recipes_of(config.root, some, settings) for x in recipes
        )

    whole = replace(settings, shard=None)
    return not have_steps(pages) and have_steps(select_pages(config.root, whole).pages)


@reports_refusals("docs")
def list_docs(
    config: Config | None = None, *, progress: Progress = no_progress, **overrides: Any
) -> Report:
    """Say what would become of each step, and send nothing."""
    from truegreen.docs.pages import read_setup, select_pages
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
    settings = config.section("docs", DocsSettings, given)
    return _without_description(config, settings) if given.get("paths") else settings


def _without_description(config: Config, settings: DocsSettings) -> DocsSettings:
    """Whoever names pages on the command line does not want the description's examples sent too."""
    names = [relative(config.root / each, config.root) for each in settings.paths]
    description = relative(config.root / (settings.openapi or ""), config.root)
    if not settings.openapi or path_matcher(names)(description):
        return settings
    return replace(settings, exclude=(*settings.exclude, description))


@contextmanager
def open_docs(
    config: Config, settings: DocsSettings, main: "Target | None" = None, **options: Any
) -> Iterator["DocsGate"]:
    """The gate with its targets started. `main` stands in for the configured main target."""
    with closing(Targets(config, settings, main)) as targets:
        from truegreen.docs.gate import DocsGate
        from truegreen.docs.recipe_stage import RunOptions

        with closing(DocsGate(config, settings, targets, RunOptions(**options))) as gate:
            yield gate
