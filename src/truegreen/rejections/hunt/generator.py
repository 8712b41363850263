"""Decides which inputs to try next, from what the two sides made of the earlier ones."""

from bisect import bisect_right, insort
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from random import Random

from truegreen.probes.instrument import block_id
from truegreen.rejections.hunt.leads import Lead, own_words
from truegreen.rejections.hunt.mutator import Mutator
from truegreen.rejections.hunt.tokens import TokenKinds, tokens_of
from truegreen.rejections.sites import Site
from truegreen.rejections.triggers.trial import AnswerPair

# These keep a long hunt's memory flat.
_MOST_FEATURES = 100_000
_MOST_REMEMBERED = 1_000_000
_LONGEST_MUTANT = 2500
_LITERAL_CHARACTERS = 20
_NEARBY_LINES = 30
_RECENT_AT_A_SITE = 20


class _Shortest:
    """For each feature, such as a block of code that ran, the shortest input that had it."""

    def __init__(self) -> None:
        self.by_feature: dict[Hashable, str] = {}
        self.features: list[Hashable] = []
        # The features that are blocks of code, in order.
        self.blocks: list[int] = []
        self._sizes: dict[Hashable, int] = {}

    def offer(self, text: str, features: Iterable[Hashable]) -> bool:
        """Returns whether the input is kept, as the first or the shortest with some feature."""
        size, best = len(text), self._sizes.get
        won = dict.fromkeys([each for each in features if size < best(each, size + 1)], text)
        new = [each for each in won if each not in self._sizes]
        if new and len(self.features) > _MOST_FEATURES:
            return False
        self.features += new
        for each in new:
            if isinstance(each, int):
                insort(self.blocks, each)
        self.by_feature.update(won)
        self._sizes.update(dict.fromkeys(won, size))
        return bool(won)

    def block_near(self, site: Site, step: int, most_lines: int) -> int | None:
        """The first known block after the site, or `step` blocks on from that, if it is close."""
        own = block_id(site.path, site.line)
        at = bisect_right(self.blocks, own) + step
        is_close = 0 <= at < len(self.blocks) and abs(self.blocks[at] - own) <= most_lines
        return self.blocks[at] if is_close else None


