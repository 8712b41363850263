"""Code blocks that show a file which a request on the same page reads, as with `-d @note.json`."""

import re
from posixpath import basename, normpath

from truegreen.docs.model import LocalPipeline
from truegreen.markup.blocks import Block, CodeBlock
from truegreen.shell.syntax import Command, Redirect

_FILE_ARGUMENT = r"""(?:[@<] ?|(?:-T|--upload-file|\bcat) +)["']?([\w./-]+\.\w+)"""


class ShownFiles:
    """Finds the blocks whose title is a file name that a command on the page reads."""

    def __init__(self, blocks: list[Block]) -> None:
        code = [block for block in blocks if isinstance(block, CodeBlock)]
        named = [block for block in code if block.file_name]
        used = {x for block in code if named for x in re.findall(_FILE_ARGUMENT, block.text)}
        # The page may name a folder in the title and not in the command, or the other way round.
        self._names: dict[str, set[str]] = {}
        for name in used:
            self._names.setdefault(basename(name), set()).add(normpath(name))
        self.blocks = [block for block in named if self.names_of(block)]

    def names_of(self, block: Block) -> set[str]:
        """The names by which commands read `block`. Empty if it is not such a file."""
        if not isinstance(block, CodeBlock):
            return set()
        shown = normpath(block.file_name)
        names = self._names.get(basename(shown), set())
        return {x for x in names if f"/{x}".endswith(f"/{shown}") or shown.endswith(f"/{x}")}

    def writes(self, block: CodeBlock) -> list[LocalPipeline]:
        """What `cat > NAME <<'EOF'` would do, for each of the block's names."""
        content = Redirect("<<", block.text, 0)
        return [
            LocalPipeline(block.line, [Command(["cat"], [], [content, Redirect(">", name, 1)])])
            for name in sorted(self.names_of(block))
        ]
