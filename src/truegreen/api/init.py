"""A first config for a project."""

from truegreen.api.docs import list_docs
from truegreen.api.refusals import reports_refusals
from truegreen.api.verify import find_toolchains
from truegreen.core.config import Config
from truegreen.core.files import write_atomic
from truegreen.core.findings import Report
from truegreen.core.git import project_files
from truegreen.core.wording import counted
from truegreen.docs.init.find_app import find_apps, guess_serve_command
from truegreen.docs.init.first_config import Survey, docs_table

_FILE = "truegreen.toml"


@reports_refusals("init")
def init_project(config: Config) -> Report:
    """Write `truegreen.toml`, unless the project has a config already."""
    if config.file:
        summary = f"{config.file} is there already, so nothing was written; next: truegreen docs"
        return Report("init", "done", summary=summary, extra={"written": None})
    listed = list_docs(config, all=True)
    if listed.verdict == "refused":
        return Report("init", "refused", listed.findings, summary="nothing was written")
    apps = find_apps(config.root, project_files(config.root))
    survey = Survey(
        apps, guess_serve_command(config.root), listed.counts["markers"], listed.extra["steps"]
    )
    toolchains = sorted(find_toolchains(config))
    lines = list(docs_table(survey))
    if toolchains:
        lines += ["", f"# `truegreen verify` needs no settings. It found: {', '.join(toolchains)}."]
    write_atomic(config.root / _FILE, "\n".join([*lines, ""]).encode(errors="replace"))
    pages = {step["path"] for step in survey.steps}
    listing = [
        f"app: {apps[0] if apps else 'none found'}",
        f"docs: {counted(len(survey.steps), 'curl command')} on {counted(len(pages), 'page')}",
        f"hosts: {', '.join(survey.local_hosts + survey.foreign_hosts) or 'none'}",
        f"toolchains: {', '.join(toolchains) or 'none found'}",
    ]
    summary = f"wrote {_FILE}; next: {_next_command(survey, bool(toolchains))}"
    return Report("init", "done", summary=summary, listing=listing, extra={"written": _FILE})


def _next_command(survey: Survey, has_toolchain: bool) -> str:
    if not survey.steps:
        return "truegreen verify" if has_toolchain else "truegreen docs --only anchors"
    return (
        "truegreen docs" if survey.apps else f"choose a target in {_FILE}, then run truegreen docs"
    )
