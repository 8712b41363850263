"""A page's blocks, with the blocks of whatever it includes in their place.

Each include is first replaced with a small code block that holds only a token. The page's own
parser then shows whether it is real, commented out, quoted, or inside a fence.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from textwrap import dedent

from msgspec import Struct
from msgspec.structs import replace

from truegreen.core.data_files import load_data_file
from truegreen.core.findings import Refusal
from truegreen.core.patterns import lazy_pattern
from truegreen.markup.blocks import Block, CodeBlock, Prose, UnreadInclude
from truegreen.markup.context import add_context
from truegreen.markup.excerpts import NoSuchPart, excerpt
from truegreen.markup.formats import FORMATS, Format, format_of, parse_blocks, with_newlines
from truegreen.markup.include_syntax import Include, IncludeRule, custom_includes, near_misses
from truegreen.markup.inline_code import CODE_SPAN

# The text of a file, by its path from the project root, or `None` if there is no such file.
# Raises `Refusal` for one that may not or cannot be read.
Reader = Callable[[str], str | None]

MAX_DEPTH = 20
# For one page, with all that it includes.
MAX_INCLUDES = 2000
MAX_INCLUDED_CHARACTERS = 32_000_000

# Unicode sets these two aside for a program's own use.
_TOKEN = "\ufdd0{}\ufdd1"
_TOKENS = lazy_pattern(_TOKEN.format("[0-9]+"))
# The language of a file that is included as code. Other files hold no example that we can read.
_LANGUAGES = {"": "", ".txt": "", ".json": "json", ".http": "http", ".rest": "http", ".curl": "sh"}
_LANGUAGES |= {".sh": "sh", ".bash": "bash", ".zsh": "zsh"}


class _Unread(Exception):
    """Says why an include cannot be followed."""


class _Source(Struct, frozen=True):
    """Text that is read as a page: a whole file, or the part of one from `line` on."""

    path: str
    text: str
    format: Format
    line: int = 1


class _Use(Struct, frozen=True):
    """An include, where it stands."""

    include: Include
    path: str
    line: int
    written: str


def has_includes(text: str, path: str, rules: Sequence[IncludeRule]) -> bool:
    """Whether the page may include something. This is much quicker than reading its blocks."""
    return bool(_find(_Source(path, with_newlines(text), format_of(path)), rules))


def read_with_includes(
    text: str, path: str, read: Reader, rules: Sequence[IncludeRule] = ()
) -> list[Block]:
    blocks = _Expander(read, rules).blocks(_Source(path, with_newlines(text), format_of(path)))
    add_context(blocks)
    return blocks


class _Expander:
    def __init__(self, read: Reader, rules: Sequence[IncludeRule]) -> None:
        self._read = read
        self._rules = rules
        # The page, then each source that the one before it includes.
        self._open: list[_Source] = []
        self._count = self._characters = 0

    def blocks(self, source: _Source) -> list[Block]:
        text, uses = _with_tokens(source, _find(source, self._rules))
        self._open.append(source)
        blocks = []
        for block in parse_blocks(text, source.path, source.format):
            block.line += source.line - 1
            if uses and isinstance(block, CodeBlock):
                blocks += self._in_code(block, uses)
            elif uses and isinstance(block, Prose):
                blocks += self._in_prose(block, uses)
            else:
                blocks.append(block)
        self._open.pop()
        return blocks

    def _in_prose(self, prose: Prose, uses: dict[str, _Use]) -> list[Block]:
        """What is included in the middle of a paragraph comes after it."""
        tokens = [each for each in _TOKENS.findall(prose.text) if each in uses]
        if not tokens:
            return [prose]
        quoted = {
            x for span in CODE_SPAN.finditer(prose.text) for x in _TOKENS.findall(span[2] or "")
        }
        placeholder = self._open[-1].format.placeholder % _TOKENS.pattern
        own = [prose] if re.sub(placeholder, "", prose.text).strip() else []
        prose.text = self._restored(prose.text, uses)
        real = (uses[token] for token in tokens if token not in quoted)
        return [*own, *(block for use in real for block in self._follow(use, None))]

    def _in_code(self, block: CodeBlock, uses: dict[str, _Use]) -> list[Block]:
        if use := uses.get(block.text) or uses.get(block.language):
            found = self._follow(use, None)
            # The title of a tab around the include is that of the code in it.
            first = next((each for each in found if isinstance(each, CodeBlock | Prose)), None)
            if isinstance(first, CodeBlock):
                first.title = f"{block.title} {first.title}".strip()
            return found
        inner = {x: uses[x] for x in _TOKENS.findall(block.text) if x in uses}
        # Some includes work inside a fence. The others are only shown there.
        live = {token: use for token, use in inner.items() if use.include.works_in_fences}
        block.text = self._restored(block.text, {x: inner[x] for x in inner.keys() - live.keys()})
        return self._in_fence(block, live) if live else [block]

    def _in_fence(self, fence: CodeBlock, uses: dict[str, _Use]) -> list[Block]:
        """A fence with other text besides its include stays one block, where the fence is."""
        for token, use in uses.items():
            found = self._follow(use, fence)
            placeholder = self._open[-1].format.placeholder % token
            if fence.text.strip() == placeholder or not (found and isinstance(found[0], CodeBlock)):
                return found
            fence.text = fence.text.replace(placeholder, found[0].text.removesuffix("\n"))
        return [fence]

    def _restored(self, text: str, uses: dict[str, _Use]) -> str:
        """`text` with these includes as they were written."""

        def written(found: re.Match[str]) -> str:
            if found[1] not in uses:
                return found[0]
            original = uses[found[1]].written
            return original + found[2][original.count("\n") :]

        placeholder = self._open[-1].format.placeholder % f"({_TOKENS.pattern})"
        return re.sub(rf"{placeholder}(\n*)", written, text)

    def _follow(self, use: _Use, fence: CodeBlock | None) -> list[Block]:
        include = use.include
        language = fence.language if fence else include.options.get("language", "").lower()
        try:
            source = self._source(include)
        except (_Unread, NoSuchPart, Refusal) as error:
            # The rest of a fence cannot be read without it either.
            is_in_code = fence is not None and "\n" in fence.text.strip()
            if is_in_code or _may_hold_example(include, language):
                return [UnreadInclude(use.line, use.path, include.target, str(error))]
            return [Prose(use.line, use.written, path=use.path)]
        if fence:
            return [replace(fence, line=source.line, text=source.text, path=source.path)]
        if _is_page(include, source):
            return self._page(use, source)
        suffix = "" if include.samples else posixpath.splitext(source.path)[1].lower()
        language = language or _LANGUAGES.get(suffix, suffix[1:])
        title = include.options.get("caption", "")
        return [CodeBlock(source.line, dedent(source.text), language, title, path=source.path)]

    def _page(self, use: _Use, source: _Source) -> list[Block]:
        places = [(each.path, each.line, each.text.strip()) for each in (*self._open, source)]
        if (first := places.index(places[-1])) < len(self._open):
            circle = [*self._open[first:], source]
            reason = "the includes go in a circle: " + " -> ".join(each.path for each in circle)
        elif len(self._open) > MAX_DEPTH:
            reason = f"includes are nested deeper than the limit of {MAX_DEPTH}"
        else:
            return self.blocks(source)
        return [UnreadInclude(use.line, use.path, use.include.target, reason)]

    def _source(self, include: Include) -> _Source:
        if include.problem:
            raise _Unread(include.problem)
        self._count += 1
        if self._count > MAX_INCLUDES or self._characters > MAX_INCLUDED_CHARACTERS:
            limits = f"{MAX_INCLUDES:,} files or {MAX_INCLUDED_CHARACTERS:,} characters"
            raise _Unread(f"the page includes more than the limit of {limits}")
        if include.samples:
            path = posixpath.normpath(include.samples)
            line, text = self._sample(path, include.target)
        else:
            path, whole = self._file(include)
            line, text = excerpt(with_newlines(whole), include.options)
        self._characters += len(text)
        suffix = posixpath.splitext(path)[1].lower()
        return _Source(path, text, FORMATS.get(suffix, self._open[-1].format), line)

    def _file(self, include: Include) -> tuple[str, str]:
        if re.match(r"\w+://", include.target):
            raise _Unread("it is remote, and nothing is fetched")
        refusal = None
        for path in _candidates(include, self._open[-1].path, self._open[0].path):
            try:
                if (text := self._read(path)) is not None:
                    return path, text
            except Refusal as error:
                refusal = refusal or error
        raise refusal or _Unread("there is no such file in the project")

    def _sample(self, path: str, key: str) -> tuple[int, str]:
        if (text := self._read(path)) is None:
            raise _Unread(f"there is no file {path}")
        file = load_data_file(text, path)
        sample = file.value.get(key) if isinstance(file.value, dict) else None
        if not isinstance(sample, str):
            raise _Unread(f"{path} has no text under that key")
        return file.first_line_of_text(key), sample.removesuffix("\n") + "\n"


def _find(source: _Source, rules: Sequence[IncludeRule]) -> list[Include]:
    """The includes in order. Where two overlap, a site's own rule comes first."""
    found = [each for rule in rules for each in custom_includes(source.text, rule)]
    found += source.format.includes(source.text)
    found += [each for rule in rules for each in near_misses(source.text, rule)]
    includes: list[Include] = []
    for each in sorted(found, key=lambda include: include.start):
        if not includes or includes[-1].end <= each.start:
            includes.append(each)
    return includes


