"""What every linker is given and gives back."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

_AGREEMENT = 0.75
_USES_PER_VOTE = 30  # so that one stray full name does not take over a common word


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
    labelled: bool = False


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

    is_open = False  # it takes any name for its kind of entity, so the corpus may dispute the model's type

    @property
    def version(self) -> str:
        """Of the tables that it reads."""
        return ""

    def link(self, mentions: Sequence[Mention], others: Collection[str] = ()) -> list[Link]:
        """One document's mentions of one type, in order. `others` are the texts of those of other types."""
        return [self.link_alone(mention.text) for mention in mentions]

    def link_alone(self, name: str) -> Link:
        """A name with no document around it, as in a field or the list of names."""
        return Link(Entity(name, name), spelled=True)

    def describe(self, id: str) -> Description | None:
        return None

    def complete(self, short: str, uses: int, fuller: Counter[Entity]) -> Entity | None:
        """What a short form with so many mentions stands for. `fuller` has the documents of each entity that fits."""
        return agreed(fuller) if uses <= _USES_PER_VOTE * fuller.total() else None

    def spot(self, sentence: str) -> Iterator[tuple[int, int]]:
        """Clauses that are plainly of this type, whatever the model says."""
        return iter(())


def agreed[T](votes: Counter[T]) -> T | None:
    leader, count = votes.most_common(1)[0]
    return leader if count >= _AGREEMENT * votes.total() else None
