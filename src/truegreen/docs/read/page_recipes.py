"""Reading a page into recipes, one for each block that matters, and checking its markers."""

import re
from collections.abc import Iterator
from posixpath import normpath

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.findings import Finding
from truegreen.docs.claim_patterns import STATUS_CLAIM
from truegreen.docs.clients import PROGRAMS
from truegreen.docs.model import Action, Recipe, RecipeOptions, Sleep, Step, UnknownWrite
from truegreen.docs.pages import Page
from truegreen.docs.read.block_errors import (
    add_failure,
    add_unterminated,
    hides_marker,
    is_unterminated,
    syntax_errors,
    why_no_verdict,
)
from truegreen.docs.read.counted_forms import counted_forms
from truegreen.docs.read.languages import MAY_BE_SHELL
from truegreen.docs.read.marker_options import marker_options, page_options
from truegreen.docs.read.prose_hints import says_json
from truegreen.docs.read.request_blocks import (
    heads_an_example,
    is_get_to_fill,
    take_body,
    take_repeats,
    unread_raw_requests,
)
from truegreen.docs.read.response_block import LOOK_AHEAD, read_following
from truegreen.docs.read.script_stops import StopTracker
from truegreen.docs.read.shell_block import BlockReader, client_steps
from truegreen.docs.read.shown_files import ShownFiles
from truegreen.docs.read.unread import (
    account_for_calls,
    code_with_requests,
    is_only_code,
    unread_in_prose,
    unread_include,
)
from truegreen.docs.settings import DocsSettings
from truegreen.markup.blocks import Block, CodeBlock, Marker, Prose, UnreadInclude
from truegreen.shell.transcript import Statement

# A block with none of these changes no variable, file, folder or shell option.
_MAY_LEAVE_STATE = r"[=>]|\b(?:cd|read|set|unset|for|sed|perl|tee|cp|mv) "

# How many blocks above a command its payload may stand.
_LOOK_BACK = 8


class ReadRules(Struct, frozen=True):
    """All of the config that reading a page depends on. It is part of the cache's key."""

    options: RecipeOptions
    runs_unmarked: bool
    # A setup page may do nothing but set variables for the others.
    is_setup: bool = False
    # The forms to replay. Empty means all.
    forms: tuple[str, ...] = ()
    # The reason, for each included file that `[[docs.pages]]` skips.
    skipped_files: dict[str, str] = {}

    def replays(self, step: Step) -> bool:
        return not self.forms or step.form in self.forms


def rules_for(page: Page, settings: DocsSettings) -> ReadRules:
    return ReadRules(
        page_options(settings, page.path),
        settings.all,
        page.path in map(normpath, settings.setup),
        settings.forms,
        {path: why for path in page.included if (why := page_options(settings, path).skip)},
    )


def read_recipes(page: Page, rules: ReadRules) -> list[Recipe]:
    def read(blocks: list[Block], options: RecipeOptions) -> list[Recipe]:
        return recipes_in(blocks, replace(rules, options=options, forms=()))

    if page.description:
        from truegreen.docs.read.openapi_recipes import description_recipes

        recipes = description_recipes(page.description, rules.options, read)
        return [_leave_out_forms(recipe, rules) for recipe in recipes]
    return recipes_in(page.blocks, rules)


def recipes_in(blocks: list[Block], rules: ReadRules) -> list[Recipe]:
    recipes = list(_PageReader(blocks, rules).recipes())
    has_steps = rules.is_setup or any(recipe.steps for recipe in recipes)
    for recipe in recipes:
        # Variables and files are of no use on a page with no request.
        if not (has_steps or recipe.is_marked):
            recipe.actions = []
    return [x for x in recipes if x.is_marked or x.actions or x.findings or x.not_replayed]


