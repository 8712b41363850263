"""Code blocks that show a file which a request on the same page reads, as with `-d @note.json`."""

import re
from collections.abc import Sequence
from posixpath import basename, normpath

from truegreen.docs.model import LocalPipeline, Step
from truegreen.docs.read.prose_hints import is_about_answer
from truegreen.markup.blocks import Block, CodeBlock
from truegreen.shell.syntax import Command, Redirect

_FILE_ARGUMENT = r"""(?:[@<] ?|(?:-T|--upload-file|\bcat) +)["']?([\w./-]+\.\w+)"""

_PAYLOAD_ARGUMENT = r"((?:-[\w-]+=?)?@)(?:\./)?(\w+)\.json"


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
        return [_write(block, name) for name in sorted(self.names_of(block))]

    def lend_payload(self, steps: list[Step], before: Sequence[Block]) -> list[LocalPipeline]:
        """Give steps that read `payload.json` the JSON above them, if that is called "Payload".

        A page may do this for each of its examples, so each block is written under its own name.
        """
        above = next((x for x in reversed(before) if isinstance(x, CodeBlock)), None)
        if above is None or above.file_name or not above.text.lstrip().startswith(("{", "[")):
            return []
        called = set(re.findall(r"\w+", f"{above.heading} {above.intro} {above.title}".lower()))
        is_abridged = re.search(r"\.{3}|…|//", re.sub(r'"(?>[^"\\]|\\.)*+"', "", above.text))
        if is_abridged or is_about_answer(above.heading or above.intro):
            return []
        names = set()
        for command in (step.command for step in steps if step.command):
            for index, word in enumerate(command.words):
                found = re.fullmatch(_PAYLOAD_ARGUMENT, word) if isinstance(word, str) else None
                if found and found[2].lower() in called:
                    names.add(name := f"line-{above.line}-{found[2]}.json")
                    command.words[index] = found[1] + name
        return [_write(above, name) for name in sorted(names)]


def _write(block: CodeBlock, name: str) -> LocalPipeline:
    redirects = [Redirect("<<", block.text, 0), Redirect(">", name, 1)]
    return LocalPipeline(block.line, [Command(["cat"], [], redirects)])
