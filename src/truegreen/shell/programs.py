"""The programs that send requests, and how to spot a call of one in text that is not parsed."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

# An option, a variable, a placeholder, or something that has the shape of an address.
_OPTION_OR_ADDRESS = (
    r"""["']?(?:--?\w|\$|\w+://|localhost\b|[\w.-]+[:/]\w|[\w-]+\.[a-z]{2}|<\w|\{\{)"""
)
# "curl is a tool": two words after the first, and nothing that could be an option or an address.
_PROSE = (
    r"\w++(?! -|.*(?:localhost|\w[/:.]\w| :[\d/]|\$|://| --?\w))"
    r"(?: ++(?:\(?[^\W\d_]++[),.:;]{0,2}|[/&+-])(?!\S)){2}"
)
_INSTALLS = r"\b(?:install|add|remove|upgrade|which|man) [^;&|(\n]{0,200}$"


class Program(Struct, frozen=True):
    """How one client's commands look in a shell."""

    names: tuple[str, ...]
    # A pattern for what follows the name and its blanks in a real call.
    arguments: str = _OPTION_OR_ADDRESS
    # Without their dashes. A line that starts with one has lost the backslash above it.
    long_options: frozenset[str] = frozenset()
    # The name also starts lines that are no commands, as `http {` does in nginx's config.
    is_common_word: bool = False


class Programs:
    """Several programs, each under the name of its form."""

    def __init__(self, programs: Mapping[str, Program]) -> None:
        self._forms = {name: form for form, each in programs.items() for name in each.names}
        self.long_options = {form: each.long_options for form, each in programs.items()}
        calls, starts, distinct = [], [], []
        for form, each in programs.items():
            name = "|".join(map(re.escape, each.names))
            arguments = rf"(?:\.exe)?(?:[ \t\xa0]|\\\r?\n)+(?:{each.arguments})"
            if each.is_common_word:
                calls.append(f"(?P<{form}>(?:{name}){arguments})")
                starts.append(rf"(?:{name})(?:{arguments}|[ \t]*\\$)")
            else:
                calls.append(f"(?P<{form}>(?i:{name}){arguments})")
                starts.append(rf"(?:{name})(?:\.exe)?(?:[ \t\xa0]+(?!\d+\.\d+\.\d+ )|\\|$)")
                distinct.append(name)
        rare = "|".join(distinct) or "(?!)"
        self._name = "|".join(map(re.escape, self._forms))
        self._rare = f"(?i){rare}"
        self._call = rf"(?<![\w.=@-])(?:{'|'.join(calls)})"
        self._start = rf"(?:\S*/|\\)?(?:{'|'.join(starts)})"
        self._variable = (
            rf"""[ \t]*"?\$\{{?\w{{0,40}}((?i:{rare}))\w{{0,40}}\}}?"?[ \t]+[-"'$\\hl1]"""
        )
        self._by_xargs = rf"\b(?:xargs|parallel)\b[^|;\n]{{0,200}}\b({rare})\b"

    def form_named(self, command_name: str) -> str | None:
        """The form of the program that a command's first word runs, such as `/usr/bin/curl`."""
        name = command_name.replace("\\", "/").rpartition("/")[2]
        return None if "://" in command_name else self._forms.get(name.removesuffix(".exe"))

    def may_be_run_by(self, text: str) -> bool:
        """A quick test that rules out most text, and none in which a program is run."""
        return bool(re.search(self._rare, text) or self.form_run_by(text))

    def are_run_by(self, text: str) -> bool:
        """Whether any line of `text` starts one of the programs, or runs it in another way."""
        if not self._are_named_in(text):
            return False
        starts = (found.end() for found in re.finditer(r"(?m)^[^\w\n]{0,8}", text))
        return bool(self.form_run_by(text) or any(self.form_starting(text, x) for x in starts))

    def form_starting(self, text: str, position: int = 0) -> str | None:
        """The form of the command that starts at `position`, if it is one of these programs."""
        found = re.compile(self._start).match(text, position)
        if not found or re.compile(_PROSE).match(text, position):
            return None
        return self._forms[re.findall(self._name, found[0].split()[0])[-1]]

    def form_in_variable(self, text: str) -> str | None:
        """The form of a command such as `$CURL $BASE/notes`."""
        found = re.match(self._variable, text) if "$" in text else None
        return found and self._forms[found[1].lower()]

    def calls_in(self, text: str) -> Iterator[tuple[int, str]]:
        """The offset and form of each call anywhere in `text`, quoted or commented out too."""
        for found in re.finditer(self._call, text) if self._are_named_in(text) else ():
            start = found.start()
            if not re.search(_INSTALLS, text[max(start - 210, 0) : start]):
                yield start, found.lastgroup or ""

    def form_run_by(self, text: str) -> str | None:
        """The form of a program that `text` runs in any way, as far as can be seen."""
        if not self._are_named_in(text):
            return None
        if form := self.form_in_variable(text.removeprefix("$ ")):
            return form
        if by_xargs := re.search(self._by_xargs, text):
            return self._forms[by_xargs[1]]
        return next((form for _, form in self.calls_in(text)), None)

    def _are_named_in(self, text: str) -> bool:
        return any(map(text.lower().__contains__, self._forms))
