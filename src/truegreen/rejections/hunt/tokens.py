"""Splits inputs into tokens, with no knowledge of their language."""

import re
from collections.abc import Iterable

# A token keeps the whitespace before it, so joining the tokens gives the text back.
_TOKEN = re.compile(r"""\s*+(?:\w+|'[^'\n]{0,40}'|"[^"\n]{0,40}"|.)|\s+""", re.DOTALL)
_MOST_REMEMBERED = 200_000

# The kinds of token that stand for data, and so can usually replace each other.
NAME, NUMBER, STRING = VALUES = ("<name>", "<number>", "<string>")

Tokens = list[str]


def tokens_of(text: str) -> Tokens:
    return _TOKEN.findall(text)


class TokenKinds(dict[str, str]):
    """Maps a token to its kind: itself for punctuation and keywords, and else one of `VALUES`.

    A keyword is a word that the subject's source spells out.
    """

    def __init__(self, source_words: Iterable[str]) -> None:
        self._keywords = {part.lower() for word in source_words for part in word.split()}

    def __missing__(self, token: str) -> str:
        kind = token.strip().lower()
        if kind[:1].isdigit():
            kind = NUMBER
        elif len(kind) > 1 and kind[0] in "'\"":
            kind = STRING
        elif (kind[:1].isalpha() or kind[:1] == "_") and not (kind[1:] and kind in self._keywords):
            kind = NAME
        if len(self) < _MOST_REMEMBERED:
            self[token] = kind
        return kind

    def of(self, tokens: Tokens) -> list[str]:
        return list(map(self.__getitem__, tokens))
