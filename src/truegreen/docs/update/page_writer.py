"""Writing the steps' edits to the files that hold their text: pages, and what they include."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from truegreen.core.files import read_bytes, write_atomic
from truegreen.core.findings import Refusal
from truegreen.docs.model import Edit, Expected, Recipe, StepResult
from truegreen.docs.pages import Page
from truegreen.docs.read.page_recipes import read_recipes, rules_for
from truegreen.docs.settings import DocsSettings
from truegreen.docs.update.description_edits import rewrite_examples, with_content
from truegreen.docs.update.line_edits import EditedFile, Misplaced

# The claims in a command's own comments, which an update may change.
_CLAIM_COMMENT = r"#[^'\"\n]*[-=]>.*|# *[{\[].*"

# A file, and the line in it where a claim starts: negative for a status, as both may share a line.
Place = tuple[str, int]


def update_pages(
    root: Path,
    settings: DocsSettings,
    pages: Mapping[str, Page],
    results: list[StepResult],
    *,
    dry_run: bool = False,
) -> tuple[list[StepResult], list[str]]:
    """Apply the edits of the red steps. Returns the steps that were put right, and the diff.

    `results` are all of the run's, since a step that holds may share its text with one that does
    not. With `dry_run` nothing is written.
    """
    by_page = defaultdict(list)
    for result in filter(_is_to_be_edited, results):
        by_page[result.page].append(result)
    sound = [
        result
        for path, its_results in by_page.items()
        for result in _sound(pages[path], settings, its_results)
    ]
    contents = {name: content for path in by_page for name, content in pages[path].files.items()}
    files = _Files(contents, root)
    updated = [result for result in _undisputed(sound, results, files) if files.edit(result)]
    if not dry_run:
        _write(root, files.edited)
    return updated, [line for file in files.edited for line in file.diff()]


def _sound(page: Page, settings: DocsSettings, results: list[StepResult]) -> list[StepResult]:
    rewritten: list[StepResult] = []
    if page.description:
        rewritten, results = rewrite_examples(page, page.description, results)
    return rewritten + (_Trial(page, settings).sound(results) if results else [])


def _is_to_be_edited(result: StepResult) -> bool:
    """Whether a step has edits and is still red, after triage and the ledger have had their say."""
    is_red = result.finding is not None and result.finding.outcome == "fail"
    is_in_doubt = any(each.awaits_write and not each.is_red for each in result.discrepancies)
    return bool(result.edits) and is_red and not is_in_doubt


def _file_of(edit: Edit, result: StepResult) -> str:
    """The file that an edit is in: that of the status claim, or that of the shown response."""
    expected = result.expected
    is_claim = _is_of_status_claim(edit, expected)
    path = expected.shown.path if expected.shown and not is_claim else expected.status_path
    return path or result.path


def _is_of_status_claim(edit: Edit, expected: Expected) -> bool:
    """Whether an edit is of a status in a comment or a sentence, not in a shown status line."""
    return edit.is_status and edit.line == expected.status_line and edit.old == str(expected.status)


class _Files:
    """Files with the edits so far. One that has several names, through links, is one file."""

    def __init__(self, contents: dict[str, bytes], root: Path | None = None) -> None:
        self._contents = contents
        self.real = cache(lambda path: os.path.realpath(root / path) if root else path)
        self._files: dict[str, EditedFile] = {}
        self._edited: dict[str, EditedFile] = {}

    @property
    def edited(self) -> list[EditedFile]:
        return list(self._edited.values())

    def edit(self, result: StepResult) -> bool:
        """Make all of a step's edits, or none of them if the text is not where it should be."""
        by_file = defaultdict(list)
        for edit in result.edits:
            by_file[_file_of(edit, result)].append(edit)
        if not by_file.keys() <= self._contents.keys():
            return False
        try:
            changes = {path: self._file(path).changes(edits) for path, edits in by_file.items()}
        except Misplaced:
            return False
        for path, its_changes in changes.items():
            self._edited.setdefault(self.real(path), self._file(path)).apply(its_changes)
        return True

    def _file(self, path: str) -> EditedFile:
        if self.real(path) not in self._files:
            self._files[self.real(path)] = EditedFile(path, self._contents[path])
        return self._files[self.real(path)]


