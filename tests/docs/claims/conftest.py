from contextlib import ExitStack

import pytest
from msgspec.structs import replace

from truegreen.core.config import load_config
from truegreen.core.findings import no_progress
from truegreen.docs.claims.check import check_claims, read_written_claims
from truegreen.docs.model import Results
from truegreen.docs.pages import select_pages
from truegreen.docs.settings import KINDS, DocsSettings
from truegreen.http.targets import open_target


class Checked:
    def __init__(self, tally):
        self.held, self.counts, self.extra = tally.held, tally.counts, tally.extra
        self.findings = [each for each in tally.findings if each.outcome != "note"]
        self.notes = {each.code: each for each in tally.findings if each.outcome == "note"}
        self.problems = [(each.outcome, each.code, each.line) for each in self.findings]


@pytest.fixture
def check(project):
    """Checks the project's pages as a run does after its replay."""

    def run(kinds=KINDS, exercised=(), cwd=".", **keys):
        config = load_config(project.root / cwd)
        settings = config.section("docs", DocsSettings, keys)
        pages = select_pages(config.root, settings).pages
        results = Results(exercised=set(exercised))
        with ExitStack() as stack:
            wanted = [each for each in (settings, *settings.services.values()) if each.kinds]
            targets = [stack.enter_context(open_target(config, each)) for each in wanted]
            settings = replace(settings, only=tuple(kinds))
            written = read_written_claims(config, settings, pages, no_progress)
            tally = check_claims(config, settings, written, targets, results, no_progress)
        return Checked(tally)

    return run
