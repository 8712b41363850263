"""A change as its base's checks see it, and the findings that say which of them it revised."""

from collections.abc import Sequence

from truegreen.core.config import Config
from truegreen.core.files import relative
from truegreen.core.findings import Detail, Finding
from truegreen.verify.comparison.bodies import diff_of, find_bodies
from truegreen.verify.comparison.edits import CheckEdit
from truegreen.verify.results.model import Case
from truegreen.verify.settings import GATE_STEPS, read_settings
from truegreen.verify.toolchains import TOOLCHAINS
from truegreen.verify.toolchains.manifests import read_if_there
from truegreen.verify.tree import SourceTree

FIX = "if that is meant, accept it with --allow-revised; if not, restore the check"


class Change:
    def __init__(self, tree: SourceTree, edits: Sequence[CheckEdit], base_config: Config) -> None:
        self.edits = edits
        self.config_edits = [edit for edit in edits if edit.steps]
        self.base_config = base_config
        self.base_settings = read_settings(base_config)
        self._tree = tree
        self.reconfigured = self._find_reconfigured_steps()

    def test_revised(self, case: Case, how: str) -> Finding:
        """With the diff of the test's own file if that was edited, or else of all that was."""
        edits = [edit for edit in self.edits if edit.before is not None or edit.kind == "config"]
        own = [edit for edit in edits if find_bodies(case.title, [edit.before])]
        path = case.path
        # A runner may give the place of the failure instead, which can be in a shared helper.
        if own and not (path and self._declares(path, case.title)):
            path = self._shown(own[0])
        own = own or [edit for edit in edits if self._shown(edit) == case.path]
        settings = [self._settings_edit()] if self.reconfigured else []
        diff = diff_of(own or [*settings, *(edits or self.edits)], case.title)
        return _finding("test-revised", f"{case.name} {how}", path, case.output, diff)

    def gate_revised(self, step: str, label: str, how: str, output: str) -> Finding:
        edits = [edit for edit in self.config_edits if step in edit.steps] or self.config_edits
        if step in self.reconfigured or not edits:
            edits = [self._settings_edit()]
        message = f"{label} {how} under the base's config"
        return _finding("gate-revised", message, self._shown(edits[0]), output, diff_of(edits))

    def _find_reconfigured_steps(self) -> set[str]:
        """The base's steps that truegreen's own config now runs in another way, or not at all."""
        old, new = self.base_settings, self._tree.settings
        # To exclude less, or to look for more toolchains, only adds checks.
        dropped = {*(old.toolchains or TOOLCHAINS)} - {*(new.toolchains or TOOLCHAINS)}
        if dropped or {*new.exclude} - {*old.exclude}:
            steps = {*old.all_steps}
        else:
            steps = {
                name for name, step in old.all_steps.items() if step != new.all_steps.get(name)
            }
        tables = self.base_config.table.keys() - self._tree.config.table.keys()
        return steps | tables.intersection(GATE_STEPS)

    def _settings_edit(self) -> CheckEdit:
        old, new = self.base_config, self._tree.config
        return CheckEdit(
            self._tree.prefix + (new.file or old.file or ""), "config", old.text, new.text
        )

    def _declares(self, path: str, title: str) -> bool:
        """Whether the base's form of this file has a test of that title."""
        edited = [edit.before for edit in self.edits if self._shown(edit) == path]
        return bool(find_bodies(title, edited or [read_if_there(self._tree.config.root / path)]))

    def _shown(self, edit: CheckEdit) -> str:
        return relative(self._tree.top / edit.path, self._tree.config.root)


def _finding(code: str, message: str, path: str | None, output: str, diff: str) -> Finding:
    texts = {"output": output.strip("\n"), "diff": diff}
    details = tuple(Detail(title, text) for title, text in texts.items() if text)
    return Finding(code, "unmeasured", message, path, fix=FIX, details=details)
