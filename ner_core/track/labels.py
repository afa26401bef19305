"""`labels`: the user's label files, checked and split into sentences, with train kept apart from dev and test."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Lang, Record
from ner_core.corpus.splitting import sentence_bounds, split_record
from ner_core.corpus.units import text_keys
from ner_core.errors import EvertagError
from ner_core.formats.labels import read_labels
from ner_core.storage import fingerprint
from ner_core.tables import read_table, write_records, write_table
from ner_core.track.sources import listing_version
from ner_core.track.track import Outcome, Track
from ner_core.track.versions import Version, Versions
from ner_core.track.words import TrackSegmenter, open_segmenter

TRAIN, DEV, _HELD_OUT = "train.parquet", "dev.parquet", "held_out.parquet"


def current_labels(track: Track) -> Version:
    if current := Versions(track.paths.labels).current():
        return current
    raise EvertagError("The labels have not been read yet. Materialise `labels` first.")


def dev_file(labels: Version) -> Path | None:
    return labels.folder / DEV if (labels.folder / DEV).exists() else None


def held_out_keys(labels: Version) -> Array:
    """The keys of dev and test sentences, which nothing may learn from."""
    return read_table(labels.folder / _HELD_OUT)["key"].to_numpy()


def _sentences(paths: Sequence[Path], lang: Lang) -> list[Record]:
    return [sentence for path in paths for record in read_labels(path, lang) for sentence in split_record(record, lang)]


def _keys(records: Sequence[Record], lang: Lang) -> tuple[Array, Array]:
    """A key for each sentence as raw text would be split, and the record that it is in."""
    pieces = [
        (index, record.text[start:end])
        for index, record in enumerate(records)
        for start, end in sentence_bounds(record.text, lang)
    ]
    return text_keys([text for _, text in pieces], lang), np.array([index for index, _ in pieces], np.intp)


def _with_words(records: list[Record], segmenter: TrackSegmenter | None) -> list[Record]:
    if segmenter is None:
        return records
    found = segmenter.segment([record.text for record in records])
    return [replace(record, words=words) for record, words in zip(records, found, strict=True)]


def _read(track: Track, made_from: str, segmenter: TrackSegmenter | None) -> Version:
    files, lang = track.config.labels, track.lang
    given, dev, test = (_sentences(paths, lang) for paths in (files.train, files.dev, files.test))
    if files.dev and not any(record.spans for record in dev):
        raise EvertagError(f"The dev labels ({files.dev[0]}) hold no entity, so they cannot score a model.")
    held_out = np.unique(_keys([*dev, *test], lang)[0])
    keys, owners = _keys(given, lang)
    overlap = set(owners[np.isin(keys, held_out)].tolist())
    train = [record for index, record in enumerate(given) if index not in overlap]
    if given and not train:
        raise EvertagError("Every train sentence is in dev or test too. Give them sentences of their own.")

    def write(folder: Path) -> None:
        write_records(folder / TRAIN, _with_words(train, segmenter))
        write_table(folder / _HELD_OUT, pa.table({"key": held_out}))
        if dev:
            write_records(folder / DEV, _with_words(dev, segmenter))

    report = {"train": len(train), "dev": len(dev), "test": len(test), "train_also_held_out": len(overlap)}
    for split, records in (("train", train), ("dev", dev)):
        counts = Counter(span.label for record in records for span in record.spans)
        report |= {f"{split}/{label}": counts[label] for label in sorted(counts)}
    return Versions(track.paths.labels).publish(made_from, report, write)


def update_labels(track: Track) -> Outcome:
    """Read the label files if they have changed. They are segmented only for a recipe that reads words."""
    files, segmented = track.config.labels, track.config.learning_recipe.segmented
    with track.lock("labels"), open_segmenter(track) if segmented else nullcontext() as segmenter:
        listings = [listing_version(paths) for paths in (files.train, files.dev, files.test)]
        made_from = fingerprint(listings, track.lang, segmenter and segmenter.version)
        version = Versions(track.paths.labels).current()
        if version is None or version.made_from != made_from:
            version = _read(track, made_from, segmenter)
    summary = "{train:,} train and {dev:,} dev sentences".format_map(version.report)
    if overlap := version.report["train_also_held_out"]:
        summary += f"; {overlap:,} more were left out of train because dev or test has them"
    return Outcome(version.name, summary, version.report | {"path": version.folder})
