"""What only the whole corpus can decide about each mention and cell: its entity, and whether it counts apart."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.hashing import Array
from ner_core.results.arrays import codes_of, run_starts
from ner_core.results.counts import APART, NO_DAY, Uses, disputed_of, repeated_of
from ner_core.results.lines import bytes_of
from ner_core.results.linking.linkers import Linkers
from ner_core.results.register import FORMS, forms_of, register_of
from ner_core.store.shards import ID

RULED = pa.schema({"ruled": pa.string(), "label": pa.string()})
_NUMBERS = pa.schema(
    {
        "form": pa.int32(),
        "document": pa.int32(),
        "day": pa.int32(),
        "sentence_key": pa.uint64(),
        "voting": pa.bool_(),
        "credit": pa.bool_(),
    }
)


class Summary(NamedTuple):
    """All that the whole corpus needs to know of one shard's mentions or cells."""

    forms: pa.Table
    numbers: pa.Table  # a row for each mention or cell
    ruled: pa.Table  # the texts that the list of names has rules about


class Settled(NamedTuple):
    """The decisions about one shard's mentions or cells."""

    forms: pa.Table  # each form's entity
    places: Array  # each row's form
    apart: Array

    def entities(self) -> pa.Table:
        return self.forms.take(self.places)

    @property
    def version(self) -> str:
        parts = (bytes_of(self.forms["name"]), self.forms["node"].to_numpy().tobytes(), self.apart.tobytes())
        return hashlib.sha256(b"".join(parts)).hexdigest()


class Corpus(NamedTuple):
    entities: pa.Table
    mentions: Uses
    cells: Uses
    of_mentions: list[Settled]  # for each shard
    of_cells: list[Settled]


def of_entities(rows: pa.Table) -> pa.Table:
    """Without the mentions that the list of names dropped, and the cells of columns that have no type."""
    return rows.filter(pc.and_(pc.is_valid(rows["node"]), pc.is_valid(rows["label"])))


def summary_of(rows: pa.Table) -> Summary:
    ruled = rows.filter(pc.is_valid(rows["ruled"])).group_by(RULED.names, use_threads=False).aggregate([])
    rows = of_entities(rows)
    forms, places = forms_of(rows)
    size, documents = len(rows), codes_of(rows[ID])
    days, keys, credits = np.full(size, NO_DAY), np.zeros(size, np.uint64), np.zeros(size, bool)
    if "sentence_key" in rows.column_names:  # cells have none
        days = pc.fill_null(rows["published"].cast(pa.int32()), NO_DAY).to_numpy()
        keys, credits = pc.fill_null(rows["sentence_key"], 0).to_numpy(), rows["credit"].to_numpy()
    order, voting = np.lexsort((keys, documents)), np.zeros(size, bool)
    voting[order] = run_starts(documents[order], keys[order])
    return Summary(forms, pa.table([places, documents, days, keys, voting, credits], schema=_NUMBERS), ruled)


def _slices(sizes: Sequence[int]) -> Iterator[slice]:
    ends = np.cumsum(sizes, dtype=np.int64).tolist()
    return (slice(end - size, end) for size, end in zip(sizes, ends, strict=True))


def settle(
    of_mentions: Sequence[Summary], domains: Sequence[int], of_cells: Sequence[Summary], linkers: Linkers
) -> Corpus:
    """`domains` has a number for each of `of_mentions`."""
    summaries = [*of_mentions, *of_cells]
    forms = pa.concat_tables([FORMS.empty_table(), *(one.forms for one in summaries)])
    entities, rows = register_of(forms, linkers)
    numbers = pa.concat_tables([_NUMBERS.empty_table(), *(one.numbers for one in summaries)])
    form, document, day, sentence_key, voting, credit = (column.to_numpy() for column in numbers.columns)

    # A shard numbers its forms and documents from 0, and has no more documents than rows.
    sizes = [len(one.numbers) for one in summaries]
    own_rows, own_forms = list(_slices(sizes)), list(_slices([len(one.forms) for one in summaries]))

    def for_each_row(of_shards: Sequence[int]) -> Array:
        return np.repeat(np.array(of_shards, np.int32), sizes)

    among_all = form + for_each_row([part.start for part in own_forms])
    reasons = {
        "credit": credit,
        "repeated": repeated_of(sentence_key, voting),
        "disputed": disputed_of(forms)[among_all],
    }
    apart = np.select(list(reasons.values()), list(map(APART.index, reasons))).astype(np.int8)
    uses = Uses(
        entity=rows[among_all],
        document=document + for_each_row([part.start for part in own_rows]),
        domain=for_each_row([*domains, *[0] * len(of_cells)]),
        day=day,
        apart=apart,
    )
    named = entities.select(["name", "entity_id", "path", "node"]).take(rows)
    settled = [Settled(named[part], form[own], apart[own]) for part, own in zip(own_forms, own_rows, strict=True)]
    shards, mentions = len(of_mentions), sum(sizes[: len(of_mentions)])
    return Corpus(
        entities, uses.where(np.s_[:mentions]), uses.where(np.s_[mentions:]), settled[:shards], settled[shards:]
    )
