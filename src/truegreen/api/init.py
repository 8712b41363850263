"""A first config for a project, and the first findings in its docs."""

from msgspec.structs import replace

from truegreen.api.docs import check_docs, list_docs
from truegreen.api.refusals import reports_refusals
from truegreen.api.verify import find_toolchains
from truegreen.core.config import Config, parse_toml
from truegreen.core.files import write_atomic
from truegreen.core.findings import Finding, Progress, Report, no_progress
from truegreen.core.git import project_files
from truegreen.core.wording import counted, some_of
from truegreen.docs.init.find_app import find_apps, guess_serve_command
from truegreen.docs.init.find_description import find_descriptions
from truegreen.docs.init.first_config import Survey, docs_table
from truegreen.docs.summary import examples_line
from truegreen.report.causes import causes_of

_FILE = "truegreen.toml"
_FINDINGS_SHOWN = 5
_HOSTS_SHOWN = 5


@reports_refusals("init")
def init_project(config: Config, *, progress: Progress = no_progress) -> Report:
    """Write `truegreen.toml`, unless the project has a config, and check what needs no server."""
    if config.file:
        summary = f"{config.file} is there already, so nothing was written; next: truegreen docs"
        return Report("init", "done", summary=summary, extra={"written": None})
    listed = list_docs(config, all=True, progress=progress)
    if listed.verdict == "refused":
        return Report("init", "refused", listed.findings, summary="nothing was written")
    files = project_files(config.root)
    survey = Survey(
        find_apps(config, files),
        guess_serve_command(config.root),
        find_descriptions(config.root, files),
        listed.counts["markers"],
        listed.extra["steps"],
    )
    toolchains = sorted(find_toolchains(config))
    lines = list(docs_table(survey))
    if toolchains:
        lines += ["", f"# `truegreen verify` needs no settings. It found: {', '.join(toolchains)}."]
    text = "\n".join([*lines, ""])
    write_atomic(config.root / _FILE, text.encode(errors="replace"))
    reds = _reds_without_a_server(replace(config, table=parse_toml(text, _FILE)), progress)
    shown = [cause.findings[0] for cause in causes_of(reds)[:_FINDINGS_SHOWN]]
    found = f"the first of {len(reds):,} found with no server; " if len(reds) > len(shown) else ""
    return Report(
        "init",
        "done",
        shown,
        {"examples": listed.counts["examples"], "failures": len(reds)},
        f"{found}wrote {_FILE}; next: {_next_command(survey, bool(toolchains))}",
        _overview(survey, listed, toolchains),
        {"written": _FILE},
    )


def _reds_without_a_server(config: Config, progress: Progress) -> list[Finding]:
    """The other kinds of claim are left out, as they would import the project's code."""
    only = ["recipes", "anchors"]
    report = check_docs(config, all=True, app="", only=only, progress=progress)
    return [each for each in report.findings if each.outcome == "fail"]


def _overview(survey: Survey, listed: Report, toolchains: list[str]) -> list[str]:
    app = survey.app.reference if survey.app else "none found"
    if not survey.app and (lacking := [each for each in survey.apps if not each.is_installed]):
        app = f"none chosen: {lacking[0].reference} needs {lacking[0].framework} to be installed"
    pages = counted(len({step["path"] for step in survey.steps}), "file")
    hosts = list(dict.fromkeys(survey.local_hosts + survey.foreign_hosts))
    return [
        f"app: {app}",
        f"docs: {examples_line(listed.counts)} in {pages}" if survey.steps else "docs: no examples",
        f"hosts: {some_of(hosts, _HOSTS_SHOWN) or 'none'}",
        *(f"openapi: {name}" for name in survey.descriptions[:1]),
        f"toolchains: {', '.join(toolchains) or 'none found'}",
    ]


def _next_command(survey: Survey, has_toolchain: bool) -> str:
    if not (survey.steps or survey.descriptions):
        return "truegreen verify" if has_toolchain else "truegreen docs --only anchors"
    if not survey.steps:
        return f"set `openapi` and a target in {_FILE}, then run truegreen docs"
    if survey.app:
        return "truegreen docs"
    return f"choose a target in {_FILE}, then run truegreen docs"
