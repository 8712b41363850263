"""Makes new inputs from known ones, by editing their tokens. It knows no grammar."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import TypeVar

from truegreen.rejections.hunt.tokens import NAME, NUMBER, VALUES, TokenKinds, Tokens, tokens_of

T = TypeVar("T")

_PUNCTUATION = [*"()[]{}<>,.;:+-*/%=!?@#$&|^~_\\'\"`", "''", '""', "()", "\n", "\t", "é"]
_NUMBERS = ["0", "1", "-1", "2", "00", "01", "+1", "1.5", ".5", "1.", "1e3", "1_000", "0x1F", "-0"]
_NUMBERS += ["inf", "-inf", "nan", "256", "65536", "4294967296", "9223372036854775808"]
_MOST_REPEATS = 1025
_MOST_EDITS_AT_A_SITE = 30
_MOST_CONTEXTS = 100_000


class Mutator:
    def __init__(
        self, chance: Random, kinds: TokenKinds, words: Sequence[str], separator: str
    ) -> None:
        """`words` are from the source. `separator` joins two inputs into a sequence."""
        self._random = chance.random
        self._kinds = kinds
        self._source_words = list(words) or _NUMBERS
        self._source_numbers = _numbers_among(words)
        self._separator = separator
        self._site_words: Sequence[str] = ()
        self._partner: Callable[[], str] = str
        # For each kind of token, inputs that hold it, with its position there.
        self._examples: dict[str, list[tuple[Tokens, int]]] = defaultdict(list)
        self._known_contexts: set[tuple[str, ...]] = set()
        self._known_words: list[str] = []
        # Edits that made a wrong rejection, by the kind of token at which they were made, and then
        # by the site that rejected them. Each is the number of tokens removed, and the new ones.
        self._provocations: dict[str, dict[str | None, list[tuple[int, Tokens]]]] = {}
        weighted = [
            (self._delete, 14),
            (self._truncate, 2),
            (self._insert_word, 12),
            (self._replace_word, 8),
            (self._replace_value, 16),
            (self._insert_phrase, 10),
            (self._cross, 10),
            (self._graft, 10),
            (self._duplicate, 5),
            (self._swap, 1),
            (self._change_number, 3),
            (self._change_character, 3),
            (self._prepend_input, 2),
            (self._repeat, 1),
        ]
        self._edits = [edit for edit, weight in weighted for _ in range(weight)]

    def learn(self, tokens: Tokens) -> None:
        """Remember which tokens follow which in a well-formed input, for use in other inputs."""
        kinds = [*self._kinds.of(tokens), "", ""]
        for at, token in enumerate(tokens):
            context = tuple(kinds[at : at + 3])
            if context not in self._known_contexts and len(self._known_contexts) < _MOST_CONTEXTS:
                self._known_contexts.add(context)
                if kinds[at] not in self._examples or kinds[at] in VALUES:
                    self._known_words.append(token.strip())
                self._examples[kinds[at]].append((tokens, at))

    def learn_provocation(self, before: Tokens, after: Tokens, site: str | None) -> None:
        """Remember an edit that turned good input into a wrong rejection.

        What the subject cannot read in one place, it usually cannot read in others, where a
        different site rejects it.
        """
        start, end, most = 0, 0, min(len(before), len(after))
        while start < most and before[start].strip() == after[start].strip():
            start += 1
        while end < most - start and before[-1 - end].strip() == after[-1 - end].strip():
            end += 1
        new, removed = after[start : len(after) - end], len(before) - end - start
        if not start or len(new) > 4 or removed > 2:
            return
        anchor = self._anchor(before[start] if removed else before[start - 1])
        edits = self._provocations.setdefault(anchor, {}).setdefault(site, [])
        if len(edits) < _MOST_EDITS_AT_A_SITE and (removed, new) not in edits:
            edits.append((removed, new))

    def mutate(self, text: str, site_words: Sequence[str], partner: Callable[[], str]) -> str:
        """One to three random edits. `partner` gives another input to take parts from."""
        self._site_words, self._partner = site_words, partner
        tokens = tokens_of(text) or [""]
        for _ in range(self._choice((1,) * 12 + (2, 2, 3))):
            self._choice(self._edits)(tokens, self._below(len(tokens)))
            tokens = tokens or [""]
        return "".join(tokens)

    def provoke(self, text: str) -> str | None:
        """Repeat an edit that made a wrong rejection, at a token of the same kind."""
        tokens = tokens_of(text)
        anchors = [self._anchor(token) for token in tokens]
        places = [at for at, anchor in enumerate(anchors) if anchor in self._provocations]
        if not places:
            return None
        # Edits to values carry over best, so a value is taken if either of two draws is one.
        at = max(self._choice(places), self._choice(places), key=lambda at: anchors[at] == NAME)
        # Each site gets the same share, or edits that all end at one generic error would prevail.
        by_site = self._provocations[anchors[at]]
        removed, new = self._choice(self._choice(list(by_site.values())))
        at += not removed
        self._put(tokens, at, at + removed, new)
        return "".join(tokens)

    def _anchor(self, token: str) -> str:
        return NAME if self._kinds[token] in VALUES else self._kinds[token]

    def _replace_value(self, tokens: Tokens, at: int) -> None:
        at = self._place_of(tokens, VALUES, at)
        self._put(tokens, at, at + 1, [self._word()])

    def _place_of(self, tokens: Tokens, kinds: Sequence[str], default: int) -> int:
        places = [at for at, token in enumerate(tokens) if self._kinds[token] in kinds]
        return self._choice(places) if places else default

    def _delete(self, tokens: Tokens, at: int) -> None:
        del tokens[at : at + self._length()]

    def _truncate(self, tokens: Tokens, at: int) -> None:
        del tokens[at + 1 :]

    def _insert_word(self, tokens: Tokens, at: int) -> None:
        at += self._random() < 0.8
        more = [f" {self._word()}"] if self._random() < 0.15 else []
        self._put(tokens, at, at, [self._word(), *more])

    def _replace_word(self, tokens: Tokens, at: int) -> None:
        self._put(tokens, at, at + 1, [self._word()])

    def _insert_phrase(self, tokens: Tokens, at: int) -> None:
        """After a token, put what follows it, or follows some word, in another input."""
        is_after_own = self._random() < 0.5
        other, start = self._example(tokens[at] if is_after_own else self._word())
        start += is_after_own
        phrase = other[start : start + self._length() + self._below(3)]
        self._put(tokens, at + 1, at + 1 + self._choice((0, 0, 1, 2)), phrase)

    def _cross(self, tokens: Tokens, at: int) -> None:
        """Join this input and another at a token that both have, which tends to stay valid."""
        other, start = self._example(tokens[at])
        if self._random() < 0.7:
            tokens[at + 1 :] = other[start + 1 :]
        else:
            tokens[: at + 1] = other[: start + 1]

    def _graft(self, tokens: Tokens, at: int) -> None:
        """Put another input, or its end, in place of a value or after the last token."""
        other = tokens_of(self._partner())
        tail = other[self._below(min(len(other), self._choice((1, 2, 2, 4, 99)))) :]
        at = self._place_of(tokens, VALUES, at) if self._random() < 0.75 else len(tokens)
        self._put(tokens, at, at + 1, tail)

    def _duplicate(self, tokens: Tokens, at: int) -> None:
        end = len(tokens) if self._random() < 0.4 else at + self._length()
        self._put(tokens, end, end, tokens[at:end])

    def _swap(self, tokens: Tokens, at: int) -> None:
        other = self._below(len(tokens))
        tokens[at], tokens[other] = tokens[other], tokens[at]

    def _change_number(self, tokens: Tokens, at: int) -> None:
        at = self._place_of(tokens, (NUMBER,), at)
        tokens[at] = tokens[at].removesuffix(tokens[at].lstrip()) + self._number()

    def _change_character(self, tokens: Tokens, at: int) -> None:
        """Edit inside a token, such as a quoted string or a number with a unit."""
        token = tokens[at]
        cut = self._below(len(token) + 1)
        new = self._choice(("", token[cut : cut + 1].swapcase(), self._word(), self._word()))
        tokens[at] = token[:cut] + new + token[cut + self._below(2) :]

    def _prepend_input(self, tokens: Tokens, at: int) -> None:
        """Run another input first, since some errors depend on state."""
        tokens.insert(0, self._partner() + self._separator)

    def _repeat(self, tokens: Tokens, at: int) -> None:
        """Grow the input by a number from the source, to pass a limit on length or depth."""
        number = self._number()
        times = int(number) if number.isdecimal() and int(number) <= _MOST_REPEATS else 3
        end, kind = at + self._length(), self._below(3)
        if kind == 0:
            tokens[at:end] *= times
        elif kind == 1:
            tokens[at] += tokens[at][-1:] * times
        else:
            opening, closing = self._choice((("(", ")"), ("[", "]")))
            tokens[at:end] = [opening * times, *tokens[at:end], closing * times]

    def _put(self, tokens: Tokens, start: int, end: int, new: Tokens) -> None:
        """Replace a range, mostly with spaces around the new tokens so that words do not merge."""
        if new and self._random() < 0.85:
            if start and not new[0][:1].isspace() and (new[0][:1].isalnum() or self._below(2)):
                new = [f" {new[0]}", *new[1:]]
            if end < len(tokens) and tokens[end][:1].isalnum() and new[-1][-1:].isalnum():
                tokens[end] = f" {tokens[end]}"
        tokens[start:end] = new

    def _word(self) -> str:
        draw = self._random()
        if draw < 0.3 and self._site_words:
            return self._choice(self._site_words)
        if draw < 0.5:
            return self._choice(_PUNCTUATION)
        if draw < 0.55:
            return self._choice(_NUMBERS)
        if draw < 0.7:
            return self._choice(self._source_words)
        if draw < 0.8:
            return self._choice(self._known_words or _NUMBERS)
        return self._choice(tokens_of(self._partner()) or _NUMBERS).strip()

    def _number(self) -> str:
        numbers = _numbers_among(self._site_words) if self._below(3) else self._source_numbers
        return self._choice(numbers if numbers and self._below(2) else _NUMBERS)

    def _example(self, token: str) -> tuple[Tokens, int]:
        found = self._examples.get(self._kinds[token])
        return self._choice(found) if found else ([token], 0)

    def _length(self) -> int:
        return self._choice((1, 1, 1, 1, 2, 2, 3, 4, 6))

    def _below(self, limit: int) -> int:
        return int(self._random() * limit)

    def _choice(self, items: Sequence[T]) -> T:
        """Three times as quick as `Random.choice`, which would take a third of a mutation."""
        return items[int(self._random() * len(items))]


def _numbers_among(words: Sequence[str]) -> list[str]:
    return [word for word in words if word.isdecimal() and word.isascii()]


def reductions(text: str) -> Iterator[str]:
    """Shorter forms of an input: less a run of tokens, the longest first, then less a character."""
    tokens = tokens_of(text)
    size = len(tokens)
    while size:
        # Short runs are tried at every position, and long ones side by side.
        for at in range(0, len(tokens) - size + 1, 1 if size <= 8 else size // 2):
            yield "".join(tokens[:at] + tokens[at + size :]).lstrip(" ")
        size = size - 1 if size <= 8 else max(size // 2, 8)
    for at, token in enumerate(tokens):
        word = token.lstrip()
        # A character comes out only where the rest still reads well: spaces between words stay.
        for shorter in dict.fromkeys([word[0:1], word[: len(word) // 2], word[1:], word[:-1]]):
            if shorter and shorter != word:
                yield "".join([*tokens[:at], token.removesuffix(word), shorter, *tokens[at + 1 :]])
