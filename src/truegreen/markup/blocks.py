"""A page as the recipes see it: a flat run of code blocks, markers and what lies between.

Each has the `path` of the file that holds its text, and its `line` in that file.
"""

from msgspec import Struct


class CodeBlock(Struct, gc=False):
    """`text` is what a reader would copy: `\\n` line ends, and no container's indent or `>`.

    Its line `n`, counted from 0, stands on line `line + n` of the page, and is a suffix of that
    line, unless the code shares its line with markup, as in a `<pre>` or a one-line fence.
    """

    line: int
    text: str
    # The first word of the info string, in lower case; empty where there is none.
    language: str = ""
    # The title of the tab around it, the rest of the info string, and any caption.
    title: str = ""
    # False for a fence that runs to the end of its container without closing.
    closed: bool = True
    path: str = ""
    # The heading above it, unless other code lies between.
    heading: str = ""
    # The last sentence of the paragraph right before it.
    intro: str = ""
    # The file that it shows, if its title or its `intro` names one.
    file_name: str = ""


class Marker(Struct, gc=False):
    """A comment that says `doccheck`, or nearly does. Inline default and count claims are not."""

    line: int
    # The name as written, such as `DocCheck` or `doc-check`.
    name: str
    # Whatever follows the name.
    options: str
    path: str = ""


class Prose(Struct, gc=False):
    """A paragraph or a heading, as written; or another block that readers see, such as a table."""

    line: int
    text: str
    is_heading: bool = False
    path: str = ""


class InlineClaim(Struct, gc=False):
    """A `doccheck default=...` or `doccheck count=...` comment."""

    line: int
    options: str
    # The end of the text that the comment follows, where the claimed value stands.
    before: str
    path: str = ""
    # The start of the text that follows the comment, where a unit may stand.
    after: str = ""


class UnreadInclude(Struct, gc=False):
    """An include that may hold an example, and that could not be followed."""

    line: int
    path: str
    # The file or key, as the page names it.
    target: str
    reason: str


Block = CodeBlock | Marker | Prose | UnreadInclude
