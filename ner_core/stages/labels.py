"""`labels`: the user's label files, checked and split into sentences, with train kept apart from dev and test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from ner_core.corpus.hashing import Array
from ner_core.corpus.record_tables import write_records
from ner_core.corpus.records import Record
from ner_core.formats.account import Account
from ner_core.formats.doccano import SPLIT
from ner_core.review.splits import Splits, read_splits
from ner_core.stages.files_read import FilesResult, files_read
from ner_core.stages.result import StoredPath
from ner_core.stages.sources import listing_version
from ner_core.stages.stage import Work, stage
from ner_core.stages.track import Track
from ner_core.stages.words import open_segmenter, segmenter_version
from ner_core.store.parquet import read_table, write_table
from ner_core.store.versions import Versions

TRAIN, DEV, _HELD_OUT, _SETTLED = "train.parquet", "dev.parquet", "held_out.parquet", "settled.parquet"


class LabelsResult(FilesResult):
    path: StoredPath
    train: int  # sentences
    dev: int
    test: int
    train_mentions: dict[str, int]
    dev_mentions: dict[str, int]
    dev_from_queue: int
    train_also_held_out: int
    corrected: int
    skipped: int

    @property
    def dev_file(self) -> Path | None:
        return self.path / DEV if self.dev else None

    def held_out_keys(self) -> Array:
        """Of the dev and test sentences, which nothing may learn from."""
        return read_table(self.path / _HELD_OUT)["key"].to_numpy()

    def settled_keys(self) -> Array:
        """Of every sentence that someone has labelled or skipped."""
        return read_table(self.path / _SETTLED)["key"].to_numpy()


def label_files(track: Track) -> tuple[Path, ...]:
    files = track.config.labels
    return (*files.train, *files.dev, *files.test)


def _with_words(records: list[Record], track: Track) -> list[Record]:
    if not track.config.learning_recipe.segmented:
        return records
    with open_segmenter(track) as segmenter:
        found = segmenter.segment([record.text for record in records])
    return [replace(record, words=words) for record, words in zip(records, found, strict=True)]


def _mentions_by_type(records: Sequence[Record]) -> dict[str, int]:
    return dict(sorted(Counter(span.label for record in records for span in record.spans).items()))


def store_splits(track: Track, splits: Splits, accounts: Sequence[Account] = ()) -> LabelsResult:
    train, dev = ([sentence.record for sentence in split] for split in (splits.train, splits.dev))
    sampled = sum(SPLIT in record.extra for record in dev)
    if not any(record.spans for record in dev):
        dev = []  # the first few of a sample may hold no entity

    def write(folder: Path) -> None:
        write_records(folder / TRAIN, _with_words(train, track))
        write_table(folder / _HELD_OUT, pa.table({"key": splits.held_out}))
        write_table(folder / _SETTLED, pa.table({"key": splits.settled}))
        if dev:
            write_records(folder / DEV, _with_words(dev, track))

    summary = f"{len(train):,} train and {len(dev):,} dev sentences"
    if splits.corrected:
        summary += f"; {splits.corrected:,} replaced by newer corrections"
    if splits.overlap:
        summary += f"; {len(splits.overlap):,} more were left out of train because dev or test has them"
    folder = Versions(track.paths.labels).publish(write)
    return LabelsResult(
        version=folder.name,
        summary=summary,
        path=folder,
        files_read=files_read(accounts),
        train=len(train),
        dev=len(dev),
        test=len(splits.test),
        train_mentions=_mentions_by_type(train),
        dev_mentions=_mentions_by_type(dev),
        dev_from_queue=sampled,
        train_also_held_out=len(splits.overlap),
        corrected=splits.corrected,
        skipped=splits.skipped,
    )


@stage(
    "read",
    code=1,
    settings=lambda track: (track.lang, track.config.labels, segmenter_version(track)),
    outside=lambda track, _: listing_version(label_files(track)),
)
def labels(work: Work) -> LabelsResult:
    """The train and dev sentences, checked. A train sentence that is also in dev or test is left out."""
    accounts: list[Account] = []
    splits = read_splits(work.track.config.labels, work.track.lang, accounts)
    return store_splits(work.track, splits, accounts)
