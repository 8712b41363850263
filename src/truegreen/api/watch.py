"""The docs gate as a loop: check everything, then check again whatever a saved file affects."""

from collections.abc import Callable
from contextlib import closing
from threading import Event
from typing import Any

from truegreen.api.docs import docs_settings
from truegreen.api.refusals import reports_refusals
from truegreen.core.config import Config, load_config
from truegreen.core.findings import Finding, Refusal, Report
from truegreen.docs.gate import DocsGate
from truegreen.docs.pages import Page, Selection, idle_globs, read_setup, select_pages
from truegreen.docs.recipe_stage import RunOptions, can_restart
from truegreen.docs.responses.error_text import says_taken
from truegreen.docs.run.targets import Targets
from truegreen.docs.watch import SavedFiles
from truegreen.markup.formats import SUFFIXES

_CONFIG_FILES = {"truegreen.toml", "pyproject.toml"}


def watch_docs(
    config: Config | None = None,
    *,
    on_report: Callable[[Report], object],
    stop: Event | None = None,
    transcript: bool = False,
    **overrides: Any,
) -> None:
    """Call `on_report` for a first check, and again after each edit, until `stop` is set.

    A saved page is checked alone, on the targets as they are. Any other edit restarts them and
    checks every page. `overrides` are keys of `[docs]`.
    """
    config = config or load_config()
    with (
        closing(_Session(config, overrides, RunOptions(transcript=transcript))) as session,
        closing(SavedFiles(config.root, stop)) as edits,
    ):
        with edits.during_run():
            on_report(session.check_all())
        while edited := edits.wait(session.page_files):
            with edits.during_run():
                if report := session.check_after(edited):
                    on_report(report)


class _Session:
    """Keeps the targets and the gate open between checks. A refusal is reported like a verdict."""

    def __init__(self, config: Config, overrides: dict[str, Any], options: RunOptions) -> None:
        self._config = config
        self._overrides = overrides
        self._options = options
        self._is_config_edited = False
        self._targets: Targets | None = None
        self._gate: DocsGate | None = None
        # The paths of the pages and of the setup pages, with all that they include.
        self.page_files: set[str] = set()
        self._setup_files: set[str] = set()

    @reports_refusals("docs")
    def check_all(self) -> Report:
        if self._is_config_edited:
            self.close()
            self._config = load_config(self._config.root)
            self._is_config_edited = False
        gate, selection = self._new_gate(), self._select_pages()
        report = gate.check(selection.pages, selection.covers)
        report.findings += idle_globs(self._config.root, self._settings, selection.pages)
        return report

    def check_after(self, edited: set[str]) -> Report | None:
        """`None` if the edits affect no page."""
        self._is_config_edited |= not edited.isdisjoint(_CONFIG_FILES)
        is_text = all(path in self.page_files or path.lower().endswith(SUFFIXES) for path in edited)
        if not (self._gate and is_text and edited.isdisjoint(self._setup_files)):
            return self.check_all()
        try:
            pages = [x for x in self._select_pages().pages if not edited.isdisjoint(x.files)]
            return self._check(pages) if pages else None
        except Refusal as refusal:
            return refusal.report("docs")

    def close(self) -> None:
        gate, targets, self._gate, self._targets = self._gate, self._targets, None, None
        try:
            if gate:
                gate.close()
        finally:
            if targets:
                targets.close()

    def _new_gate(self) -> DocsGate:
        """A gate on targets that have just started. It reads the setup pages and the ledger."""
        if self._gate:
            self._gate.close()
            self._gate = None
        if self._targets:
            self._targets.restart(is_outdated=True)
        else:
            self._settings = docs_settings(self._config, self._overrides)
            self._targets = Targets(self._config, self._settings)
        setup = read_setup(self._config.root, self._settings)
        self._setup_files = {path for page in setup for path in page.files}
        self._gate = DocsGate(self._config, self._settings, self._targets, self._options)
        return self._gate

    def _select_pages(self) -> Selection:
        selection = select_pages(self._config.root, self._settings)
        self.page_files = {path for page in selection.pages for path in page.files}
        return selection

    def _check(self, pages: list[Page]) -> Report:
        assert self._gate and self._targets
        # A server that was down may be back. One that has only stopped is the gate's to restart.
        targets = self._targets.by_service.values()
        is_down = any(each.has_failed and not each.has_stopped() for each in targets)
        gate = self._new_gate() if is_down else self._gate
        covers = {page.path for page in pages}.__contains__
        report = gate.check(pages, covers, needs_recipes=False)
        is_refused = any(map(_may_be_due_to_last_run, report.findings))
        if is_refused and can_restart(self._settings) and not (is_down or self._settings.fresh):
            # What the page created the last time may be in its way now.
            return self._new_gate().check(pages, covers, needs_recipes=False)
        return report


def _may_be_due_to_last_run(finding: Finding) -> bool:
    """Whether a status is wrong, or a write is refused since its record is there already."""
    if finding.outcome == "fail":
        return "status" in finding.code
    is_duplicate = "observed 409" in finding.message or says_taken(finding.message)
    return finding.code == "needs-data" and is_duplicate
