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
from ner_core.learn.weak import RELIC_LABELS, weak_labels
from ner_core.stages.dictionary import current_dictionary
from ner_core.stages.documents import documents_table
from ner_core.stages.labels import TRAIN, current_labels, has_mentions, held_out_keys
from ner_core.stages.pools import POOL, current_pools
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import fingerprint
from ner_core.store.parquet import read_table
from ner_core.store.shards import ID
from ner_core.store.versions import Version, Versions
from ner_core.tagging.tags import UNKNOWN

_READ = 20_000  # sentences of the pools
_EMPTY_ONE_IN = 4  # a sentence with no match teaches little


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


def _texts(track: Track, pools: Mapping[str, Version]) -> Iterator[tuple[str, dict[str, str]]]:
    """Sentences with their page's fields. A field that quotes another, as a find-spot line does, is a sentence too."""
    for domain, pool in pools.items():
        rows = read_table(pool.folder / POOL, [ID, "text"])[: _READ // len(pools)].to_pydict()
        pages = documents_table(track, domain).read([ID, "fields"])
        pages = pages.filter(pc.field(ID).isin(pa.array(rows[ID], pa.string()))).sort_by(ID).to_pydict()
        named = {}
        for id, pairs in zip(pages[ID], pages["fields"], strict=True):
            named[id] = own = {name: value for name, value in pairs if value and track.config.objects.columns.get(name)}
            lines = (line for name, line in pairs if name not in own)
            yield from ((line, own) for line in lines if any(value in line for value in own.values()))
        yield from ((text, named.get(id, {})) for id, text in zip(rows[ID], rows["text"], strict=True))


def _mentions(record: Record) -> list[str]:
    return [span.label for span in record.spans if span.label != UNKNOWN]


def _labelled(
    track: Track, pools: Mapping[str, Version], dictionary: Dictionary | None, names: Mapping[str, str]
) -> list[Record]:
    found = list(_texts(track, pools))
    records = weak_labels([text for text, _ in found], [own for _, own in found], dictionary, names, track.lang)
    records = [record for place, record in enumerate(records) if _mentions(record) or place % _EMPTY_ONE_IN == 0]
    # The pools are free of dev and test text, but a field may not be.
    keys = text_keys([record.text for record in records], track.lang)
    return list(compress(records, ~np.isin(keys, held_out_keys(current_labels(track)))))


def current_weak_labels(track: Track) -> Version | None:
    """Made now if their inputs have changed. None if the track has labels, or nothing in its text matches."""
    if has_mentions(labels := current_labels(track)):
        return None
    pools, stored, versions = current_pools(track), current_dictionary(track), Versions(track.paths.weak_labels)
    dictionary = Dictionary.load(stored.folder) if stored else None
    names = _label_names(track, dictionary)
    made_from = fingerprint([pool.name for pool in pools.values()], stored and stored.name, labels.name, names)
    with track.lock("weak_labels"):
        if (version := versions.current()) is None or version.made_from != made_from:
            records = _labelled(track, pools, dictionary, names)
            counts = Counter(label for record in records for label in _mentions(record))
            report = {"sentences": len(records), "mentions": counts.total()}
            report |= {f"mentions/{label}": counts[label] for label in sorted(counts)}
            version = versions.publish(made_from, report, lambda folder: write_records(folder / TRAIN, records))
    return version if version.report["mentions"] else None


def update_weak_labels(track: Track) -> Outcome:
    if version := current_weak_labels(track):
        summary = "{mentions:,} mentions in {sentences:,} sentences stand in for labels".format_map(version.report)
        return Outcome(version.name, summary, version.report | {"path": version.folder})
    if has_mentions(current_labels(track)):
        return Outcome("none", "not needed: the track has labels", {"mentions": 0})
    return Outcome("none", "no dictionary entry or page field was found in the text", {"mentions": 0})
