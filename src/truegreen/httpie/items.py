"""Request items: `Header:value`, `query==value`, `field=text`, `field:=json` and `field@file`."""

import re

from msgspec import Struct

from truegreen.core.patterns import lazy_pattern
from truegreen.core.step_errors import Broken, quoted
from truegreen.core.step_files import Files

# At one position the longest separator wins. A backslash makes one of their characters literal.
_ESCAPE_OR_SEPARATOR = lazy_pattern(r"\\.|(:=@|==@|:=|==|=@|:@|[:;=@])", re.DOTALL)
_DATA_SEPARATORS = ("=", ":=", "=@", ":=@", "@")


class Item(Struct, gc=False):
    key: str
    separator: str
    value: str
    written: str

    @property
    def is_data(self) -> bool:
        return self.separator in _DATA_SEPARATORS

    @property
    def is_header(self) -> bool:
        return self.separator in (":", ";", ":@")

    @property
    def is_query(self) -> bool:
        return self.separator in ("==", "==@")

    @property
    def is_json(self) -> bool:
        return self.separator in (":=", ":=@")

    @property
    def is_upload(self) -> bool:
        return self.separator == "@"

    def text(self, files: Files) -> str:
        """The value, or the content of the file that it names."""
        if not self.separator.endswith("@"):
            return self.value
        try:
            text = files.read(self.value).decode()
        except UnicodeDecodeError:
            raise Broken(f"{quoted(self.written)} embeds a file that is not UTF-8 text") from None
        return text


def read_item(word: str) -> Item:
    if parts := split_at(word, _ESCAPE_OR_SEPARATOR, ":;=@"):
        return Item(*parts, word)
    raise Broken(
        f"{quoted(word)} is not a request item",
        "write `name=value`, `name:=json`, `name==query` or `Header:value`, and quote any spaces",
    )


def split_at(word: str, pattern: re.Pattern[str], escapable: str) -> tuple[str, str, str] | None:
    """Split at the first separator, which is group 1 of `pattern`, and undo the escapes."""

    def unescaped(text: str) -> str:
        return re.sub(r"(?s)\\(.)", lambda pair: pair[pair[1] in escapable], text)

    for found in pattern.finditer(word):
        if found[1]:
            return unescaped(word[: found.start()]), found[1], unescaped(word[found.end() :])
    return None
