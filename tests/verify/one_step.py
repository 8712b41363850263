"""One step of verify, run in this process and without git, for tests that need no whole run."""

from dataclasses import dataclass

from truegreen.core.config import load_config
from truegreen.core.findings import no_progress
from truegreen.verify.build_cache import emptied
from truegreen.verify.format_drift import Ownership
from truegreen.verify.modules import find_modules, own_files
from truegreen.verify.project import Project
from truegreen.verify.runner import StepRunner
from truegreen.verify.settings import read_settings


@dataclass
class Ran:
    steps: StepRunner
    tools: dict

    @property
    def statuses(self):
        return [record.status for record in self.steps.records]

    @property
    def commands(self):
        return [command for record in self.steps.records for command in record.commands]

    @property
    def executed(self):
        return self.steps.counts["tests_executed"]

    @property
    def findings(self):
        return self.steps.findings

    @property
    def codes(self):
        return [finding.code for finding in self.findings]

    @property
    def places(self):
        return [(each.path, each.line) for each in self.findings if each.outcome == "fail"]

    @property
    def output(self):
        return "\n".join(detail.text for each in self.findings for detail in each.details)

    def message(self, code):
        [message] = [each.message for each in self.findings if each.code == code]
        return message


def survey(project, files):
    """Writes the files. Gives the project as the steps see it, and its modules."""
    for name, content in files.items():
        project.write(name, content)
    root, room = project.root, project.root.parent / "room"
    (root / ".git").mkdir(exist_ok=True)
    (room / "cache").mkdir(parents=True, exist_ok=True)
    config = load_config(root)
    settings = read_settings(config)
    names = sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())
    times = {name: (root / name).stat().st_mtime_ns for name in own_files(names, settings)}
    folders = (room / "cache", emptied(room / "scratch"))
    seen = Project(config, settings, None, root, times, set(), *folders, no_progress)
    return seen, find_modules(root, times, settings)


def run_step(project, name, files, untracked=()):
    """Every file counts as changed, so that any drift fails."""
    seen, modules = survey(project, files)
    seen.untracked.update(untracked)
    store = emptied(project.root.parent / "room/store")
    steps = StepRunner(seen, modules, Ownership(set(seen.files), None), store)
    steps.run(name)
    return Ran(steps, seen.tools)