def _with_tokens(source: _Source, includes: list[Include]) -> tuple[str, dict[str, _Use]]:
    """The text with a placeholder for each include, and every line still on its own number."""
    parts, uses = [], {}
    line, copied_to = source.line, 0
    for index, include in enumerate(includes):
        before, written = (
            source.text[copied_to : include.start],
            source.text[include.start : include.end],
        )
        line += before.count("\n")
        token = _TOKEN.format(index)
        uses[token] = _Use(include, source.path, line, written)
        parts += [before, source.format.placeholder % token, "\n" * written.count("\n")]
        line, copied_to = line + written.count("\n"), include.end
    return "".join([*parts, source.text[copied_to:]]), uses


def _candidates(include: Include, holder: str, page: str) -> Iterator[str]:
    """The paths that the target may mean, the likeliest first.

    We do not read a site's config, so its root may be any folder above the page.
    """
    rooted = re.sub(r"^(?:@site|@|~)?/", "", include.target)
    own = [posixpath.dirname(holder), posixpath.dirname(page)]
    parts = own[1].split("/")
    above = ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]
    if rooted == include.target and include.is_relative:
        folders = own if rooted.startswith(".") else own + above
    else:
        folders = above[::-1] + own
    paths = (posixpath.normpath(posixpath.join(folder, rooted)) for folder in folders)
    yield from dict.fromkeys(paths)


def _is_page(include: Include, source: _Source) -> bool:
    if include.kind != "by-suffix":
        return include.kind == "page"
    if include.samples:
        return re.search(r"(?m)^(?:```|~~~)", source.text) is not None
    return posixpath.splitext(source.path)[1].lower() in FORMATS


def _may_hold_example(include: Include, language: str) -> bool:
    suffix = posixpath.splitext(include.target)[1].lower()
    is_known = suffix in FORMATS or suffix in _LANGUAGES or language in ("console", "shell")
    has_language = bool(language) and language in _LANGUAGES.values()
    return is_known or has_language or include.kind == "page" or include.samples is not None