class InputGenerator:
    """A seeded stream of inputs. It depends on the answers that it is given, and never on time."""

    def __init__(
        self,
        chance: Random,
        mutator: Mutator,
        kinds: TokenKinds,
        sites: Sequence[Site],
        site_words: Mapping[str, list[str]],
        allows: Callable[[str], bool],
    ) -> None:
        self.skipped = 0
        self._chance = chance
        self._mutator = mutator
        self._kinds = kinds
        self._sites = sites
        # What each mutant that is being tried was made from.
        self._parents: dict[str, str] = {}
        self._good_parents: set[str] = set()
        self._site_words = site_words
        self._allows = allows
        self._given: deque[str] = deque()
        self._literals: deque[str] = deque()
        self._seeds: set[str] = set()
        self._tried: set[int] = set()
        # By the subject's behaviour, for inputs that both sides accept and for all others.
        self._good, self._bad = _Shortest(), _Shortest()
        # By pair of tokens, for inputs that the reference accepts. This stands in for its coverage.
        self._by_token = _Shortest()
        self._at_site: dict[str, deque[str]] = {}
        self._settled: set[str | None] = set()
        self._harmless: set[Hashable] = set()
        self._costly: set[Hashable] = set()

    def start_from(self, given: Sequence[str], literals: Sequence[str]) -> None:
        """All `given` inputs are tried first. The literals then take half of each batch."""
        self._given += given
        self._literals += literals
        self._seeds.update(given, literals)

    def batch(self, size: int) -> list[str]:
        """Up to `size` inputs that were not tried before."""
        found: list[str] = []
        while self._given and len(found) < size:
            self._admit(self._given.popleft(), found)
        can_mutate = bool(self._good.features or self._bad.features)
        # Long literals are slow to run and seldom new, so they get a smaller share.
        budget = size * _LITERAL_CHARACTERS
        while self._literals and len(found) < (size // 2 if can_mutate else size) and budget > 0:
            budget -= len(self._literals[0])
            self._admit(self._literals.popleft(), found)
        for _ in range(4 * size if can_mutate or not found else 0):
            if len(found) == size:
                break
            parent, text = self._mutant()
            is_fit = len(text) <= _LONGEST_MUTANT and not self.may_hang(text)
            if is_fit and self._admit(text, found) and parent in self._good_parents:
                self._parents[text] = parent
        return found

    def may_hang(self, text: str) -> bool:
        """Whether a mutant resembles an input that cost a timeout or a process."""
        if not self._costly or text in self._seeds:
            return False
        return not self._costly.isdisjoint(_grams(tokens_of(text)))

    def learn(self, pair: AnswerPair, leads: Sequence[Lead]) -> None:
        """Keep the input as a parent if it shows something new, or shows it in fewer characters."""
        text, subject, reference = pair.trigger, pair.subject, pair.reference
        tokens, parent = tokens_of(text), self._parents.pop(text, None)
        self._note_cost(pair, _grams(tokens))
        if "none" in (subject.verdict, reference.verdict):
            return
        is_good = subject.verdict == reference.verdict == "accepts"
        table = self._good if is_good else self._bad
        is_kept = table.offer(text, subject.blocks or _outcome(pair, leads))
        if reference.verdict == "accepts":
            is_kept |= self._by_token.offer(text, pairwise(["", *self._kinds.of(tokens)]))
        if is_good and is_kept:
            self._good_parents.add(text)
        is_well_formed = text in self._seeds and subject.verdict == "accepts"
        if is_well_formed or (is_kept and reference.verdict == "accepts"):
            self._mutator.learn(tokens)
        for lead in leads:
            if lead.site:
                self._note_rejection(lead.site, text)
            if lead.kind == "wrong-rejection":
                self._settled.add(lead.site)
                if parent:
                    self._mutator.learn_provocation(tokens_of(parent), tokens, lead.site)

    def _note_cost(self, pair: AnswerPair, grams: list[Hashable]) -> None:
        """A hang costs as much as thousands of inputs, so what was new in its input is avoided."""
        if pair.is_costly:
            self._costly |= set(grams) - self._harmless
            return
        if len(self._harmless) < _MOST_REMEMBERED:
            self._harmless.update(grams)
        self._costly.difference_update(grams)

    def _note_rejection(self, site: str, text: str) -> None:
        """Keep some recent inputs for each site, without letting them grow ever longer."""
        recent = self._at_site.setdefault(site, deque(maxlen=_RECENT_AT_A_SITE))
        if len(recent) < 3 or len(text) <= len(self._chance.choice(recent)) + 4:
            recent.append(text)

    def _admit(self, text: str, found: list[str]) -> bool:
        if hash(text) in self._tried:
            return False
        if len(self._tried) > _MOST_REMEMBERED:
            self._tried.clear()
        self._tried.add(hash(text))
        if not self._allows(text):
            self.skipped += 1
            return False
        found.append(text)
        return True

    def _mutant(self) -> tuple[str, str]:
        """A parent and its mutant, mostly aimed at a site that has more to give."""
        chance, site = self._chance, self._target()
        parent = self._near(site) if site and chance.random() < 0.8 else None
        parent = self._any() if parent is None else parent
        is_provoked = parent in self._good_parents and chance.random() < 0.5
        if is_provoked and (text := self._mutator.provoke(parent)):
            return parent, text
        words = self._site_words[site.key] if site else ()
        return parent, self._mutator.mutate(parent, words, self._any)

    def _target(self) -> Site | None:
        """Draws a site. The best have no finding yet, and a check that good input has passed."""
        while self._sites:
            site = self._chance.choice(self._sites)
            is_passed = self._good.block_near(site, 0, 4) is not None
            weight = 1 if is_passed else 0.3 if site.key in self._at_site else 0.45
            if self._chance.random() < (0.1 if site.key in self._settled else weight):
                return site
        return None

    def _near(self, site: Site) -> str | None:
        """An input that ran the code around the site, or that was rejected there."""
        chance, rejected = self._chance, self._at_site.get(site.key)
        step = chance.choice((-1, -1, -1, 0, 0, 0, 0, -2, -2, 1, -3, -4))
        # To reach a site any input will do, but a wrong rejection usually starts from a good one.
        table = self._good if chance.random() < (0.8 if rejected else 0.4) else self._bad
        block = table.block_near(site, step, _NEARBY_LINES)
        if rejected and (block is None or table is self._bad):
            return min(chance.choices(rejected, k=2), key=len)
        return None if block is None else table.by_feature[block]

    def _any(self) -> str:
        """Mostly an input that the reference accepts, since its mutants tend to be accepted too."""
        draw = self._chance.random()
        table = self._good if draw < 0.4 else self._by_token if draw < 0.85 else self._bad
        for each in (table, self._good, self._bad):
            if each.features:
                return each.by_feature[self._chance.choice(each.features)]
        return ""


def _grams(tokens: Sequence[str]) -> list[Hashable]:
    """The tokens, followed by each pair of neighbours."""
    words = [token.strip() for token in tokens]
    return [*words, *pairwise(words)]


def _outcome(pair: AnswerPair, leads: Sequence[Lead]) -> list[Hashable]:
    """What tells inputs apart where there is no coverage: the sites, and both sides' errors."""
    answers = (pair.subject, pair.reference)
    errors = [own_words(x.text, pair.trigger) if x.verdict == "rejects" else "" for x in answers]
    return [*leads, tuple(errors)]