class _Trial:
    """Tries edits on a copy of a page and reads it again, to see that they have only their effect.

    A new response could read as a fence or a marker, or need escapes in YAML or HTML.
    """

    def __init__(self, page: Page, settings: DocsSettings) -> None:
        self._page = page
        self._rules = rules_for(page, settings)
        self._before = self._read({})
        self._outline = _outline(self._before)

    def sound(self, results: list[StepResult]) -> list[StepResult]:
        """The steps whose edits change their own claims as meant, and nothing else."""
        files = _Files(self._page.files)
        results = [result for result in results if files.edit(result)]
        try:
            after = self._read({each.path: each.content for each in files.edited})
        except Refusal:
            after = None
        if after is not None and _outline(after) == self._outline:
            claims = {
                (recipe.path, old.line): new.expected
                for recipe, edited in zip(self._before, after, strict=True)
                for old, new in zip(recipe.steps, edited.steps, strict=True)
            }
            return [
                each for each in results if _reads_back(each, claims.get((each.path, each.line)))
            ]
        if len(results) < 2:
            return []
        middle = len(results) // 2
        return self.sound(results[:middle]) + self.sound(results[middle:])

    def _read(self, changed: dict[str, bytes]) -> list[Recipe]:
        page = self._page
        if page.description:
            page = with_content(page, page.description, changed.get(page.path, page.content))
        return read_recipes(page if page.description else page.with_files(changed), self._rules)


def _outline(recipes: list[Recipe]) -> list[object]:
    """All that an update must not change: the commands, and the findings around them."""
    return [
        (
            [
                (re.sub(_CLAIM_COMMENT, "", x.source), x.expected.shown is None)
                for x in recipe.steps
            ],
            len(recipe.actions),
            [finding.code for finding in recipe.findings],
        )
        for recipe in recipes
    ]


def _reads_back(result: StepResult, claims: Expected | None) -> bool:
    """Whether `claims`, as read from the edited page, hold the new text of each of its edits."""
    if claims is None:
        return False
    # Output that is set aside is compared, and so edited, only under `response = "compare"`.
    shown = claims.shown or (claims.uncompared.shown if claims.uncompared else None)
    heads = shown.heads if shown else []
    statuses = {str(claims.status), *(str(head.status) for head in heads)}
    headers = {each.value for head in heads for each in head.headers}
    body = shown.body.split() if shown else None
    return all(
        edit.new in (statuses if edit.is_status else headers)
        if edit.is_status or edit.is_inside
        else edit.new.split() == body
        for edit in result.edits
    )


def _undisputed(
    sound: list[StepResult], results: list[StepResult], files: _Files
) -> list[StepResult]:
    """Leave out the edits to text that several steps share, unless all of them want the same."""
    wishes: dict[Place, set[tuple[Edit, ...]]] = defaultdict(set)
    accepted = set(map(id, sound))

    def claims_of(result: StepResult) -> Iterator[tuple[Place, tuple[Edit, ...]]]:
        expected = result.expected
        edits = result.edits if id(result) in accepted else []
        if expected.status_line:
            own = tuple(x for x in edits if _is_of_status_claim(x, expected))
            yield (files.real(expected.status_path or result.path), -expected.status_line), own
        if shown := expected.shown:
            own = tuple(x for x in edits if not _is_of_status_claim(x, expected))
            yield (files.real(shown.path or result.path), shown.line), own

    for result in results:
        for place, edits in claims_of(result) if result.observed_status else ():
            wishes[place].add(edits)
    return [
        result
        for result in sound
        if all(len(wishes[place]) == 1 for place, edits in claims_of(result) if edits)
    ]


def _write(root: Path, files: list[EditedFile]) -> None:
    for file in files:
        if read_bytes(root / file.path, file.path) != file.original:
            message = "the file changed during the run, so nothing was rewritten"
            raise Refusal("unwritable-file", message, path=file.path, fix="run the update again")
    for file in files:
        write_atomic(root / file.path, file.content)
