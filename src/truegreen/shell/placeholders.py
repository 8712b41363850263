"""What stands in a command for the reader to fill in: `<your-key>`, `API_URL`, `{{ host }}`."""

import re
from collections.abc import Iterator, Mapping

from truegreen.core.step_errors import StepError

_INSIDE = r"[A-Za-z_][\w.:/|-]{0,80}(?: [\w.'/-]{1,40}){0,8}"
# Anywhere else, this would be a mail address.
_IN_A_PATH = r"(?<=/)<[\w.-]{1,40}@[\w.-]{1,40}>"
# Outside quotes bash would take it for two redirects, which no author means.
# The exception is `<in.json 2>&1`.
UNQUOTED_PLACEHOLDER = rf"<<\w+>>|<{_INSIDE}(?<! [12])>|{_IN_A_PATH}"
TEMPLATE = r"\{\{ ?[\w.-]{1,80} ?\}\}"
# Straight after a word, brackets belong to a query: `up{job}`, `filter[name]`.
IN_A_URL = rf"{TEMPLATE}|(?<![A-Za-z\d\]])(?:\{{[A-Za-z_][\w. -]*\}}|\[[A-Za-z_][\w -]{{3,}}\])"
# `<host:port>` has the form of an IRI too, but does not stand beside another term.
_IRI = r"<\w+:[^<>\s]{1,200}>"
_RDF_TERMS = rf"{_IRI}\s+[<\"?_]|(?:>|\?\w+)\s+{_IRI}"
# Of the missing placeholders in one word, as each is replaced in a pass of its own.
_MOST = 100
_MARKUP = r"</\w|/>|<\?xml|<!\w|<(?:br|hr|p|li)>"


class Undefined(StepError):
    """A value is missing. `name` is a variable's name, or a placeholder as it is written."""

    def __init__(self, name: str, reason: str = "has no value", is_variable: bool = True) -> None:
        shown = f"${name}" if is_variable and name.isidentifier() else name
        super().__init__(f"`{shown}` {reason}")
        self.name = name


class Placeholders:
    """Fills in the config's values: `<name>`, `{{ name }}`, and in capitals `NAME` and `{NAME}`."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = {}
        bare = []
        for name, value in values.items():
            if not name.isidentifier():
                self._values[name] = value
                continue
            spellings = f"<{name}>", f"{{{{{name}}}}}", f"{{{{ {name} }}}}"
            self._values |= dict.fromkeys(spellings, value)
            if name.isupper():
                bare.append(name)
                self._values |= {f"{{{name}}}": value, name: value}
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

    def without_value(self, text: str) -> list[str]:
        return [each for each in dict.fromkeys(placeholders_in(text)) if each not in self._values][
            :_MOST
        ]


def placeholders_in(text: str) -> Iterator[str]:
    """Each `<name>` in `text`, except tags, links, RDF's `<my:name>` and a type's `List<T>`."""
    if re.search(_MARKUP, text):
        return
    is_url = re.match(r"\w+://|localhost|/", text)
    is_rdf = not is_url and re.search(_RDF_TERMS, text)
    for found in re.finditer(f"<{_INSIDE}>|{_IN_A_PATH}", text):
        is_type = not is_url and text[found.start() - 1 : found.start()].isalpha()
        if not (is_type or "://" in found[0]) and not (is_rdf and ":" in found[0]):
            yield found[0]


def is_templated_url(word: str) -> bool:
    """Whether `word` is a URL with a placeholder in braces or brackets."""
    is_url = re.match(rf"\w+://|[\w.$:-]*/|(?:{IN_A_URL})(?:[/:]|$)", word)
    return bool(is_url and re.search(IN_A_URL, word) and " " not in re.sub(IN_A_URL, "", word))
