"""The messages that have reached one core group, found without searching through the others."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Final, Generic, NamedTuple, TypeVar

Content = TypeVar("Content")

_EVERY_TAG: Final = object()
_UNHASHABLE: Final = object()


class _Letter(NamedTuple):
    tag: object
    queues: tuple[Hashable, ...]


class Mailbox(Generic[Content]):
    """Each message stands in a queue for every way of asking for it, in the order of arrival.

    Tags match by `==`. One that has no hash, such as a list, may equal any other and may change
    while it waits, so it alone is compared message by message.
    """

    def __init__(self) -> None:
        self._arrivals = 0
        self._contents: dict[int, Content] = {}
        self._queues: dict[Hashable, OrderedDict[int, _Letter]] = {}

    def __len__(self) -> int:
        return len(self._contents)

    @property
    def oldest(self) -> Content:
        """The message that arrived first."""
        return next(iter(self._contents.values()))

    def add(self, source: int, tag: object, content: Content) -> None:
        """A message has arrived."""
        number, key = self._arrivals, _key_of(tag)
        queues = (source, key), (None, key), (source, _EVERY_TAG), (None, _EVERY_TAG)
        self._arrivals += 1
        self._contents[number], letter = content, _Letter(tag, queues)
        for queue in queues:
            self._queues.setdefault(queue, OrderedDict())[number] = letter

    def find(self, source: int | None, tag: object) -> int | None:
        """The number of the earliest arrival with this tag, from `source` or from anyone."""
        key = _key_of(tag)
        keys = [_EVERY_TAG] if key is _UNHASHABLE else [key, _UNHASHABLE]
        found = (self._first((source, each), tag) for each in keys)
        return min((number for number in found if number is not None), default=None)

    def find_any(self, source: int | None) -> int | None:
        """As `find`, whatever the tag."""
        return next(iter(self._queues.get((source, _EVERY_TAG), ())), None)

    def peek(self, number: int) -> Content:
        """The message whose number `find` gave, which stays."""
        return self._contents[number]

    def pop(self, number: int) -> Content:
        """Take out the message whose number `find` gave."""
        for queue in self._queues[None, _EVERY_TAG][number].queues:
            del self._queues[queue][number]
            if not self._queues[queue]:
                del self._queues[queue]
        return self._contents.pop(number)

    def _first(self, queue: Hashable, tag: object) -> int | None:
        letters = self._queues[queue].items() if queue in self._queues else ()
        return next((number for number, letter in letters if letter.tag == tag), None)


def _key_of(tag: object) -> object:
    try:
        hash(tag)
    except TypeError:
        return _UNHASHABLE
    return tag
