"""`[[docs.steps]]`: options for single steps, chosen by their page, request and text."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from truegreen.core.findings import Finding
from truegreen.core.globs import path_matcher
from truegreen.core.messages import Request
from truegreen.docs.model import Recipe, Step
from truegreen.docs.read.marker_options import with_settings
from truegreen.docs.run.prepare import matches_request
from truegreen.docs.settings import StepSettings


def covers_page(rule: StepSettings, *paths: str) -> bool:
    """Whether a rule's `page` matches one of `paths`: the page, or the file it includes."""
    return not rule.globs or any(map(path_matcher(rule.globs), paths))


class StepRules:
    """The entries of `[[docs.steps]]`, looked up by page, since `--learn` may write hundreds."""

    def __init__(self, rules: Sequence[StepSettings]) -> None:
        # The positions of the entries that have covered a step.
        self.used: set[int] = set()
        self._by_globs: dict[tuple[str, ...], list[tuple[int, StepSettings]]] = {}
        for index, rule in enumerate(rules):
            self._by_globs.setdefault(rule.globs, []).append((index, rule))
        self.on_page = cache(self._on_page)

    def _on_page(self, page: str, path: str) -> list[tuple[int, StepSettings]]:
        groups = (each for each in self._by_globs.values() if covers_page(each[0][1], page, path))
        return sorted((entry for group in groups for entry in group), key=lambda entry: entry[0])


def covers_step(rule: StepSettings, requests: Sequence[Request], source: str) -> bool:
    """Whether a rule's `contains` and `request` match a step.

    `requests` has the step's request both as the page writes it and as it is sent.
    """
    if rule.contains and " ".join(rule.contains.split()) not in " ".join(source.split()):
        return False
    return not rule.request or any(matches_request(rule.request, each) for each in requests)


def with_rule(rule: StepSettings, step: Step, recipe: Recipe) -> tuple[Step, Recipe]:
    """A copy of the step with the rule's claims, and a recipe of it alone with its options."""
    expected = step.expected
    if rule.response == "none":
        expected = replace(expected, shown=None, uncompared=None)
    elif rule.response == "compare" and expected.uncompared:
        expected = replace(expected, shown=expected.uncompared.shown, uncompared=None)
    if rule.status:
        expected = replace(expected, status=rule.status, status_line=0)
    options = with_settings(recipe.options, rule)
    step = replace(step, expected=expected)
    return step, replace(recipe, options=options, actions=[step])


def idle_rules(rules: Sequence[StepSettings], used: set[int]) -> list[Finding]:
    """A note for each rule that covers no step, since a typo in it would otherwise go unseen."""
    notes = []
    for index, rule in enumerate(rules):
        if index not in used:
            named = " ".join(filter(None, [*rule.globs, rule.request, rule.contains]))
            message = f"no step matches entry {index + 1} of [[docs.steps]]: {named}"
            notes.append(Finding("idle-glob", "note", message))
    return notes
