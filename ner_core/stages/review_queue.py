"""`review_queue`: a domain's sentences that are most worth labelling next, as tasks for Label Studio and doccano."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.hashing import Array, scramble
from ner_core.corpus.pool import filter_reason
from ner_core.corpus.records import Record, Words
from ner_core.formats.doccano import NO_ENTITIES, SPLIT, write_doccano
from ner_core.formats.label_studio import labelling_config, write_label_studio
from ner_core.review.order import review_order
from ner_core.stages.labels import current_labels, held_out_keys, settled_keys
from ner_core.stages.sentences import SCHEMA, sentences_table
from ner_core.stages.track import Outcome, Track
from ner_core.store.files import fingerprint, whole_file
from ner_core.store.registry import Registry
from ner_core.store.shards import ID, ShardedTable, version_of
from ner_core.store.versions import Version, Versions
from ner_core.tagging.tagger import Tagger

LABEL_STUDIO, LABELLING_CONFIG, DOCCANO = "label-studio.json", "label-studio.xml", "doccano.jsonl"
_CANDIDATES = 10_000  # the sentences of a domain that the champion reads, so that a night's cost is bounded
_DEV_ONE_IN = 5
_SHORT_ONE_IN = 5
_UNREADABLE = ("garbled", "too_long")


def _is_for_dev(keys: Array) -> Array:
    """A sentence's content decides, so that it is never offered for both splits, on any night or in any domain."""
    return scramble(keys) % np.uint64(_DEV_ONE_IN) == 0


def _records(sentences: ShardedTable, keys: Array, split: str, domain: str, with_words: bool = False) -> list[Record]:
    """A record for each key, in key order, which is a random one."""
    columns = [ID, "url", "text", "key", *(["word_ends", "pos"] if with_words else [])]
    parts = [part.filter(pc.field("key").isin(pa.array(keys))) for part in sentences.parts(columns)]
    rows = pa.concat_tables([SCHEMA.empty_table().select(columns), *parts])
    return [
        Record(
            row["text"],
            (),
            {SPLIT: split, "domain": domain, "source": row["url"] or row[ID]},
            Words(row["word_ends"], row["pos"]) if with_words else None,
        )
        for row in rows.take(np.unique(rows["key"].to_numpy(), return_index=True)[1]).to_pylist()
    ]


def _dev_wanted(track: Track, labels: Version, keys: Array) -> int:
    """What the domain still owes of its share of the dev sample. A track with a dev set of its own needs none."""
    if labels.report["dev"] > labels.report["dev_from_queue"]:
        return 0
    size = track.config.review.dev_size
    share = -(-size // len(track.domains)) - int(np.isin(keys[_is_for_dev(keys)], held_out_keys(labels)).sum())
    return max(min(share, size - labels.report["dev_from_queue"]), 0)


def _worth_labelling(tagger: Tagger, candidates: Sequence[Record], size: int) -> Iterator[Record]:
    """A model doubts stray markup and bare titles most of all, and a queue of those would teach it little."""
    candidates = [record for record in candidates if not record.text.isascii()]
    room_for_short = size // _SHORT_ONE_IN
    for place in review_order(tagger, candidates):
        is_short = filter_reason(candidates[place].text, tagger.lang) == "too_short"
        room_for_short -= is_short
        if not is_short or room_for_short >= 0:
            yield candidates[place]


def _tasks(track: Track, domain: str, labels: Version, tagger: Tagger | None) -> list[Record]:
    sentences, size = sentences_table(track, domain), track.config.review.size
    index = sentences.read(["key", "filtered"])
    keys = np.unique(index.filter(~pc.field("filtered").isin(_UNREADABLE))["key"].to_numpy())
    unsettled = keys[~np.isin(keys, settled_keys(labels))]
    for_dev, for_train = unsettled[_is_for_dev(unsettled)], unsettled[~_is_for_dev(unsettled)]
    # Dev tasks are left blank: people accept a model's slips, and the score would then flatter that model.
    dev = _records(sentences, for_dev[: _dev_wanted(track, labels, keys)], "dev", domain)
    if tagger is None:
        return dev + _records(sentences, for_train[:size], "train", domain)
    candidates = _records(sentences, for_train[:_CANDIDATES], "train", domain, tagger.featurizer.reads_words)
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


def _made_from(track: Track, domain: str, labels: Version, champion: str | None) -> str:
    # The pool advances only when enough is new, so one more page does not have the champion read the domain again.
    pool = Versions(track.paths.pool(domain)).current()
    sentences = pool.name if pool else version_of(sentences_table(track, domain).stamps())
    settings = track.config.review, track.config.labels.types, len(track.domains)
    return fingerprint(sentences, labels.name, champion, settings)


def _is_current(track: Track, domain: str, made_from: str) -> bool:
    folder = track.paths.review_queue(domain)
    whole = all((folder / name).exists() for name in (LABEL_STUDIO, LABELLING_CONFIG, DOCCANO))
    return whole and track.recall("review", domain).get("made_from") == made_from


def update_queue(track: Track, domain: str) -> Outcome:
    """Choose again if the domain's pool, the labels or the champion have changed."""
    folder, registry = track.paths.review_queue(domain), Registry(track.paths)
    with track.lock("sentences", domain), track.lock("review", domain):
        labels, champion = current_labels(track), registry.champion
        made_from = _made_from(track, domain, labels, champion)
        if not _is_current(track, domain, made_from):
            tagger = Tagger.load(registry.folder(champion)) if champion else None
            tasks = _tasks(track, domain, labels, tagger)
            used = {name.partition("/")[2] for name in labels.report if "/" in name}
            types = [*dict.fromkeys([*track.config.labels.types, *sorted(used or (tagger.labels if tagger else ()))])]
            _write_queue(folder, tasks, types or ["ENTITY"], champion)
            dev = sum(task.extra[SPLIT] == "dev" for task in tasks)
            report = {"for_dev": dev, "for_train": len(tasks) - dev, "model_version": champion or "none"}
            version = fingerprint([task.to_json() for task in tasks], types)
            track.remember("review", domain, made_from=made_from, version=version, report=report)
        notes = track.recall("review", domain)
    report = notes["report"]
    summary = f"{report['for_train']:,} sentences to label"
    summary += f", after a random {report['for_dev']:,} for the dev set" if report["for_dev"] else ""
    return Outcome(notes["version"], summary, report | {"path": folder})
