"""Which live id each of a page's shown ids stands for."""

from collections.abc import Collection, Iterator

from msgspec import Struct

from truegreen.docs.responses.find_ids import Identity, mentions, words_in
from truegreen.docs.responses.new_records import NewRecords
from truegreen.docs.responses.typed_ids import TypedIds


class Binding(Struct, frozen=True, gc=False):
    """A live id, with the collection and the key that it was found under."""

    live: str
    collection: str
    key: str
    # Whether it was an item of a list, so that it is whichever record stood at that position.
    is_listed: bool = False


class LostId(Struct, frozen=True, gc=False):
    """A shown id whose live one is unknown, because its step went wrong."""

    # The collections that it may belong to, if it is a small number.
    collections: frozenset[str]
    # Completes "the live id is unknown, as ...".
    reason: str
    blocks_reads: bool


class IdBindings:
    """Maps a page's shown ids to live ones. The first match binds an id for the whole page."""

    def __init__(self) -> None:
        self.bound: dict[Identity, Binding] = {}
        # How many times a shown id was bound to a live id that differs from it.
        self.moves = 0
        self.typed = TypedIds()
        self.created = NewRecords()
        self.lost: dict[str, LostId] = {}
        self._moved_words: set[str] = set()
        self._shown_for: dict[str, Identity] = {}

    def copy(self) -> "IdBindings":
        """Copy the bindings and created records, for a page that follows the setup pages."""
        other = IdBindings()
        other.created = self.created.copy()
        for identity, binding in self.bound.items():
            other.bind(identity, binding)
        return other

    def bind(self, identity: Identity, binding: Binding) -> None:
        if identity in self.bound:
            return
        self.bound[identity] = binding
        self.created.note_existing(binding.collection, binding.live)
        if binding.live != identity[1]:
            self.moves += 1
            self._moved_words.update(words_in(identity[1])[:1])
            self._shown_for[binding.live] = identity

    def forget_since(self, size: int) -> None:
        """Undo all but the first `size` bindings, after a comparison that was only a try."""
        while len(self.bound) > size:
            self.bound.popitem()

    def shown_for(self, live: str) -> str:
        """The shown id that stands for `live` in any collection, or else `live` itself."""
        scope, shown = identity = self._shown_for.get(live, ("", live))
        binding = self.bound.get(identity)
        return shown if not scope and binding and binding.live == live else live

    def is_stand_in(self, live: str) -> bool:
        """Whether a live id replaces a shown one only because both had one position in a list."""
        binding = self.bound.get(self._shown_for.get(live, ("", "")))
        return bool(binding and binding.live == live and binding.is_listed)

    def pasted_in(self, text: str, kept: Collection[str]) -> Iterator[tuple[int, int, Binding]]:
        """Find each shown id in `text` whose live id differs, except those in `kept`."""
        if not self.moves or self._moved_words.isdisjoint(words_in(text)):
            return
        position = 0
        for identity, start, end in mentions(text, None):
            binding = self.bound.get(identity)
            if binding and identity[1] not in kept and start >= position:
                position = end
                if binding.live != identity[1]:
                    yield start, end, binding

    def carried(self, text: str, kept: Collection[str] = ()) -> str:
        """Replace each shown id in `text` with its live id, except those in `kept`."""
        pieces, position = [], 0
        for start, end, binding in self.pasted_in(text, kept):
            pieces += [text[position:start], binding.live]
            position = end
        return "".join([*pieces, text[position:]])
