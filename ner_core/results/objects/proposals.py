"""For a few documents, everything that might fill each cell of their rows."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice, product, repeat
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.domain_tables import sentence_rows
from ner_core.results.arrays import beside, columns_of, number_for, table_of
from ner_core.results.linking.linkers import LINK, Linkers
from ner_core.results.linking.periods import RANGE
from ner_core.results.linking.places import lies_in
from ner_core.results.links import quoted
from ner_core.results.objects.columns import Column, Corrections
from ner_core.results.objects.cues import DOUBTFUL, WEIGHTS, Proposal, cues_of
from ner_core.store.files import fingerprint
from ner_core.store.shards import ID

_MOST = 30  # proposals for a cell, from the top of the page
_SPOTTED = 8  # sentences, from the top, in which a clause that the model missed is looked for
_SPOTTED_LENGTH = 1000  # in characters, from a sentence's start
_REST_OF_WORD = re.compile(r"^\w*")
_NAME_OF_WORK = re.compile("《([^《》]+)》")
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


class _Tagged(NamedTuple):
    start: int  # in its sentence
    end: int
    label: str
    score: float
    row: int


class _Found(NamedTuple):
    score: float | None
    row: int | None
    cues: frozenset[str] = frozenset()

    @property
    def is_doubtful(self) -> bool:
        return self.score is not None and self.score < DOUBTFUL


_Page = list[tuple[str, str, list[_Tagged]]]  # each sentence's part, text and mentions


class _Row(NamedTuple):
    id: str
    column: Column
    title: str
    origin: str
    value: str | None
    proposal: Proposal | None = None
    mention: int | None = None

    @property
    def evidence(self) -> str | None:
        return self.proposal and self.proposal.sentence


class _Linked(NamedTuple):
    name: str
    entity_id: str | None
    node: int
    path: str | None

    @property
    def widest(self) -> str:
        return self.path.partition("/")[0] if self.path else str(self.node)

    def agrees_with(self, other: "_Linked") -> bool:
        """清 agrees with 清/乾隆, and 法门寺 with 法门寺地宫."""
        if self.path and other.path:
            return f"{self.path}/".startswith(f"{other.path}/") or f"{other.path}/".startswith(f"{self.path}/")
        return self.node == other.node or self.name in other.name or other.name in self.name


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

    def _spotted(
        self, column: Column, sentence: str, place: int, tagged: list[_Tagged]
    ) -> Iterator[tuple[int, int, str]]:
        """What the wording shows to be of this column, whether or not the model found it."""
        wording, linker = self.linkers.language.wording, self.linkers[column.label or ""]
        if column.role == "name" and place < 0:
            # The title is the name. One that the model found in it runs on to the end of its last word.
            start, end = (tagged[0].start, tagged[0].end) if tagged else (0, len(sentence))
            end += len(_REST_OF_WORD.findall(sentence[end:])[0])
            work = _NAME_OF_WORK.search(sentence)
            yield *(work.span(1) if work else (start, end)), "whole"
        if column.role == "period":
            marks = (mark for mark in wording.made_in.finditer(sentence) if linker.link_alone(mark[1]).entity)
            yield from ((*mark.span(1), "made in") for mark in marks)
        if column.role == "find_spot":
            for found in (found for pattern in wording.find_spots for found in pattern.finditer(sentence)):
                link = linker.link_alone(found[1])
                if (link.entity and link.entity.path) or wording.site.search(found[1], 2):
                    yield *found.span(1), "found at"
        if place < _SPOTTED:
            yield from ((start, end, "clause") for start, end in linker.spot(sentence))

    def _in_text(self, column: Column, page: _Page) -> Iterator[tuple[Proposal, int | None]]:
        """Each proposal, and its row among the mentions if the model found it."""
        place = -1
        for part, sentence, mentions in page:
            place += part == "text"
            tagged = [one for one in mentions if one.label == column.label]
            found = {(one.start, one.end): _Found(one.score, one.row) for one in tagged}
            for start, end, cue in self._spotted(column, sentence[:_SPOTTED_LENGTH], place, tagged):
                touched = [span for span in found if span[0] < end and start < span[1]]
                if (
                    touched
                    and touched != [(start, end)]
                    and (cue == "whole" or all(found[at].is_doubtful for at in touched))
                ):
                    # The wording knows the ends better than a model that is unsure of them.
                    found[start, end] = _Found(max(found.pop(span).score or 0 for span in touched), None)
                    touched = []
                for span in touched or [(start, end)]:
                    known = found.get(span, _Found(None, None))
                    found[span] = known._replace(cues=known.cues | {cue})
            for (start, end), (score, row, cues) in sorted(found.items()):
                first, piece = quoted(sentence, start, end)
                yield Proposal(piece, start - first, end - first, place, score, cues), row

    def _cells(self, documents: pa.Table, pages: Mapping[str, _Page]) -> Iterator[tuple[_Row, ...]]:
        """For each cell, its given value if it has one, and then the proposals in the text."""
        for document in documents.select([ID, "url", "title", "fields"]).to_pylist():
            for column in self.columns:
                about = document[ID], column, document["title"].strip()
                given = self._given(document, column.name)
                in_text = islice(self._in_text(column, pages.get(document[ID], [])), _MOST) if column.label else ()
                rows = [_Row(*about, "text", one.text, one, row) for one, row in in_text]
                yield (_Row(*about, *given), *rows) if given else tuple(rows)

    def _links(self, rows: Sequence[_Row], mentions: pa.Table) -> pa.Table:
        """A mention keeps the link that it has in its document, and other values are linked by themselves."""
        alone = [row for row in rows if row.mention is None]
        values, labels = [row.value or "" for row in alone], [row.column.label or "" for row in alone]
        linked = self.linkers.link_alone(values, labels, [row.id for row in alone], self.domain)
        places = count(len(mentions))
        order = [next(places) if row.mention is None else row.mention for row in rows]
        return pa.concat_tables([mentions.select(LINK.names).cast(LINK), linked]).take(pa.array(order, pa.int64()))

    def _cues(self, rows: Sequence[_Row], links: Sequence[_Linked]) -> Iterator[list[str]]:
        """Of one cell's proposals in the text: what each one's sentence says, and how it stands among the others."""
        proposals = [row.proposal for row in rows if row.proposal]
        votes: dict[str, float] = defaultdict(float)
        for proposal, link in zip(proposals, links, strict=True):
            votes[link.widest] += 1 / (proposal.place + 2)
        for place, (proposal, link) in enumerate(zip(proposals, links, strict=True)):
            signs = {
                "first": place == 0,
                "unlinked": link.entity_id is None,
                "range": RANGE in (link.path or ""),
                "undisputed": len(votes) == 1,
                "leading": votes[link.widest] == max(votes.values()),
                "outvoted": votes[link.widest] < max(votes.values()) / 2,
            }
            yield [*cues_of(proposal, rows[0].title, self.linkers.language.wording), *filter(signs.get, signs)]

    def _judged(self, cell: Sequence[_Row], links: Sequence[_Linked]) -> Iterator[tuple]:
        """The rows of `_JUDGED` for one cell."""
        first, skipped = cell[0], int(cell[0].origin != "text")
        cues = list(self._cues(cell[skipped:], links[skipped:]))
        odds = [sum(WEIGHTS[first.column.role].get(cue, 0) for cue in of_one) for of_one in cues]
        if first.column.role == "find_spot":
            odds = _fullest_first(odds, [link.entity_id or "" for link in links[skipped:]])
        right: list[bool | None] = [None] * len(cues)
        if first.origin in ("field", "correction"):
            agreeing = [at for at, link in enumerate(links[1:]) if first.value and link.agrees_with(links[0])]
            # A glossary may name the same place. Only the likeliest of those that agree is taken to be of the object.
            if agreeing or first.origin == "correction":  # a field that the text does not repeat shows nothing
                right = [None if at in agreeing else False for at in range(len(cues))]
            if agreeing:
                right[max(agreeing, key=odds.__getitem__)] = True
        keys = ([zlib.crc32(f"{first.column.name} {cue}".encode()) for cue in of_one] for of_one in cues)
        yield from [(None, (), None, None)] * skipped
        yield from zip(odds, keys, right, repeat(number_for(self.domain, first.id)))

    def find(self, documents: pa.Table, sentences: pa.Table, mentions: pa.Table) -> pa.Table:
        """`mentions` are linked. The table has `SCHEMA`."""
        mentions = mentions.filter(pc.is_valid(mentions["node"]))
        mentions = mentions.filter(pc.invert(mentions["credit"]))
        cells = [cell for cell in self._cells(documents, _pages(sentences, mentions)) if cell]
        rows = [row for cell in cells for row in cell]
        links = self._links(rows, mentions)
        linked = map(_Linked, *columns_of(links, *_Linked._fields))
        judged = [one for cell in cells for one in self._judged(cell, list(islice(linked, len(cell))))]
        own = [
            (row.id, row.column.name, row.column.label, row.origin, name if listed else row.value, row.evidence)
            for row, name, listed in zip(rows, *columns_of(links, "name", "listed"), strict=True)
        ]
        return beside(table_of(own, CELL), links, table_of(judged, _JUDGED))


def _fullest_first(odds: list[float], places: list[str]) -> list[float]:
    """Where a page says both 辽宁 and 辽宁喀左 of its object, the address that says more."""
    likely = [(place, odd) for place, odd in zip(places, odds, strict=True) if odd > 1]
    return [
        min([odd, *(other - 0.1 for fuller, other in likely if lies_in(fuller, place))])
        for place, odd in zip(places, odds, strict=True)
    ]


def _pages(sentences: pa.Table, mentions: pa.Table) -> dict[str, _Page]:
    ids, parts, shifts, texts = columns_of(sentences, ID, "part", "start", "text")
    found: list[list[_Tagged]] = [[] for _ in texts]
    spans = zip(
        sentence_rows(mentions, sentences).tolist(),
        *columns_of(mentions, "start", "end", "label", "score"),
        strict=True,
    )
    for row, (holder, start, end, label, score) in enumerate(spans):
        sure = 1.0 if score is None else score  # a person's word has no score
        found[holder].append(_Tagged(start - shifts[holder], end - shifts[holder], label, sure, row))
    pages = defaultdict(list)
    for id, part, text, tagged in zip(ids, parts, texts, found, strict=True):
        pages[id].append((part, text, tagged))
    return pages
