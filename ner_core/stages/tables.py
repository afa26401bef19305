"""`tables`: mentions after the user's list of names, their counts, and a row for each object."""

import numpy as np
import pyarrow as pa

from ner_core.results.mentions import SCHEMA, mentions_table, update_mentions
from ner_core.results.names import Names, spelling_keys
from ner_core.results.objects import objects_table
from ner_core.results.spreadsheet import write_csv
from ner_core.stages.documents import documents_table
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import fingerprint, read_json
from ner_core.store.parquet import read_table, write_table
from ner_core.store.registry import Registry
from ner_core.store.shards import ID, version_of
from ner_core.store.versions import remove_folder

COUNTS, OBJECTS = "counts", "objects"


def read_counts(track: Track) -> pa.Table:
    file = track.paths.result_table(COUNTS)
    return read_table(file) if file.exists() else _counts(track)


def _one_spelling(names: pa.ChunkedArray, track: Track) -> pa.Array:
    """Hòa Bình and Hoà Bình are one name, under the spelling that is used most."""
    coded = names.combine_chunks().dictionary_encode()
    spellings, uses = coded.dictionary.to_pylist(), np.bincount(coded.indices.to_numpy()).tolist()
    keys = spelling_keys(spellings, track.lang)
    usual = {key: text for _, text, key in sorted(zip(uses, spellings, keys, strict=True))}
    return pa.array([usual[key] for key in keys], pa.string()).take(coded.indices)


def _counts(track: Track) -> pa.Table:
    columns = ["name", "label", "domain", ID]
    parts = [mentions_table(track, domain).read(columns) for domain in track.domains]
    rows = pa.concat_tables([SCHEMA.empty_table().select(columns), *parts])
    rows = rows.set_column(0, "name", _one_spelling(rows["name"], track))
    counts = rows.group_by(columns[:3]).aggregate([([], "count_all"), (ID, "count_distinct")])
    counts = counts.rename_columns({"count_all": "mentions", f"{ID}_count_distinct": "documents"})
    return counts.sort_by([("mentions", "descending"), *((name, "ascending") for name in columns[:3])])


def _known_labels(track: Track) -> list[str]:
    champion = Registry(track.paths).champion
    if champion is None:
        return []
    return [*track.config.labels.types, *read_json(Registry(track.paths).folder(champion) / "model.json")["labels"]]


def update_tables(track: Track) -> Outcome:
    """Write the tables again if the mentions, the pages' fields, the list of names or the settings have changed."""
    config, paths = track.config, track.paths
    names = Names.read(config.names, track.lang, _known_labels(track))
    with track.lock("tables"):
        made_from = [update_mentions(track, domain, names) for domain in track.domains]
        for gone in {folder.name for folder in paths.mentions("").glob("[!.]*/")} - {*track.domains}:
            remove_folder(paths.mentions(gone))
        makers = {COUNTS: lambda: _counts(track)}
        if config.objects.columns:
            makers[OBJECTS] = lambda: objects_table(track, names)
            made_from += [version_of(documents_table(track, domain).stamps()) for domain in track.domains]
        version = fingerprint(made_from, track.domains, config.objects, [rule[:4] for rule in names.rules])
        notes, sizes = track.recall("tables"), {}
        for name in (COUNTS, OBJECTS):
            parquet = paths.result_table(name)
            spreadsheet = parquet.with_suffix(".csv")
            if name not in makers:
                parquet.unlink(missing_ok=True)
                spreadsheet.unlink(missing_ok=True)
            elif notes.get("version") == version and parquet.exists() and spreadsheet.exists():
                sizes[name] = notes["sizes"][name]
            else:
                table = makers[name]()
                write_table(parquet, table)
                write_csv(spreadsheet, table)
                sizes[name] = len(table)
        track.remember("tables", version=version, sizes=sizes)
    summary = ", ".join(f"{size:,} rows of {name}" for name, size in sizes.items())
    report = sizes | {"names_listed": len(names.rules), "preview": read_counts(track)[:10], "path": paths.results}
    return Outcome(version, summary, report)
