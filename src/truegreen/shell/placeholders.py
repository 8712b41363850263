"""What stands in a command for the reader to fill in: `<your-key>`, `API_URL`."""

import re
from collections.abc import Iterator, Mapping

from truegreen.core.step_errors import StepError

_INSIDE = r"[A-Za-z_][\w.:/|-]{0,80}(?: [\w.'/-]{1,40}){0,8}"
# Anywhere else, this would be a mail address.
_IN_A_PATH = r"(?<=/)<[\w.-]{1,40}@[\w.-]{1,40}>"
# Outside quotes bash would take it for two redirects, which no author means.
# The exception is `<in.json 2>&1`.
UNQUOTED_PLACEHOLDER = rf"<<\w+>>|<{_INSIDE}(?<! [12])>|{_IN_A_PATH}"
_MARKUP = r"</\w|/>|<\?xml|<!\w|<(?:br|hr|p|li)>"


class Undefined(StepError):
    """`name` is a variable's, or a placeholder as it is written."""

    def __init__(self, name: str, reason: str = "has no value") -> None:
        shown = f"${name}" if name.isidentifier() else name
        super().__init__(f"`{shown}` {reason}")
        self.name = name


class Placeholders:
    """A name in capitals stands for itself, bare or in brackets; any other only in `<>`."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = {}
        bare = []
        for name, value in values.items():
            if not name.isidentifier():
                self._values[name] = value
                continue
            self._values[f"<{name}>"] = value
            if name.isupper():
                bare.append(name)
                self._values |= {f"{{{{{name}}}}}": value, f"{{{name}}}": value, name: value}
        choices = [
            # Not as part of a longer name, nor as the name of a key or a header.
            rf"(?<![\w$-])(?<!\$\{{){name}(?![\w=-]|\\?\" ?:|: )"
            if name in bare
            else rf"(?<!\$){re.escape(name)}"
            for name in sorted(filter(None, self._values), key=len, reverse=True)
        ]
        self._pattern = re.compile("|".join(choices)) if choices else None
        self.has_values = bool(choices)

    def fill(self, text: str) -> str:
        if self._pattern is None:
            return text
        return self._pattern.sub(lambda found: self._values[found[0]], text)

    def check(self, text: str) -> None:
        """Raises `Undefined` for a placeholder that has no value."""
        for placeholder in placeholders_in(text):
            if placeholder not in self._values:
                raise Undefined(placeholder)


def placeholders_in(text: str) -> Iterator[str]:
    """Tags, links and the `<String>` of a type are none."""
    if re.search(_MARKUP, text):
        return
    is_url = re.match(r"\w+://|localhost|/", text)
    for found in re.finditer(f"<{_INSIDE}>|{_IN_A_PATH}", text):
        is_type = not is_url and text[found.start() - 1 : found.start()].isalpha()
        if not (is_type or "://" in found[0]):
            yield found[0]
