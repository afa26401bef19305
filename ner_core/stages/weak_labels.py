"""`weak_labels`: what a track learns from until it has labels of its own."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.record_tables import write_records
from ner_core.corpus.records import Record
from ner_core.corpus.units import text_keys
from ner_core.learn import weak
from ner_core.learn.weak import RELIC_LABELS
from ner_core.stages.dictionary import DictionaryResult
from ner_core.stages.labels import TRAIN, LabelsResult
from ner_core.stages.pools import PoolResult
from ner_core.stages.result import NO_VERSION, Result
from ner_core.stages.stage import Work, stage
from ner_core.stages.track import Track
from ner_core.store.parquet import read_table
from ner_core.store.shards import ID
from ner_core.store.versions import Versions
from ner_core.tagging.tags import UNKNOWN

_READ = 20_000  # sentences of the pools
_EMPTY_ONE_IN = 4  # a sentence with no match teaches little


class WeakLabelsResult(Result):
    sentences: int = 0
    mentions: dict[str, int] = {}


def _label_names(track: Track, dictionary: Dictionary | None) -> dict[str, str]:
    """The entity type of each dictionary type and page field. With `labels.types`, any other is left out."""
    config = track.config
    columns = {name: label for name, label in config.objects.columns.items() if label}
    names = {name: name for name in (dictionary.counts if dictionary else ())}
    names |= (
        (RELIC_LABELS if LANGUAGES[track.lang].has_relic_catalogues else {}) | columns | config.labels.from_dictionary
    )
    if not config.labels.types:
        return names
    spelled = {label.casefold(): label for label in config.labels.types}
    found = {name: spelled.get(label.casefold()) or spelled.get(name.casefold()) for name, label in names.items()}
    return {name: label for name, label in found.items() if label}


def _texts(track: Track, pools: Mapping[str, PoolResult]) -> Iterator[tuple[str, dict[str, str]]]:
    """Sentences with their page's fields. A field that quotes another, as a find-spot line does, is a sentence too."""
    for domain, pool in pools.items():
        rows = read_table(pool.file, [ID, "text"])[: _READ // len(pools)].to_pydict()
        pages = track.tables(domain).documents.read([ID, "fields"])
        pages = pages.filter(pc.field(ID).isin(pa.array(rows[ID], pa.string()))).sort_by(ID).to_pydict()
        named = {}
        for id, pairs in zip(pages[ID], pages["fields"], strict=True):
            named[id] = own = {name: value for name, value in pairs if value and track.config.objects.columns.get(name)}
            lines = (line for name, line in pairs if name not in own)
            yield from ((line, own) for line in lines if any(value in line for value in own.values()))
        yield from ((text, named.get(id, {})) for id, text in zip(rows[ID], rows["text"], strict=True))


def _mentions(record: Record) -> list[str]:
    return [span.label for span in record.spans if span.label != UNKNOWN]


def _labelled(work: Work) -> list[Record]:
    track, dictionary = work.track, work.need(DictionaryResult).load()
    found, names = list(_texts(track, work.each(PoolResult))), _label_names(track, dictionary)
    records = weak.weak_labels([text for text, _ in found], [own for _, own in found], dictionary, names, track.lang)
    records = [record for place, record in enumerate(records) if _mentions(record) or place % _EMPTY_ONE_IN == 0]
    # The pools are free of dev and test text, but a field may not be.
    keys = text_keys([record.text for record in records], track.lang)
    return list(compress(records, ~np.isin(keys, work.need(LabelsResult).held_out_keys())))


@stage(
    "learn",
    code=1,
    needs=["labels", "dictionary", "documents", "pool"],
    settings=lambda track: (track.config.labels, track.config.objects.columns),
)
def weak_labels(work: Work) -> WeakLabelsResult:
    """Dictionary matches and page fields, which stand in for train labels until there are some."""
    if work.need(LabelsResult).train_mentions:
        return WeakLabelsResult(version=NO_VERSION, summary="not needed: the track has labels")
    records = _labelled(work)
    if not (counts := Counter(label for record in records for label in _mentions(record))):
        return WeakLabelsResult(version=NO_VERSION, summary="no dictionary entry or page field was found in the text")
    folder = Versions(work.track.paths.weak_labels).publish(lambda draft: write_records(draft / TRAIN, records))
    return WeakLabelsResult(
        version=folder.name,
        summary=f"{counts.total():,} mentions in {len(records):,} sentences stand in for labels",
        path=folder,
        sentences=len(records),
        mentions=dict(sorted(counts.items())),
    )
