"""A page to its recipes, holding it to the rules of structure on the way."""

import re
from collections.abc import Iterator
from posixpath import normpath

from msgspec import Struct

from truegreen.core.findings import Finding
from truegreen.docs.clients import PROGRAMS
from truegreen.docs.model import Action, ChangeDir, Recipe, RecipeOptions, Sleep, Step
from truegreen.docs.pages import Page
from truegreen.docs.read.languages import MAY_BE_SHELL
from truegreen.docs.read.marker_options import marker_options, page_options
from truegreen.docs.read.response_block import LOOK_AHEAD, read_following
from truegreen.docs.read.shell_block import STATUS_CLAIM, BlockReader, client_steps
from truegreen.docs.settings import DocsSettings
from truegreen.markup.blocks import Block, CodeBlock, Marker, Prose

# A block with none of these changes no variable, file or folder.
_MAY_LEAVE_STATE = r"[=>]|\b(?:cd|read|unset|for|sed|perl|tee|cp|mv) "
# A marker and the start of its block, whose closing fence then closed the block around them.
_SWALLOWED = (
    r"(?im)^[ \t]*(?:<!--|\{/\*)\s*doccheck\b.*\n\s*(?:```|~~~)(?![\s\S]*?^[ \t]*(?:```|~~~))"
)


class Rules(Struct, frozen=True):
    """All of the config that reading a page depends on."""

    options: RecipeOptions
    reads_all: bool
    # A setup page may do nothing but set variables for the others.
    is_setup: bool = False


def rules_for(page: Page, settings: DocsSettings) -> Rules:
    is_setup = page.path in map(normpath, settings.setup)
    return Rules(page_options(settings, page.path), settings.all, is_setup)


def read_recipes(page: Page, rules: Rules) -> list[Recipe]:
    return recipes_in(page.blocks, rules)


def recipes_in(blocks: list[Block], rules: Rules) -> list[Recipe]:
    recipes = list(_PageReader(blocks, rules.options).recipes(rules.reads_all))
    if rules.is_setup or any(recipe.steps for recipe in recipes):
        return recipes
    return [recipe for recipe in recipes if recipe.is_marked or recipe.findings]


class _PageReader:
    def __init__(self, blocks: list[Block], options: RecipeOptions) -> None:
        self._options = options
        self._blocks = blocks
        self._next = 0

    def recipes(self, reads_all: bool) -> Iterator[Recipe]:
        while self._next < len(self._blocks):
            block = self._blocks[self._next]
            self._next += 1
            if isinstance(block, Marker):
                yield self._marked(block)
            elif isinstance(block, CodeBlock):
                recipe = self._unmarked(block) if reads_all else None
                if recipe := recipe or self._passed_over(block):
                    yield recipe
            elif reads_all and isinstance(block, Prose) and client_steps(block):
                recipe = Recipe(block.path, False, self._options)
                self._read(recipe, block)
                yield recipe

    def _marked(self, marker: Marker) -> Recipe:
        recipe = Recipe(marker.path, True, self._options)
        block = self._blocks[self._next] if self._next < len(self._blocks) else None
        self._next += isinstance(block, CodeBlock)
        try:
            if marker.name.lower() != "doccheck":
                raise ValueError(f"`{marker.name}` is nearly a marker, but a marker is `doccheck`")
            if marker.options:
                recipe.options = marker_options(marker.options, self._options)
        except ValueError as error:
            fix = "correct the marker; its block was not run"
            return _failed(recipe, "bad-marker", str(error), marker.line, fix)
        if not isinstance(block, CodeBlock):
            message, fix = "no code block follows the marker", "put it right above its block"
            return _failed(recipe, "marker-without-block", message, marker.line, fix)
        if _is_open(block):
            return _unterminated(recipe, marker.line)
        self._read(recipe, block)
        if not recipe.options.skip and (reason := _why_no_verdict(recipe)):
            fix = "end a command with `# -> 200`, or show its response"
            _failed(recipe, "no-verdict", f"the marked block {reason}", marker.line, fix)
        return recipe

    def _unmarked(self, block: CodeBlock) -> Recipe | None:
        is_shell, text = block.language in MAY_BE_SHELL, block.text
        may_matter = is_shell and re.search(_MAY_LEAVE_STATE, text)
        if not (may_matter or PROGRAMS.are_named_in(text) or client_steps(block)):
            return None
        recipe = Recipe(block.path, False, self._options)
        self._read(recipe, block)
        # In a Dockerfile or a program, a request inside another command is not the reader's to run.
        if any(
            is_shell or step.command or PROGRAMS.form_starting(step.source) for step in recipe.steps
        ):
            is_open = _is_open(block)
            return _unterminated(self._empty(block), block.line - 1) if is_open else recipe
        recipe.actions = [each for each in recipe.actions if not isinstance(each, Step | Sleep)]
        recipe.findings = [each for each in recipe.findings if each.outcome == "note"]
        return recipe if is_shell and not _hides_marker(block) else None

    def _passed_over(self, block: CodeBlock) -> Recipe | None:
        """What was plainly meant to be checked must not be left out in silence."""
        if _hides_marker(block):
            return _unterminated(self._empty(block), block.line - 1)
        claim = STATUS_CLAIM.search(block.text)
        if not claim or block.language not in MAY_BE_SHELL or "doccheck" in block.text:
            return None
        if not PROGRAMS.form_run_by(block.text):
            return None
        line = block.line + block.text.count("\n", 0, claim.start())
        message = "this status claim is not checked, as its block has no marker"
        fix = "put `<!-- doccheck -->` above the block"
        recipe = self._empty(block)
        recipe.findings.append(Finding("unmarked-claim", "note", message, block.path, line, fix))
        return recipe

    def _empty(self, block: CodeBlock) -> Recipe:
        return Recipe(block.path, False, self._options)

    def _read(self, recipe: Recipe, block: CodeBlock | Prose) -> None:
        reader = BlockReader(recipe, block)
        response = recipe.options.response
        if reader.waiting and response != "none":
            following = self._blocks[self._next : self._next + LOOK_AHEAD]
            self._next += read_following(reader, following, response == "text")
        recipe.actions = [each for each in recipe.actions if not _lacks_response(each)]


def _lacks_response(action: Action) -> bool:
    return isinstance(action, Step) and action.needs_response and not action.expected.claims


def _is_open(block: CodeBlock) -> bool:
    return not block.closed or _hides_marker(block)


def _hides_marker(block: CodeBlock) -> bool:
    """A fence that lacks its end takes in the next marker, which is then only text."""
    if "doccheck" not in block.text.lower():
        return False
    return not block.closed or re.search(_SWALLOWED, block.text) is not None


def _why_no_verdict(recipe: Recipe) -> str | None:
    steps = recipe.steps
    if not steps:
        is_empty = all(isinstance(action, Sleep | ChangeDir) for action in recipe.actions)
        return "holds neither a request nor an assignment" if is_empty else None
    for step in steps:
        # A step that cannot be read is red already, and its claim may be what was swallowed.
        if step.expected.status is not None or step.expected.shown or step.problem:
            return None
    return "claims nothing"


def _unterminated(recipe: Recipe, line: int) -> Recipe:
    return _failed(recipe, "unterminated-fence", "the code fence never closes", line, "close it")


def _failed(recipe: Recipe, code: str, message: str, line: int, fix: str) -> Recipe:
    recipe.findings.append(Finding(code, "fail", message, recipe.path, line, fix))
    return recipe
