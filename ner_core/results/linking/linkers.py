"""A track's linkers and its list of names, which together say what a name stands for."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.languages.language import Language
from ner_core.results.arrays import number_for, table_of
from ner_core.results.linking.linker import Link, Linker, Mention
from ner_core.results.linking.museums import Museums
from ner_core.results.linking.organisations import Organisations
from ner_core.results.linking.own_table import OwnTable
from ner_core.results.linking.people import People
from ner_core.results.linking.periods import Periods
from ner_core.results.linking.places import Places
from ner_core.results.names import Names, spelling_keys
from ner_core.store.files import fingerprint

_BUILT_IN: dict[str, Callable[[Language], Linker]] = {
    "periods": lambda _: Periods(),
    "places": lambda _: Places(),
    "museums": lambda _: Museums(),
    "people": People,
    "organisations": Organisations,
}
_UNLESS_LINKED = {"MC": Museums()}  # or 故宫 and 故宫博物院 would be counted apart by default
# What a name stands for, as far as its own document can tell.
LINK = pa.schema(
    {
        "name": pa.string(),
        "entity_id": pa.string(),
        "node": pa.int64(),  # numbers a type's entity or, for a name that stays unlinked, its spelling
        "path": pa.string(),
        "parent": pa.string(),
        "listed": pa.bool_(),  # the name comes from the user's list
        "ruled": pa.string(),  # the text that a rule of that list is about
        "short": pa.string(),
        "stem": pa.string(),
        "stems": pa.string(),  # parted by spaces
        "spelling": pa.int64(),  # of the text, whatever its type
        "disputable": pa.bool_(),  # nothing but the model's word says that it is of its type
    }
)


@dataclass(frozen=True)
class Linkers:
    by_label: Mapping[str, Linker]
    names: Names

    @classmethod
    def of(cls, links: Mapping[str, str | Path], names: Names) -> Linkers:
        language = LANGUAGES[names.lang]
        linkers = {
            label: OwnTable(to, names.lang) if isinstance(to, Path) else _BUILT_IN[to](language)
            for label, to in links.items()
        }
        return cls(linkers, names)

    def __getitem__(self, label: str) -> Linker:
        return self.by_label.get(label) or _UNLESS_LINKED.get(label) or Linker()

    @property
    def language(self) -> Language:
        return LANGUAGES[self.names.lang]

    @property
    def version(self) -> str:
        tables = {label: (type(linker).__name__, linker.version) for label, linker in self.by_label.items()}
        return fingerprint(tables, self.names.version, self.names.lang)

    def link(self, mentions: Sequence[Mention], labels: Sequence[str], ids: Sequence[str], domain: str) -> pa.Table:
        """A row of `LINK` for each mention. `ids` are their documents'."""
        groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for row, (id, label) in enumerate(zip(ids, labels, strict=True)):
            groups[id][label].append(row)
        links = [Link()] * len(mentions)
        for by_label in groups.values():
            for label, rows in by_label.items():
                others = {mentions[row].text for other in by_label.keys() - {label} for row in by_label[other]}
                for row, link in zip(rows, self[label].link([mentions[row] for row in rows], others), strict=True):
                    links[row] = link
        return self._table(links, mentions, labels, ids, domain)

    def link_alone(self, texts: Sequence[str], labels: Sequence[str], ids: Sequence[str], domain: str) -> pa.Table:
        links = [self[label].link_alone(text) for text, label in zip(texts, labels, strict=True)]
        return self._table(links, list(map(Mention, texts)), labels, ids, domain)

    def _listed(self, name: str, label: str, link: Link) -> Link:
        """The list has the last word: the name is an entity across documents, and is completed no further."""
        named = self[label].link_alone(name)
        if named.entity is None:  # a name of the user's own for something in the linker's table
            named = link if link.entity and not link.spelled else Linker().link_alone(name)
        assert named.entity
        return Link(named.entity._replace(name=name), named.spelled, stems=named.stems)

    def _ruled(
        self, links: list[Link], texts: Sequence[str], labels: Sequence[str]
    ) -> Iterator[tuple[str | None, ...]]:
        """The name that the list gives to each text, or else to its entity; and which of the two it has a rule for."""
        found = [link.entity.name if link.entity else text for link, text in zip(links, texts, strict=True)]
        listed = zip(self.names.listed_names(texts, labels), self.names.listed_names(found, labels), strict=True)
        concerned = zip(texts, self.names.concern(texts), found, self.names.concern(found), strict=True)
        for (by_text, by_entity), (text, of_text, name, of_name) in zip(listed, concerned, strict=True):
            yield by_text or by_entity, text if of_text else name if of_name else None

    def _table(
        self, links: list[Link], mentions: Sequence[Mention], labels: Sequence[str], ids: Sequence[str], domain: str
    ) -> pa.Table:
        texts = [mention.text for mention in mentions]
        rules = list(self._ruled(links, texts, labels))
        links = [
            self._listed(name, label, link) if name else link
            for (name, _), label, link in zip(rules, labels, links, strict=True)
        ]
        distinct = list({*texts, *(text for link in links if link.entity for text in link.entity[:2])})
        keys = spelling_keys(distinct, self.names.lang)
        spellings = {text: number_for(str(key)) for text, key in zip(distinct, keys, strict=True)}

        rows: list[tuple[Any, ...]] = []
        offered = set()
        for link, mention, (listed, ruled), label, document in zip(links, mentions, rules, labels, ids, strict=True):
            id, name, path, parent = link.entity or (None, mention.text, None, None)
            own = spellings[mention.text]
            disputable = self[label].is_open and spellings[name] == own and not (ruled or listed or mention.labelled)
            by_spelling = f"{label}:{spellings[id or name]:014x}"
            if link.local:
                id, name = f"{by_spelling}@{domain}/{document}", f"{name} ({document})"
            elif link.spelled:
                id = by_spelling
            node = number_for(label, id or by_spelling)
            stems = None if (document, node) in offered else " ".join(link.stems) or None  # a document has one vote
            offered.add((document, node))
            rows.append(
                (name, id, node, path, parent, bool(listed), ruled, link.short, link.stem, stems, own, disputable)
            )
        return table_of(rows, LINK)
