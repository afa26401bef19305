"""`review_queue`: a domain's sentences that are most worth labelling next, as tasks for Label Studio and doccano."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from ner_core.corpus.domain_tables import SENTENCES, sentence_rows
from ner_core.corpus.hashing import Array
from ner_core.corpus.record_tables import read_records
from ner_core.corpus.records import Record
from ner_core.formats.doccano import SPLIT, write_doccano
from ner_core.formats.label_studio import labelling_config, write_label_studio
from ner_core.review.coverage import as_offered
from ner_core.review.queue import by_gain, in_turn, is_for_dev, to_complete
from ner_core.review.stakes import by_disagreement, by_names, cells_among
from ner_core.stages.dev_sample import DevSampleResult
from ner_core.stages.entities import EntitiesResult
from ner_core.stages.gate import ChampionResult
from ner_core.stages.labels import LabelsResult
from ner_core.stages.result import Result, StoredPath
from ner_core.stages.scoring import as_for_tables, reads_carefully
from ner_core.stages.stage import Work, stage
from ner_core.stages.track import Track
from ner_core.store.files import fingerprint, whole_file
from ner_core.store.shards import ID
from ner_core.tagging.tagger import Tagger

if TYPE_CHECKING:
    import pandas as pd

LABEL_STUDIO, LABELLING_CONFIG, DOCCANO = "label-studio.json", "label-studio.xml", "doccano.jsonl"
_CANDIDATES = 10_000  # the sentences of a domain that the champion reads, so that a night's cost is bounded
_UNREADABLE = ("garbled", "too_long")


class QueueResult(Result):
    path: StoredPath
    for_dev: int
    for_train: int
    model_version: str | None
    chosen_for: str = Field(repr=False)  # the inputs that a new queue waits for

    def outputs(self) -> list[Path]:
        """Not the folder, where someone may have saved an export."""
        return [self.path / name for name in (LABEL_STUDIO, LABELLING_CONFIG, DOCCANO)]


@dataclass(frozen=True)
class _Domain:
    track: Track
    name: str
    labels: LabelsResult

    @cached_property
    def _index(self) -> pa.Table:
        return self.track.tables(self.name).sentences.read([ID, "part", "start", "key", "filtered"])

    @cached_property
    def _keys(self) -> Array:
        """In key order, which is a random one."""
        return np.unique(self._index.filter(~pc.field("filtered").isin(_UNREADABLE))["key"].to_numpy())

    def _unsettled(self, for_dev: bool) -> Array:
        return self._keys[(is_for_dev(self._keys) == for_dev) & ~np.isin(self._keys, self.labels.settled_keys())]

    def _tasks(self, keys: Array | Sequence[int], split: str) -> dict[int, Record]:
        columns, wanted = [ID, "url", "text", "key"], pa.array(keys, pa.uint64())
        parts = self.track.tables(self.name).sentences.parts(columns)
        found = [SENTENCES.empty_table().select(columns), *(p.filter(pc.field("key").isin(wanted)) for p in parts)]
        rows = pa.concat_tables(found)
        return {
            row["key"]: Record(row["text"], (), {SPLIT: split, "domain": self.name, "source": row["url"] or row[ID]})
            for row in rows.take(pc.index_in(wanted, rows["key"].combine_chunks()).drop_null()).to_pylist()
        }

    def dev_tasks(self, wanted: int) -> list[Record]:
        """They have no model's guesses: people accept its slips, and the score would then flatter that model."""
        track, labels, size = self.track, self.labels, self.track.config.review.dev_size
        partial = (
            to_complete(read_records(labels.dev_file), labels.skipped_keys(), track.lang) if labels.dev_file else []
        )
        sampled = int(np.isin(self._keys[is_for_dev(self._keys)], labels.held_out_keys()).sum())
        owed = max(min(-(-size // len(track.domains)) - sampled, wanted), 0)
        own_partial = partial[:size][track.domains.index(self.name) :: len(track.domains)]
        return [*own_partial, *self._tasks(self._unsettled(for_dev=True)[:owed], "dev").values()]

    def _mentions(self) -> pd.DataFrame:
        mentions = self.track.tables(self.name).entities.read([ID, "part", "start", "text", "label", "score"])
        mentions = mentions.filter(pc.is_in(mentions[ID], pc.unique(self._index[ID])))
        keys = self._index["key"].take(sentence_rows(mentions, self._index))
        return mentions.append_column("key", keys).to_pandas()

    def _cells(self, mentions: pd.DataFrame) -> pd.DataFrame:
        objects = self.track.config.objects
        if not objects.columns or self.name not in (objects.domains or [self.name]):
            return mentions[:0]
        defaults = objects.defaults.get(self.name, {})
        columns = {name: label for name, label in objects.columns.items() if label and name not in defaults}
        documents = self.track.tables(self.name).documents.read([ID, "fields"]).to_pylist()
        fields = {row[ID]: {name for name, value in row["fields"] if value.strip()} for row in documents}
        return cells_among(mentions, columns, fields)

    def _by_stakes(self, model: str, tagger: Tagger, candidates: dict[int, Record]) -> list[Iterator[int]]:
        mentions, labelled, unsettled = self._mentions(), self.labels.records(), self._unsettled(for_dev=False)
        orders = [by_names(own, labelled, unsettled) for own in (mentions, self._cells(mentions))]
        if reads_carefully(self.track, model):
            orders.append(by_disagreement(mentions, zip(candidates, tagger.stream(candidates.values()), strict=True)))
        return orders

    def train_tasks(self, model: str | None, is_tagged: bool) -> list[Record]:
        unsettled, size = self._unsettled(for_dev=False), self.track.config.review.size
        if model is None:
            return list(self._tasks(unsettled[:size], "train").values())
        folder, candidates = self.track.registry.folder(model), self._tasks(unsettled[:_CANDIDATES], "train")
        tagger = Tagger.load(folder)
        orders = [by_gain(tagger, candidates, size), *(self._by_stakes(model, tagger, candidates) if is_tagged else ())]
        return list(as_for_tables(self.track, model).stream(self._tasks(in_turn(orders, size), "train").values()))


def _write(file: Path, lines: Iterable[str]) -> None:
    with whole_file(file) as draft:
        draft.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def _write_queue(folder: Path, tasks: Sequence[Record], types: Sequence[str], champion: str | None) -> None:
    if types:
        tasks = [replace(task, extra={**task.extra, **as_offered(types)}) for task in tasks]
    _write(folder / LABEL_STUDIO, write_label_studio(tasks, champion))
    _write(folder / LABELLING_CONFIG, [labelling_config(types or ["ENTITY"])])
    _write(folder / DOCCANO, write_doccano(tasks))


@stage(
    "tag",
    code=1,
    needs=["pool", "labels", "dev_sample"],
    uses=["champion", "entities"],
    partitions="domain",
    settings=lambda track: (track.config.review, track.config.labels.types, track.config.objects, track.domains),
)
def review_queue(work: Work) -> QueueResult:
    """The sentences most worth labelling next, ready for Label Studio or doccano."""
    track, labels, champion = work.track, work.need(LabelsResult), work.find(ChampionResult)
    model, entities = champion.version if champion else None, work.find(EntitiesResult)
    is_tagged = bool(entities and entities.model_version == model)
    # It follows the pool and not the mentions, so that one more page does not have the champion read the domain again.
    others = [result.version for result in work.inputs.values() if result is not entities]
    chosen_for = fingerprint(others, is_tagged, entities and entities.documents_to_retag > 0)
    if (kept := work.standing(QueueResult)) and kept.chosen_for == chosen_for:
        return kept

    domain = _Domain(track, work.domain, labels)
    dev, train = domain.dev_tasks(work.need(DevSampleResult).wanted), domain.train_tasks(model, is_tagged)
    used = {*labels.train_mentions, *labels.dev_mentions} or (
        Tagger.load(track.registry.folder(model)).labels if model else ()
    )
    types = [*dict.fromkeys([*track.config.labels.types, *sorted(used)])]
    _write_queue(folder := track.paths.review_queue(work.domain), dev + train, types, model)
    return QueueResult(
        version=fingerprint([task.to_json() for task in dev + train], types),
        summary=f"{len(train):,} sentences to label" + (f", after {len(dev):,} for the dev set" if dev else ""),
        path=folder,
        for_dev=len(dev),
        for_train=len(train),
        model_version=model,
        chosen_for=chosen_for,
    )
