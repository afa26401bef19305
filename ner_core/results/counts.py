"""How often each entity is spoken of: by domain, by week, and together with all that lies below it."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.hashing import Array
from ner_core.results.arrays import beside, codes_of, run_starts

APART = (None, "repeated", "credit", "disputed")  # why a mention is not counted with the rest
APART_COLUMNS = ("repeated", "credits", "disputed")
REPEATED_IN = 5  # documents
_FEWEST_OTHERS, _OTHERS_PER_OWN = 10, 1.5  # mentions of a text under other types, for its own to be disputed
_NAMING = ["name", "label", "entity_id", "path"]


class Uses(NamedTuple):
    """The mentions of the whole corpus, or the cells of its objects, as numbers. Each array has one for each."""

    entity: Array  # its row in the register
    document: Array  # numbered through all domains
    domain: Array
    day: Array  # since 1970; NO_DAY if its document has no date
    apart: Array  # a place in APART

    def where(self, kept: Array | slice) -> Uses:
        return Uses(*(values[kept] for values in self))


NO_DAY = np.iinfo(np.int32).min


def repeated_of(sentence_keys: Array, voting: Array) -> Array:
    """A sentence that many documents have is a glossary's or a footer's. The key of a title is 0.

    `voting` marks one mention for each document that has a sentence.
    """
    keys = np.sort(sentence_keys[voting & (sentence_keys > 0)])
    later = keys[REPEATED_IN - 1 :]
    common = np.unique(later[later == keys[: len(later)]])
    return pc.is_in(sentence_keys, pa.array(common)).to_numpy(zero_copy_only=False)


def disputed_of(forms: pa.Table) -> Array:
    """A text that the model mostly takes for a place is no organisation the few times that it says so."""
    _, spellings = _grouped(forms["spelling"].to_numpy())
    _, typed = _grouped(spellings.astype(np.int64) << 16 | codes_of(forms["label"]))
    own, every = (np.bincount(groups, forms["uses"].to_numpy())[groups] for groups in (typed, spellings))
    return forms["disputable"].to_numpy() & (every - own >= np.maximum(_FEWEST_OTHERS, _OTHERS_PER_OWN * own))


def _distinct(groups: Array, documents: Array, size: int) -> Array:
    """How many documents each group has."""
    pairs = np.sort(groups.astype(np.int64) << 32 | documents)
    return np.bincount(pairs[run_starts(pairs)] >> 32, minlength=size)


def _tallies(groups: Array, uses: Uses, size: int) -> dict[str, Array]:
    counted, *apart = (uses.apart == place for place in range(len(APART)))
    return {
        "mentions": np.bincount(groups[counted], minlength=size),
        "documents": _distinct(groups[counted], uses.document[counted], size),
        **{name: np.bincount(groups[own], minlength=size) for name, own in zip(APART_COLUMNS, apart, strict=True)},
    }


def _grouped(keys: Array) -> tuple[Array, Array]:
    """The distinct keys, and the place of each among them."""
    coded = pa.array(keys).dictionary_encode()
    return coded.dictionary.to_numpy(), coded.indices.to_numpy()


def in_order(entities: pa.Table) -> Array:
    """Each entity's place by name."""
    order = pc.sort_indices(entities, [("name", "ascending"), ("label", "ascending"), ("node", "ascending")])
    return np.argsort(order.to_numpy())


def counts_table(entities: pa.Table, ranks: Array, mentions: Uses, domains: pa.Array) -> pa.Table:
    keys, groups = _grouped(mentions.entity.astype(np.int64) << 16 | mentions.domain)
    tallies = _tallies(groups, mentions, len(keys))
    order = np.lexsort((keys & 0xFFFF, ranks[keys >> 16], -tallies["mentions"]))
    named = entities.select(_NAMING).take(keys[order] >> 16)
    numbers = pa.table(
        {"domain": domains.take(keys[order] & 0xFFFF)} | {name: of[order] for name, of in tallies.items()}
    )
    return beside(named.select(_NAMING[:2]), numbers, named.select(_NAMING[2:]))


def weeks_table(entities: pa.Table, ranks: Array, mentions: Uses, domains: pa.Array) -> pa.Table:
    """Of the documents that have a date. A week is named by its Monday."""
    dated = mentions.where((mentions.day != NO_DAY) & (mentions.apart == 0))
    mondays, week = _grouped(dated.day - (dated.day + 3) % 7)  # 1970 opened on a Thursday
    keys, groups = _grouped((dated.entity.astype(np.int64) << 16 | dated.domain) << 20 | week)
    entity, domain, monday = keys >> 36, keys >> 20 & 0xFFFF, mondays[keys & 0xFFFFF]
    tallies = _tallies(groups, dated, len(keys))
    order = np.lexsort((ranks[entity] << 16 | domain, -tallies["mentions"], -monday))
    numbers = {name: tallies[name][order] for name in ("mentions", "documents")}
    when = pa.table({"week": pa.array(monday[order].astype(np.int32), pa.date32())})
    named = entities.select(_NAMING[:3]).take(entity[order])
    return beside(when, named, pa.table({"domain": domains.take(domain[order])} | numbers))


def _with_ancestors(uses: Uses, parents: Array) -> Uses:
    """Each use again for every entity above its own."""
    levels = [uses]
    while len(levels[-1].entity):
        above = parents[levels[-1].entity]
        levels.append(levels[-1]._replace(entity=above).where(above >= 0))
    return Uses(*map(np.concatenate, zip(*levels, strict=True)))


def totals_table(entities: pa.Table, ranks: Array, mentions: Uses, cells: Uses) -> pa.Table:
    parents = pc.fill_null(pc.index_in(entities["parent"], entities["node"].combine_chunks()), -1).to_numpy()
    mentions, cells = _with_ancestors(mentions, parents), _with_ancestors(cells, parents)
    tallies = _tallies(mentions.entity, mentions, len(entities))
    tallies["objects"] = _distinct(cells.entity, cells.document, len(entities))
    table = beside(
        entities.select([*_NAMING, "first_year", "last_year"]), pa.table(tallies), entities.select(["node", "parent"])
    )
    return table.take(np.lexsort((ranks, -tallies["mentions"])))


def commonest(totals: pa.Table, per_label: int = 3) -> list[tuple[str, str, int]]:
    """The label, name and mentions of the first entities of each type that lie within no other."""
    widest = totals.filter(pc.field("parent").is_null() & (pc.field("mentions") > 0))
    return [
        (label, row["name"], row["mentions"])
        for label in sorted(pc.unique(widest["label"]).to_pylist())
        for row in widest.filter(pc.field("label") == label)[:per_label].to_pylist()
    ]
