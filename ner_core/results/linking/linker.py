"""What every linker is given and gives back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

_AGREEMENT = 0.75
T = TypeVar("T")


class Entity(NamedTuple):
    id: str
    name: str
    path: str | None = None  # the names from the widest down
    parent: str | None = None  # an id that the linker can describe


class Description(NamedTuple):
    """An entity of a linker's own table, which goes by the table's name for it."""

    entity: Entity
    first_year: int | None = None  # negative before the common era
    last_year: int | None = None


class Mention(NamedTuple):
    text: str
    before: str = ""  # the rest of its sentence
    after: str = ""
    credit: bool = False


class Link(NamedTuple):
    """What one document says of a mention. With no entity, it is unsure.

    A `short` form may yet be completed by the corpus: by the mentions that have its `stem` among their `stems`.
    """

    entity: Entity | None = None
    spelled: bool = False  # the id is a name, whose every spelling is to be the same entity
    local: bool = False  # it means something in this document only
    short: str | None = None
    stem: str | None = None
    stems: Sequence[str] = ()


class Linker:
    """For a type with no entry in `links`: each name is an entity."""

    @property
    def version(self) -> str:
        """Of the tables that it reads."""
        return ""

    def link(self, mentions: Sequence[Mention]) -> list[Link]:
        """One document's mentions of one type, in order."""
        return [self.link_alone(mention.text) for mention in mentions]

    def link_alone(self, name: str) -> Link:
        """A name with no document around it, as in a field or the list of names."""
        return Link(Entity(name, name), spelled=True)

    def describe(self, id: str) -> Description | None:
        return None

    def complete(self, short: str, fuller: Counter[Entity]) -> Entity | None:
        """What a short form stands for, given how many documents have each entity that it could stand for."""
        return agreed(fuller)

    def spot(self, sentence: str) -> Iterator[tuple[int, int]]:
        """Clauses that are plainly of this type, whatever the model says."""
        return iter(())


def agreed(votes: Counter[T]) -> T | None:
    leader, count = votes.most_common(1)[0]
    return leader if count >= _AGREEMENT * votes.total() else None
