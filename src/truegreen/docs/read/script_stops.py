"""Where a script would stop: at a guarded `exit`, and under `set -e` at any request that fails."""

import re

from truegreen.docs.model import Action, ScriptStop, Step
from truegreen.docs.read.shell_actions import name_of
from truegreen.shell.syntax import Pipeline
from truegreen.shell.transcript import Statement


class StopTracker:
    """Follows `set -e` and `set -o pipefail` through the blocks of one page."""

    def __init__(self) -> None:
        self._page_options: set[str] = set()
        self._options = self._page_options
        self._has_step = False

    def start_block(self, text: str) -> None:
        """Begin a block. One that starts with `#!` is a script, and has its own options."""
        shebang = re.match(r"\s*#!.*", text)
        self._options = set() if shebang else self._page_options
        self._has_step = False
        if shebang:
            self._set(shebang[0].split())

    def with_stops(
        self, statement: Statement, placed: list[tuple[int, Action]], first_line: int
    ) -> list[Action]:
        """A statement's actions, with a `ScriptStop` at each place where the shell may stop."""
        by_start: dict[int, list[Action]] = {}
        for start, action in placed:
            by_start.setdefault(start, []).append(action)
        actions: list[Action] = []
        step: Step | None = None
        follows_or = False
        pipelines = statement.pipelines or [Pipeline(0)]
        for index, pipeline in enumerate(pipelines):
            line = first_line + statement.line_at(max(pipeline.start, statement.start))
            own = by_start.get(pipeline.start, [])
            actions += own
            follows_or = follows_or or (step is not None and pipeline.condition == "||")
            name = name_of(pipeline.commands[0]) if pipeline.commands else ""
            if steps := [each for each in own if isinstance(each, Step)]:
                step, follows_or, self._has_step = steps[-1], False, True
                is_tested = any(each.condition for each in pipelines[index + 1 : index + 2])
                if "errexit" in self._options and not is_tested:
                    actions.append(self._stop(line, "`set -e`", step))
            elif name == "set":
                self._set([word for word in pipeline.commands[0].words if isinstance(word, str)])
            elif name in ("exit", "return") and self._has_step:
                if step and follows_or:
                    actions.append(self._stop(line, f"`{name}`", step))
                elif pipeline.condition or pipeline.within:
                    actions.append(self._stop(line, f"`{name}`", None))
                    if step and pipeline.condition == "&&" and not pipeline.within:
                        actions[-1] = ScriptStop(line, f"`{name}`", "success", self._is_script)
        return actions

    @property
    def _is_script(self) -> bool:
        return self._options is not self._page_options

    def _stop(self, line: int, cause: str, tested: Step | None) -> ScriptStop:
        """A stop that depends on the exit status of `tested`, or else on any error."""
        is_exact = tested is not None and not (tested.filters and "pipefail" in self._options)
        return ScriptStop(line, cause, "failure" if is_exact else "any-error", self._is_script)

    def _set(self, words: list[str]) -> None:
        for word, following in zip(words, [*words[1:], ""], strict=True):
            if re.fullmatch(r"[-+][a-zA-Z]+", word):
                names = {"errexit"} if "e" in word else set()
                names |= {following} if word.endswith("o") else set()
                change = self._options.update if word[0] == "-" else self._options.difference_update
                change(names)
