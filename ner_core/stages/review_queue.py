"""`review_queue`: a domain's sentences that are most worth labelling next, as tasks for Label Studio and doccano."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.domain_tables import SENTENCES
from ner_core.corpus.hashing import Array, scramble
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.pool import filter_reason
from ner_core.corpus.records import Record
from ner_core.formats.doccano import NO_ENTITIES, SPLIT, write_doccano
from ner_core.formats.label_studio import labelling_config, write_label_studio
from ner_core.review.order import review_order
from ner_core.stages.gate import ChampionResult
from ner_core.stages.labels import LabelsResult
from ner_core.stages.result import Result, StoredPath
from ner_core.stages.stage import Work, stage
from ner_core.stages.track import Track
from ner_core.store.files import fingerprint, whole_file
from ner_core.store.shards import ID, ShardedTable
from ner_core.tagging.tagger import Tagger

LABEL_STUDIO, LABELLING_CONFIG, DOCCANO = "label-studio.json", "label-studio.xml", "doccano.jsonl"
_CANDIDATES = 10_000  # the sentences of a domain that the champion reads, so that a night's cost is bounded
_DEV_ONE_IN = 5
_SHORT_ONE_IN = 5
_UNREADABLE = ("garbled", "too_long")


class QueueResult(Result):
    path: StoredPath
    for_dev: int
    for_train: int
    model_version: str | None

    def outputs(self) -> list[Path]:
        """Not the folder, where someone may have saved an export."""
        return [self.path / name for name in (LABEL_STUDIO, LABELLING_CONFIG, DOCCANO)]


def _is_for_dev(keys: Array) -> Array:
    """A sentence's content decides, so that it is never offered for both splits, on any night or in any domain."""
    return scramble(keys) % np.uint64(_DEV_ONE_IN) == 0


def _records(sentences: ShardedTable, keys: Array, split: str, domain: str) -> list[Record]:
    """A record for each key, in key order, which is a random one."""
    columns = [ID, "url", "text", "key"]
    parts = [part.filter(pc.field("key").isin(pa.array(keys))) for part in sentences.parts(columns)]
    rows = pa.concat_tables([SENTENCES.empty_table().select(columns), *parts])
    return [
        Record(row["text"], (), {SPLIT: split, "domain": domain, "source": row["url"] or row[ID]})
        for row in rows.take(np.unique(rows["key"].to_numpy(), return_index=True)[1]).to_pylist()
    ]


def _dev_wanted(track: Track, labels: LabelsResult, keys: Array) -> int:
    """What the domain still owes of its share of the dev sample. A track with a dev set of its own needs none."""
    if labels.dev > labels.dev_from_queue:
        return 0
    size = track.config.review.dev_size
    share = -(-size // len(track.domains)) - int(np.isin(keys[_is_for_dev(keys)], labels.held_out_keys()).sum())
    return max(min(share, size - labels.dev_from_queue), 0)


def _worth_labelling(tagger: Tagger, candidates: Sequence[Record], size: int) -> Iterator[Record]:
    """A model doubts stray markup and bare titles most of all, and a queue of those would teach it little."""
    candidates = [record for record in candidates if LANGUAGES[tagger.lang].is_prose(record.text)]
    room_for_short = size // _SHORT_ONE_IN
    for place in review_order(tagger, candidates):
        is_short = filter_reason(candidates[place].text, tagger.lang) == "too_short"
        room_for_short -= is_short
        if not is_short or room_for_short >= 0:
            yield candidates[place]


def _tasks(track: Track, domain: str, labels: LabelsResult, tagger: Tagger | None) -> list[Record]:
    sentences, size = track.tables(domain).sentences, track.config.review.size
    index = sentences.read(["key", "filtered"])
    keys = np.unique(index.filter(~pc.field("filtered").isin(_UNREADABLE))["key"].to_numpy())
    unsettled = keys[~np.isin(keys, labels.settled_keys())]
    for_dev, for_train = unsettled[_is_for_dev(unsettled)], unsettled[~_is_for_dev(unsettled)]
    # Dev tasks are left blank: people accept a model's slips, and the score would then flatter that model.
    dev = _records(sentences, for_dev[: _dev_wanted(track, labels, keys)], "dev", domain)
    if tagger is None:
        return dev + _records(sentences, for_train[:size], "train", domain)
    candidates = _records(sentences, for_train[:_CANDIDATES], "train", domain)
    return dev + list(tagger.stream(islice(_worth_labelling(tagger, candidates, size), size)))


def _write(file: Path, lines: Iterable[str]) -> None:
    with whole_file(file) as draft:
        draft.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def _write_queue(folder: Path, tasks: Sequence[Record], types: Sequence[str], champion: str | None) -> None:
    _write(folder / LABEL_STUDIO, write_label_studio(tasks, champion))
    _write(folder / LABELLING_CONFIG, [labelling_config(types)])
    # If a task that left with spans comes back from doccano with none, someone has taken them off.
    marked = [replace(task, extra={**task.extra, NO_ENTITIES: True}) if task.spans else task for task in tasks]
    _write(folder / DOCCANO, write_doccano(marked))


# It follows the pool and not the sentences, so one more page does not have the champion read the domain again.
@stage(
    "tag",
    code=1,
    needs=["pool", "labels"],
    uses=["champion"],
    partitions="domain",
    settings=lambda track: (track.config.review, track.config.labels.types, len(track.domains)),
)
def review_queue(work: Work) -> QueueResult:
    """The sentences most worth labelling next, ready for Label Studio or doccano."""
    track, labels, champion = work.track, work.need(LabelsResult), work.find(ChampionResult)
    model = champion.version if champion else None
    tagger = Tagger.load(track.registry.folder(model)) if model else None
    tasks = _tasks(track, work.domain, labels, tagger)
    used = {*labels.train_mentions, *labels.dev_mentions} or (tagger.labels if tagger else ())
    types = [*dict.fromkeys([*track.config.labels.types, *sorted(used)])]
    _write_queue(folder := track.paths.review_queue(work.domain), tasks, types or ["ENTITY"], model)
    dev = sum(task.extra[SPLIT] == "dev" for task in tasks)
    summary = f"{len(tasks) - dev:,} sentences to label" + (f", after a random {dev:,} for the dev set" if dev else "")
    version = fingerprint([task.to_json() for task in tasks], types)
    return QueueResult(
        version=version, summary=summary, path=folder, for_dev=dev, for_train=len(tasks) - dev, model_version=model
    )