class _PageReader:
    """Walks a page's blocks in order, and makes a recipe of each."""

    def __init__(self, blocks: list[Block], rules: ReadRules) -> None:
        self._rules = rules
        # A copy, because a request takes its body and its repeats out of the list.
        self._blocks = list(blocks)
        self._next = 0
        self._stops = StopTracker()
        self._files = ShownFiles(blocks)

    def recipes(self) -> Iterator[Recipe]:
        # A page may show a file only below the first command that reads it.
        yield from map(self._file, reversed(self._files.blocks))
        while block := self._peek():
            self._next += 1
            if isinstance(block, Marker):
                yield self._marked(block)
            elif isinstance(block, CodeBlock) and self._files.names_of(block):
                yield self._file(block)
            else:
                recipe = self._unmarked(block)
                yield recipe if self._rules.runs_unmarked else self._only_counted(recipe, block)

    def _peek(self) -> Block | None:
        return self._blocks[self._next] if self._next < len(self._blocks) else None

    def _new_recipe(self, block: Block, is_marked: bool = False) -> Recipe:
        options = self._rules.options
        if reason := self._rules.skipped_files.get(block.path):
            options = replace(options, skip=reason)
        return Recipe(block.path, is_marked, options)

    def _file(self, block: CodeBlock) -> Recipe:
        return replace(self._new_recipe(block), actions=list(self._files.writes(block)))

    def _marked(self, marker: Marker) -> Recipe:
        block = self._peek()
        spans = code_with_requests(block) if isinstance(block, Prose) else []
        if not (isinstance(block, CodeBlock | UnreadInclude) or spans or _is_request(block)):
            block = None
        self._next += block is not None
        recipe = self._new_recipe(block or marker, is_marked=True)
        try:
            if marker.name.lower() != "doccheck":
                raise ValueError(f"`{marker.name}` is nearly a marker, but a marker is `doccheck`")
            if marker.options:
                recipe.options = marker_options(marker.options, recipe.options)
        except ValueError as error:
            fix = "correct the marker; its block was not run"
            return add_failure(recipe, "bad-marker", str(error), marker, fix)
        if block is None or isinstance(block, Marker):
            message, fix = "no code block follows the marker", "put it right above its block"
            add_failure(recipe, "marker-without-block", message, marker, fix)
        elif isinstance(block, UnreadInclude):
            recipe.findings += [] if recipe.options.skip else [unread_include(block)]
        elif isinstance(block, CodeBlock) and is_unterminated(block):
            add_unterminated(recipe, marker)
        else:
            self._read_marked(recipe, _joined(spans) if spans else block, marker)
        return recipe

    def _read_marked(self, recipe: Recipe, block: CodeBlock | Prose, marker: Marker) -> None:
        statements = self._read(recipe, block)
        if isinstance(block, CodeBlock):
            account_for_calls(recipe, block, statements)
        is_left_out = recipe.steps and not any(map(self._rules.replays, recipe.steps))
        if not (recipe.options.skip or is_left_out) and (reason := why_no_verdict(recipe)):
            fix = "end a command with `# -> 200`, or show its response"
            add_failure(recipe, "no-verdict", f"the marked block {reason}", marker, fix)
        _leave_out_forms(recipe, self._rules)

    def _unmarked(self, block: CodeBlock | Prose | UnreadInclude) -> Recipe:
        recipe = self._new_recipe(block)
        if isinstance(block, UnreadInclude):
            recipe.findings += [] if recipe.options.skip else [unread_include(block)]
        elif isinstance(block, CodeBlock):
            self._read_code(recipe, block)
        elif client_steps(block):
            self._read(recipe, block)
        elif is_only_code(block) and (spans := code_with_requests(block)):
            self._read_code(recipe, spans[0])
        else:
            recipe.actions += unread_in_prose(block)
        _leave_out_forms(recipe, self._rules)
        return recipe

    def _read_code(self, recipe: Recipe, block: CodeBlock) -> None:
        recipe.not_replayed += counted_forms(block)
        is_shell, text = block.language in MAY_BE_SHELL, block.text
        may_leave_state = (
            is_shell and self._rules.runs_unmarked and re.search(_MAY_LEAVE_STATE, text)
        )
        statements: list[Statement] = []
        if may_leave_state or PROGRAMS.may_be_run_by(text) or client_steps(block):
            statements = self._read(recipe, block)
        # In a Dockerfile or a program, a request inside another command is not the reader's to run.
        if not any(is_shell or x.command or PROGRAMS.form_starting(x.source) for x in recipe.steps):
            actions = recipe.actions if is_shell else []
            recipe.actions = [each for each in actions if not isinstance(each, Step | Sleep)]
            recipe.findings = []
        if hides_marker(block) or (recipe.steps and not block.closed):
            recipe.actions, recipe.findings = [], []
            add_unterminated(recipe, replace(block, line=block.line - 1))
        elif statements:
            account_for_calls(recipe, block, statements)
        if not recipe.steps:
            recipe.actions += unread_raw_requests(block)

    def _only_counted(self, read: Recipe, block: Block) -> Recipe:
        """Reduce an unmarked block's recipe to a count of its examples, for a run without `all`.

        It gets a finding only if the author meant it to run: it has a status claim, or hides a
        marker.
        """
        recipe = self._new_recipe(block)
        recipe.not_replayed = read.examples
        if not isinstance(block, CodeBlock):
            return recipe
        claim = re.search(STATUS_CLAIM, block.text) if read.steps else None
        if hides_marker(block):
            recipe.findings = read.findings
        elif claim and block.language in MAY_BE_SHELL and "doccheck" not in block.text:
            line = block.line + block.text.count("\n", 0, claim.start())
            message = "this status claim is not checked, as its block has no marker"
            fix = "put `<!-- doccheck -->` above the block"
            recipe.findings = [Finding("unmarked-claim", "note", message, block.path, line, fix)]
        return recipe

    def _read(self, recipe: Recipe, block: CodeBlock | Prose) -> list[Statement]:
        """Read a block's actions into `recipe`, with the response that follows them."""
        is_run = (recipe.is_marked or self._rules.runs_unmarked) and not recipe.options.skip
        reader = BlockReader(recipe, self._stops if is_run else None)
        reader.read(block)
        if not (steps := recipe.steps):
            return reader.statements
        if isinstance(block, CodeBlock):
            steps[0].expected.is_json = len(steps) == 1 and says_json(block.intro)
            recipe.findings += syntax_errors(recipe, block, reader.statements)
        if not recipe.is_marked and ".json" in block.text:
            before = self._blocks[max(self._next - _LOOK_BACK, 0) : self._next - 1]
            recipe.actions[:0] = self._files.lend_payload(steps, before)
        if reader.waiting:
            step = reader.waiting[-1]
            take_body(step, self._blocks, self._next)
            if not (recipe.is_marked or step.needs_response):
                step.needs_response = heads_an_example(step, self._following(), self._steps_in)
            # The repeats of a skipped request must not be sent in its place.
            if (is_run or recipe.options.skip) and self._rules.replays(step):
                recipe.actions += take_repeats(step, self._blocks, self._next, self._steps_in)
            reader.waiting = [] if step.expected.shown else reader.waiting
        if recipe.options.response != "none":
            self._next += read_following(
                reader, self._following(), recipe.options.response == "text"
            )
        if _lacks_response(steps[-1]):
            # Output that was seen and not compared still shows that a GET is meant as an example.
            has_output = any(each.outcome == "unmeasured" for each in recipe.findings)
            steps[-1].needs_response = not (has_output and is_get_to_fill(block))
            recipe.findings = [] if steps[-1].needs_response else recipe.findings
        recipe.actions = [each for each in recipe.actions if not _lacks_response(each)]
        return reader.statements

    def _following(self) -> list[Block]:
        """The blocks in which to look for a response. A file that a command reads ends them."""
        blocks = self._blocks[self._next : self._next + LOOK_AHEAD]
        if not self._files.blocks:
            return blocks
        return blocks[: next((n for n, x in enumerate(blocks) if self._files.names_of(x)), None)]

    def _steps_in(self, block: CodeBlock) -> list[Step]:
        recipe = self._new_recipe(block)
        if PROGRAMS.may_be_run_by(block.text) or client_steps(block):
            BlockReader(recipe).read(block)
        return recipe.steps


def _leave_out_forms(recipe: Recipe, rules: ReadRules) -> Recipe:
    """Take out the steps of forms that `forms` does not list, and count them."""
    actions: list[Action] = []
    for action in recipe.actions:
        if not isinstance(action, Step) or rules.replays(action):
            actions.append(action)
        else:
            recipe.not_replayed.append(action.form)
            actions += [UnknownWrite(action.line, action.capture)] if action.capture else []
    had_steps, recipe.actions = bool(recipe.steps), actions
    if had_steps and not recipe.steps:
        recipe.findings = []
    return recipe


def _is_request(block: Block | None) -> bool:
    return isinstance(block, Prose) and bool(client_steps(block))


def _joined(spans: list[CodeBlock]) -> CodeBlock:
    """A paragraph's inline commands as one block."""
    return replace(spans[0], text="\n".join(span.text for span in spans))


def _lacks_response(action: Action) -> bool:
    return isinstance(action, Step) and action.needs_response and not action.expected.claims
