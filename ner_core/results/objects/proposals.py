"""For a few documents, everything that might fill each cell of their rows."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, groupby, islice, product, repeat
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.results.arrays import beside, columns_of, number_for, table_of
from ner_core.results.linking.linkers import LINK, Linkers
from ner_core.results.objects.columns import Column, Corrections
from ner_core.results.objects.cues import Proposal, cues_of
from ner_core.results.objects.judging import Linked, cues_among, odds_of, verdicts
from ner_core.results.objects.spotting import Page, pages_of, proposals_in
from ner_core.store.files import fingerprint
from ner_core.store.shards import ID

_MOST = 30  # proposals for a cell, from the top of the page
CELL = pa.schema(
    {
        ID: pa.string(),
        "column": pa.string(),
        "label": pa.string(),
        "origin": pa.string(),  # correction, field, default or text
        "value": pa.string(),  # null where a correction empties the cell
        "evidence": pa.string(),
    }
)
_JUDGED = pa.schema(
    {
        "odds": pa.float32(),  # log odds that it is about the object, before any example
        "cues": pa.list_(pa.uint32()),
        "right": pa.bool_(),  # whether it agrees with the page's field or correction, if there is one
        "draw": pa.int64(),  # its page's place in a random order
    }
)
SCHEMA = pa.schema([*CELL, *LINK, *_JUDGED])


class _Row(NamedTuple):
    id: str
    column: Column
    title: str
    origin: str
    value: str | None
    proposal: Proposal | None = None

    @property
    def evidence(self) -> str | None:
        return self.proposal and self.proposal.sentence

    def shown(self, listed_name: str | None) -> str | None:
        """The cell's words, which keep the page's doubt. Its link is that of the words alone."""
        value = listed_name or self.value
        return f"{value}{self.proposal.doubt}" if self.proposal and self.column.role != "name" else value

    @property
    def mention(self) -> int | None:
        return self.proposal and self.proposal.mention


@dataclass(frozen=True)
class Proposer:
    columns: Sequence[Column]
    defaults: Mapping[str, str]
    corrections: Corrections
    linkers: Linkers
    domain: str

    @property
    def version(self) -> str:
        corrected = sorted((*cell, correction.value) for cell, correction in self.corrections.items())
        return fingerprint(self.columns, self.defaults, corrected, self.linkers.version)

    def _given(self, document: Mapping[str, Any], column: str) -> tuple[str, str | None] | None:
        """The origin and value of a cell that the text is not asked for."""
        for domain, page in product((self.domain, ""), (document[ID], document["url"])):
            if correction := self.corrections.get((domain, page, column)):
                return "correction", correction.value or None
        field = dict(document["fields"] or ()).get(column, "").strip()
        if any(map(str.isalnum, field)) and field.lower() not in self.linkers.language.wording.no_value:
            return "field", field
        return ("default", self.defaults[column]) if self.defaults.get(column) else None

    def _rows(self, documents: pa.Table, pages: Mapping[str, Page]) -> Iterator[_Row]:
        """For each cell, its given value if it has one, and then the proposals in the text."""
        for document in documents.select([ID, "url", "title", "fields"]).to_pylist():
            for column in self.columns:
                about = document[ID], column, document["title"].strip()
                if given := self._given(document, column.name):
                    yield _Row(*about, *given)
                in_text = proposals_in(pages.get(document[ID], []), column, self.linkers) if column.label else ()
                yield from (_Row(*about, "text", one.text, one) for one in islice(in_text, _MOST))

    def _allowed(self, rows: Sequence[_Row]) -> list[_Row]:
        """What the list of names says is never a mention does not come back by its wording."""
        values, labels = [row.value or "" for row in rows], [row.column.label or "" for row in rows]
        allowed = zip(rows, self.linkers.names.allowed(values, labels), strict=True)
        return [row for row, is_allowed in allowed if is_allowed or row.origin != "text"]

    def _links(self, rows: Sequence[_Row], mentions: pa.Table) -> pa.Table:
        """A mention keeps the link that it has in its document, and other values are linked by themselves."""
        alone = [row for row in rows if row.mention is None]
        values, labels = [row.value or "" for row in alone], [row.column.label or "" for row in alone]
        linked = self.linkers.link_alone(values, labels, [row.id for row in alone], self.domain)
        places = count(len(mentions))
        order = [next(places) if row.mention is None else row.mention for row in rows]
        return pa.concat_tables([mentions.select(LINK.names).cast(LINK), linked]).take(pa.array(order, pa.int64()))

    def _judged(self, cell: Sequence[tuple[_Row, Linked]]) -> Iterator[tuple]:
        """The rows of `_JUDGED` for one cell."""
        first, first_link = cell[0]
        proposals = [row.proposal for row, _ in cell if row.proposal]
        links = [link for row, link in cell if row.proposal]
        cues = [
            [*cues_of(proposal, first.title, self.linkers.language.wording), *among]
            for proposal, among in zip(proposals, cues_among(proposals, links), strict=True)
        ]
        odds = odds_of(cues, links, first.column.role)
        given = first_link if first.origin in ("field", "correction") and first.value else None
        keys = ([zlib.crc32(f"{first.column.name} {cue}".encode()) for cue in of_one] for of_one in cues)
        if first.origin != "text":
            yield None, (), None, None
        right = verdicts(given, first.origin == "correction", links, odds)
        yield from zip(odds, keys, right, repeat(number_for(self.domain, first.id)))

    def find(self, documents: pa.Table, sentences: pa.Table, mentions: pa.Table) -> pa.Table:
        """`mentions` are linked. The table has `SCHEMA`."""
        mentions = mentions.filter(pc.and_(pc.is_valid(mentions["node"]), pc.invert(mentions["credit"])))
        rows = self._allowed(list(self._rows(documents, pages_of(sentences, mentions))))
        links = self._links(rows, mentions)
        linked = zip(rows, map(Linked, *columns_of(links, *Linked._fields), strict=True), strict=True)
        cells = groupby(linked, lambda pair: (pair[0].id, pair[0].column))
        judged = [one for _, cell in cells for one in self._judged(list(cell))]
        own = [
            (row.id, row.column.name, row.column.label, row.origin, row.shown(name if listed else None), row.evidence)
            for row, name, listed in zip(rows, *columns_of(links, "name", "listed"), strict=True)
        ]
        return beside(table_of(own, CELL), links, table_of(judged, _JUDGED))
