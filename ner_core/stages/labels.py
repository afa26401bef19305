"""`labels`: the user's label files, checked and split into sentences, with train kept apart from dev and test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ner_core.corpus.hashing import Array
from ner_core.corpus.record_tables import read_records, write_records
from ner_core.corpus.records import Record
from ner_core.formats.account import Account
from ner_core.review.queue import is_sampled
from ner_core.review.splits import Splits, read_splits
from ner_core.stages.files_read import FilesResult, files_read
from ner_core.stages.result import Check, StoredPath
from ner_core.stages.sources import listing_version
from ner_core.stages.stage import CheckKind, Work, stage
from ner_core.stages.track import Track
from ner_core.stages.words import open_segmenter, segmenter_version
from ner_core.store.parquet import read_table, write_table
from ner_core.store.versions import Versions

TRAIN, DEV, TEST = "train.parquet", "dev.parquet", "test.parquet"
_ASIDE = "aside.parquet"  # labelled, but neither learned from nor scored on
_HELD_OUT, _SETTLED, _SKIPPED = "held_out.parquet", "settled.parquet", "skipped.parquet"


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
    not_covered: list[str] = []

    @property
    def dev_file(self) -> Path | None:
        return self.path / DEV if self.dev else None

    @property
    def test_file(self) -> Path | None:
        return self.path / TEST if (self.path / TEST).exists() else None

    def records(self) -> list[Record]:
        """Every labelled sentence. Of two copies, the later one holds."""
        files = (self.path / name for name in (_ASIDE, TRAIN, DEV, TEST))
        return [record for file in files if file.exists() for record in read_records(file)]

    def held_out_keys(self) -> Array:
        """Of the dev and test sentences, which nothing may learn from."""
        return read_table(self.path / _HELD_OUT)["key"].to_numpy()

    def settled_keys(self) -> Array:
        """Of every sentence that someone has labelled or skipped."""
        return read_table(self.path / _SETTLED)["key"].to_numpy()

    def skipped_keys(self) -> Array:
        file = self.path / _SKIPPED
        return read_table(file)["key"].to_numpy() if file.exists() else np.zeros(0, np.uint64)


def label_files(track: Track) -> tuple[Path, ...]:
    return track.config.labels.paths


def _with_words(records: list[Record], track: Track) -> list[Record]:
    if not track.config.learning_recipe.segmented:
        return records
    with open_segmenter(track) as segmenter:
        found = segmenter.segment([record.text for record in records])
    return [replace(record, words=words) for record, words in zip(records, found, strict=True)]


def _mentions_by_type(records: Sequence[Record]) -> dict[str, int]:
    return dict(sorted(Counter(span.label for record in records for span in record.spans).items()))


def store_splits(track: Track, splits: Splits, accounts: Sequence[Account] = ()) -> LabelsResult:
    disputed = [sentence for dispute in splits.disputed for sentence in dispute.sentences]
    parts = (splits.train, splits.dev, splits.test, [*splits.overlap, *disputed])
    train, dev, test, aside = ([sentence.record for sentence in part] for part in parts)
    sampled = sum(map(is_sampled, dev))
    if not any(record.spans for record in dev):
        dev, aside = [], aside + dev  # the first few of a sample may hold no entity

    def write(folder: Path) -> None:
        write_records(folder / TRAIN, _with_words(train, track))
        write_table(folder / _HELD_OUT, pa.table({"key": splits.held_out}))
        write_table(folder / _SETTLED, pa.table({"key": splits.settled}))
        if dev:
            write_records(folder / DEV, _with_words(dev, track))
        for name, records in ((TEST, test), (_ASIDE, aside)):
            if records:
                write_records(folder / name, records)
        if len(splits.skipped):
            write_table(folder / _SKIPPED, pa.table({"key": splits.skipped}))

    summary = f"{len(train):,} train and {len(dev):,} dev sentences"
    if splits.corrected:
        summary += f"; {splits.corrected:,} replaced by newer corrections"
    if splits.overlap:
        summary += f"; {len(splits.overlap):,} more were left out of train because dev or test has them"
    if disputed:
        summary += f"; {len(disputed):,} were left out of train because they contradict the rest"
    for label, count in sorted(Counter(label for record in train + dev for label in record.uncovered).items()):
        summary += f"; {count:,} do not cover {label}"
    folder = Versions(track.paths.labels).publish(write)
    return LabelsResult(
        version=folder.name,
        summary=summary,
        path=folder,
        checks={"labels_agree": Check(not disputed, "\n".join(map(str, splits.disputed)) or "No batch is left out.")},
        files_read=files_read(accounts),
        train=len(train),
        dev=len(dev),
        test=len(splits.test),
        train_mentions=_mentions_by_type(train),
        dev_mentions=_mentions_by_type(dev),
        dev_from_queue=sampled,
        train_also_held_out=len(splits.overlap),
        corrected=splits.corrected,
        skipped=len(splits.skipped),
        not_covered=list(map(str, splits.gaps)),
    )


@stage(
    "read",
    code=2,
    settings=lambda track: (track.lang, track.config.labels, segmenter_version(track)),
    outside=lambda track, _: listing_version(label_files(track)),
    checks={"labels_agree": CheckKind("No batch of labels contradicts the rest.", "alert")},
)
def labels(work: Work) -> LabelsResult:
    """The train and dev sentences, checked. A train sentence that is also in dev or test is left out."""
    accounts: list[Account] = []
    splits = read_splits(work.track.config.labels, work.track.lang, accounts)
    return store_splits(work.track, splits, accounts)
