"""Mistakes in how a block is written: an open fence, bad shell syntax, or nothing to check."""

import re

from truegreen.core.findings import Finding
from truegreen.core.step_errors import Broken
from truegreen.docs.model import ChangeDir, Recipe, Sleep
from truegreen.docs.read.languages import MAY_BE_SHELL
from truegreen.markup.blocks import Block, CodeBlock
from truegreen.shell.transcript import Statement

# A marker and the opening fence of its block, at the end of a block that should have closed before.
_SWALLOWED_MARKER = (
    r"(?im)^[ \t]*(?:<!--|\{/\*)\s*doccheck\b.*\n\s*(?:```|~~~)(?![\s\S]*?^[ \t]*(?:```|~~~))"
)


def syntax_errors(recipe: Recipe, block: CodeBlock, statements: list[Statement]) -> list[Finding]:
    """Report the other commands in a block that bash cannot parse: they stop its requests too."""
    if recipe.options.skip or block.language not in MAY_BE_SHELL:
        return []
    own = {step.line - block.line for step in recipe.steps}
    return [
        Finding(
            "broken-command",
            "fail",
            f"bash would refuse this block: {each.problem}",
            block.path,
            block.line + each.line,
            each.problem.fix,
            each.lines[0],
        )
        for each in statements
        if isinstance(each.problem, Broken) and each.line not in own and not each.is_prompted
    ]


def is_unterminated(block: CodeBlock) -> bool:
    return not block.closed or hides_marker(block)


def hides_marker(block: CodeBlock) -> bool:
    """Whether a fence that was left open has swallowed the next marker as plain text."""
    if "doccheck" not in block.text.lower():
        return False
    return not block.closed or re.search(_SWALLOWED_MARKER, block.text) is not None


def why_no_verdict(recipe: Recipe) -> str | None:
    """Why a marked block checks nothing, or `None` if it checks something."""
    steps = recipe.steps
    if not steps:
        is_empty = all(isinstance(action, Sleep | ChangeDir) for action in recipe.actions)
        return "holds neither a request nor an assignment" if is_empty else None
    # A step that cannot be read has a finding already, and its claim may be what was swallowed.
    if any(step.expected.claims or step.problem for step in steps):
        return None
    return "claims nothing"


def add_unterminated(recipe: Recipe, place: Block) -> Recipe:
    return add_failure(
        recipe, "unterminated-fence", "the code fence never closes", place, "close it"
    )


def add_failure(recipe: Recipe, code: str, message: str, place: Block, fix: str) -> Recipe:
    recipe.findings.append(Finding(code, "fail", message, place.path, place.line, fix))
    return recipe
