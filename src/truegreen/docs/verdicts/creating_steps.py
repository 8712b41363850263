"""Finding the step elsewhere in the docs that would create the data which another one lacks."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping
from urllib.parse import unquote

from truegreen.docs.model import StepResult
from truegreen.docs.responses.find_ids import words_in
from truegreen.docs.step_names import StepId, step_id

_CREATING = ("POST", "PUT")
_MOST_CANDIDATES = 20


class CreatingSteps:
    """An index of the docs' successful or unsent writes, by path and by the words in them.

    The pages in `setup` are left out: they have run already, so they cannot be the fix.
    `known` has the creating step for those that miss a named record.
    """

    def __init__(
        self, steps: list[StepResult], setup: Container[str], known: Mapping[StepId, StepResult]
    ) -> None:
        self._known = {name: each for name, each in known.items() if each.page not in setup}
        self._by_word: dict[str, list[StepResult]] = defaultdict(list)
        self._by_path: dict[str, list[StepResult]] = defaultdict(list)
        for step in (each for each in steps if each.page not in setup):
            # One that was refused created nothing. One that was not sent still might.
            if (
                step.method in _CREATING
                and (step.observed_status or 0) < 400
                and not step.facts.error
            ):
                self._by_path[step.request_path.rstrip("/")].append(step)
                for word in long_words_in(f"{unquote(step.target)} {step.source}"):
                    self._by_word[word].append(step)

    def of(self, step: StepResult) -> StepResult | None:
        """Find a write on another page that names the missing record, or is on its collection."""
        creator = self._known.get(step_id(step))
        if creator and creator.page != step.page and (creator.observed_status or 0) < 400:
            return creator
        path = step.request_path.rstrip("/")
        named = record_named(step)
        naming = min((self._by_word.get(word, []) for word in sorted(named)), key=len, default=[])
        on_path = [*self._by_path.get(path, ()), *self._by_path.get(path.rpartition("/")[0], ())]
        candidates = (naming if named else on_path)[:_MOST_CANDIDATES]
        others = [
            each
            for each in candidates
            if each.page != step.page
            and (each.method, each.request_path.rstrip("/")) != (step.method, path)
        ]
        # A write that says "create", or is nearer the root, is likelier to make the record.
        return min(
            others,
            key=lambda each: (
                "create" not in each.source.lower(),
                each.request_path.rstrip("/").count("/"),
            ),
            default=None,
        )


def record_named(step: StepResult) -> set[str]:
    """The words of the request that its error quotes: the name of the missing record."""
    quoted = re.findall(r"""[`'"\[]([^`'"\]]+)[`'"\]]|: (\S+)$""", step.facts.error)
    named = long_words_in(" ".join(map("".join, quoted)))
    in_url = named & long_words_in(unquote(step.target))
    return in_url or (named & long_words_in(step.source) if step.observed_status == 404 else set())


def long_words_in(text: str) -> set[str]:
    """The words of two or more characters. A single one turns up anywhere by chance."""
    return {word for word in words_in(text) if len(word) > 1}
