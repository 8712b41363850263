"""A page to its recipes, holding it to the rules of structure on the way."""

from collections.abc import Iterator

from truegreen.core.findings import Finding
from truegreen.docs.pages import Page
from truegreen.docs.recipes.block import BlockReader
from truegreen.docs.recipes.model import Action, Recipe, Sleep, Step
from truegreen.docs.recipes.options import Options, marker_options, page_options
from truegreen.docs.recipes.outputs import (
    introduces_request,
    may_be_output,
    output_in_block,
    speaks_of_answer,
)
from truegreen.docs.settings import DocsSettings
from truegreen.docs.shown.reading import Shown
from truegreen.markup.blocks import Block, CodeBlock, Marker, Prose
from truegreen.markup.reading import read_blocks
from truegreen.shell.transcript import runs_curl

_SHELLS = frozenset(
    {"", "sh", "bash", "zsh", "shell", "console", "terminal", "text", "txt", "plaintext", "curl"}
    | {"shell-session", "sh-session", "shellsession", "shellscript", "shell-script", "none"}
)


def read_recipes(page: Page, settings: DocsSettings) -> Iterator[Recipe]:
    """One at a time, so that the next can be read while a request is under way."""
    reads_all = settings.all and b"curl" in page.content
    # A near miss of a marker has one of its halves right.
    if reads_all or any(half in page.content.lower() for half in (b"doc", b"check")):
        yield from _PageReader(page, page_options(settings, page.path)).recipes(reads_all)


class _PageReader:
    def __init__(self, page: Page, options: Options) -> None:
        self._path = page.path
        self._options = options
        self._blocks = read_blocks(page.text, page.path)
        self._next = 0

    def recipes(self, reads_all: bool) -> Iterator[Recipe]:
        while block := self._peek():
            self._next += 1
            if isinstance(block, Marker):
                yield self._marked(block)
            elif reads_all and isinstance(block, CodeBlock) and (recipe := self._unmarked(block)):
                yield recipe

    def _peek(self, ahead: int = 0) -> Block | None:
        index = self._next + ahead
        return self._blocks[index] if index < len(self._blocks) else None

    def _marked(self, marker: Marker) -> Recipe:
        recipe = Recipe(self._path, True, self._options)
        block = self._peek()
        self._next += isinstance(block, CodeBlock)
        try:
            if marker.name.lower() != "doccheck":
                raise ValueError(f"`{marker.name}` is nearly a marker, but a marker is `doccheck`")
            if marker.options:
                recipe.options = marker_options(marker.options, self._options)
        except ValueError as error:
            return _failed(
                recipe,
                "bad-marker",
                str(error),
                marker.line,
                "correct the marker; its block was not run",
            )
        if not isinstance(block, CodeBlock):
            fix = "put the marker right above its code block"
            return _failed(
                recipe, "marker-without-block", "no code block follows the marker", marker.line, fix
            )
        if not block.closed:
            return _unterminated(recipe, marker.line)
        self._read(recipe, block)
        if not recipe.options.skip and (reason := _why_no_verdict(recipe)):
            fix = "end a command with `# -> 200`, or show its response"
            _failed(recipe, "no-verdict", f"the marked block {reason}", marker.line, fix)
        return recipe

    def _unmarked(self, block: CodeBlock) -> Recipe | None:
        is_shell = block.language in _SHELLS
        if not ("curl" in block.text or (is_shell and ("=" in block.text or "<<" in block.text))):
            return None
        recipe = Recipe(self._path, False, self._options)
        self._read(recipe, block)
        # In a Dockerfile or a program, curl inside another command is not the reader's to run.
        if not any(
            is_shell or step.curl or step.source.startswith("curl") for step in recipe.steps
        ):
            actions: list[Action] = [
                each for each in recipe.actions if not isinstance(each, Step | Sleep)
            ]
            return Recipe(self._path, False, self._options, actions) if is_shell else None
        if not block.closed:
            return _unterminated(Recipe(self._path, False, self._options), block.line - 1)
        return recipe

    def _read(self, recipe: Recipe, block: CodeBlock) -> None:
        reader = BlockReader(recipe, block)
        if reader.waiting and recipe.options.response != "none":
            self._read_next_block(reader, recipe.options.response == "text")

    def _read_next_block(self, reader: BlockReader, allows_text: bool) -> None:
        between = self._prose_ahead()
        block = self._peek(len(between))
        if not isinstance(block, CodeBlock) or (
            runs_curl(block.text) and block.text.lstrip()[:1] not in "{[H*<"
        ):
            return
        responses = output_in_block(block, allows_text)
        paragraphs = [each.text for each in between if not each.is_heading]
        if not responses:
            if (
                may_be_output(block)
                and len(paragraphs) < 2
                and not _leads_to_request(paragraphs, block)
            ):
                fix = "set response=text to compare it as text"
                reader.not_compared(block.line, "it is neither JSON nor HTTP", fix)
        elif len(paragraphs) > 1:
            reader.not_compared(
                block.line, "more than one paragraph lies between it and the command"
            )
        elif not responses[0].heads and _leads_to_request(paragraphs, block):
            reader.not_compared(block.line, "it is introduced as a request or a config")
        else:
            self._next += len(between) + 1
            self._join_body(responses)
            reader.give(responses)

    def _prose_ahead(self) -> list[Prose]:
        """A heading ends the search, unless it is one such as "Response"."""
        between: list[Prose] = []
        while isinstance(prose := self._peek(len(between)), Prose) and len(between) < 4:
            if prose.is_heading and not speaks_of_answer(prose.text):
                break
            between.append(prose)
        return between

    def _join_body(self, responses: list[Shown]) -> None:
        """Some pages show the head in one block and the body in the next."""
        last, block = responses[-1], self._peek()
        if last.heads and not last.body and isinstance(block, CodeBlock):
            body = None if runs_curl(block.text) else output_in_block(block, False)
            if body and not body[0].heads:
                body[0].heads = last.heads
                responses[-1] = body[0]
                self._next += 1


def _leads_to_request(paragraphs: list[str], block: CodeBlock) -> bool:
    if block.title and speaks_of_answer(block.title):
        return False
    return any(introduces_request(text) for text in (*paragraphs, block.title) if text)


def _why_no_verdict(recipe: Recipe) -> str | None:
    steps = recipe.steps
    if not steps:
        is_empty = all(isinstance(action, Sleep) for action in recipe.actions)
        return "holds neither a curl command nor an assignment" if is_empty else None
    # A step that cannot be read is red already, and its claim may be what was swallowed.
    has_claim = any(step.status is not None or step.shown or step.problem for step in steps)
    return None if has_claim else "claims nothing"


def _unterminated(recipe: Recipe, line: int) -> Recipe:
    return _failed(recipe, "unterminated-fence", "the code fence never closes", line, "close it")


def _failed(recipe: Recipe, code: str, message: str, line: int, fix: str) -> Recipe:
    recipe.findings.append(Finding(code, "fail", message, recipe.path, line, fix))
    return recipe
