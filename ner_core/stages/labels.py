"""`labels`: the user's label files, checked and split into sentences, with train kept apart from dev and test."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from ner_core.corpus.hashing import Array
from ner_core.corpus.record_tables import write_records
from ner_core.corpus.records import Record
from ner_core.errors import EvertagError
from ner_core.formats.doccano import SPLIT
from ner_core.review.splits import read_splits
from ner_core.stages.sources import listing_version
from ner_core.stages.track import Outcome, Track
from ner_core.stages.words import TrackSegmenter, open_segmenter
from ner_core.store.files import fingerprint
from ner_core.store.parquet import read_table, write_table
from ner_core.store.versions import Version, Versions

TRAIN, DEV, _HELD_OUT, _SETTLED = "train.parquet", "dev.parquet", "held_out.parquet", "settled.parquet"


def current_labels(track: Track) -> Version:
    if current := Versions(track.paths.labels).current():
        return current
    raise EvertagError("The labels have not been read yet. Materialise `labels` first.")


def train_mentions(labels: Version) -> int:
    return sum(count for name, count in labels.report.items() if name.startswith("train/"))


def has_mentions(labels: Version) -> bool:
    """Whether the train labels hold anything to learn."""
    return train_mentions(labels) > 0


def dev_file(labels: Version) -> Path | None:
    return labels.folder / DEV if (labels.folder / DEV).exists() else None


def held_out_keys(labels: Version) -> Array:
    """The keys of dev and test sentences, which nothing may learn from."""
    return read_table(labels.folder / _HELD_OUT)["key"].to_numpy()


def settled_keys(labels: Version) -> Array:
    """The keys of every sentence that someone has labelled or skipped."""
    return read_table(labels.folder / _SETTLED)["key"].to_numpy()


def _with_words(records: list[Record], segmenter: TrackSegmenter | None) -> list[Record]:
    if segmenter is None:
        return records
    found = segmenter.segment([record.text for record in records])
    return [replace(record, words=words) for record, words in zip(records, found, strict=True)]


def _read(track: Track, made_from: str, segmenter: TrackSegmenter | None) -> Version:
    splits = read_splits(track.config.labels, track.lang)
    train, dev = ([sentence.record for sentence in split] for split in (splits.train, splits.dev))
    sampled = sum(SPLIT in record.extra for record in dev)
    if not any(record.spans for record in dev):
        dev = []  # the first few of a sample may hold no entity

    def write(folder: Path) -> None:
        write_records(folder / TRAIN, _with_words(train, segmenter))
        write_table(folder / _HELD_OUT, pa.table({"key": splits.held_out}))
        write_table(folder / _SETTLED, pa.table({"key": splits.settled}))
        if dev:
            write_records(folder / DEV, _with_words(dev, segmenter))

    report = {"train": len(train), "dev": len(dev), "test": len(splits.test), "dev_from_queue": sampled}
    report |= {"train_also_held_out": len(splits.overlap), "corrected": splits.corrected, "skipped": splits.skipped}
    for split, records in (("train", train), ("dev", dev)):
        counts = Counter(span.label for record in records for span in record.spans)
        report |= {f"{split}/{label}": counts[label] for label in sorted(counts)}
    return Versions(track.paths.labels).publish(made_from, report, write)


def update_labels(track: Track) -> Outcome:
    """Read the label files if they have changed. They are segmented only for a recipe that reads words."""
    files, segmented = track.config.labels, track.config.learning_recipe.segmented
    with track.lock("labels"), open_segmenter(track) if segmented else nullcontext() as segmenter:
        listings = [listing_version(paths) for paths in (files.train, files.dev, files.test)]
        made_from = fingerprint(listings, files, track.lang, segmenter and segmenter.version)
        version = Versions(track.paths.labels).current()
        if version is None or version.made_from != made_from:
            version = _read(track, made_from, segmenter)
    summary = "{train:,} train and {dev:,} dev sentences".format_map(version.report)
    if corrected := version.report["corrected"]:
        summary += f"; {corrected:,} replaced by newer corrections"
    if overlap := version.report["train_also_held_out"]:
        summary += f"; {overlap:,} more were left out of train because dev or test has them"
    return Outcome(version.name, summary, version.report | {"path": version.folder})
