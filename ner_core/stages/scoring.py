"""A track's models on the sentences that judge them. A model reads each once, as it does for the tables."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from ner_core.corpus.record_tables import read_records, write_records
from ner_core.corpus.records import Record
from ner_core.errors import DamagedError
from ner_core.learn.kept_scores import keeping_scores
from ner_core.review import contender
from ner_core.review.contender import Contender
from ner_core.review.scored import Scored
from ner_core.stages.labels import DEV, TRAIN
from ner_core.stages.track import Track
from ner_core.store.files import file_digest, read_json
from ner_core.tagging.tagger import Tagger, has_transformer

POOL_SAMPLE = 3000  # the unlabelled sentences that models are compared on
_ENTRY_FIELDS = {"dev": "scores", "test": "test_scores"}


def reads_carefully(track: Track, version: str) -> bool:
    return track.config.careful_characters > 0 and has_transformer(track.registry.folder(version))


def as_for_tables(track: Track, version: str) -> Tagger:
    tagger = Tagger.load(track.registry.folder(version), careful=reads_carefully(track, version))
    if not tagger.rereading:
        return tagger
    return keeping_scores(tagger, track.paths.learning / "teacher" / tagger.rereading.tagger.version)


def _tagged(track: Track, version: str, texts: Sequence[str]) -> list[Record]:
    file, known = track.registry.kept_tags(version, reads_carefully(track, version)), {}
    with suppress(FileNotFoundError, DamagedError):
        known = {record.text: record for record in read_records(file)}
    if new := sorted({*texts} - known.keys()):
        known |= zip(new, as_for_tables(track, version).tag(new), strict=True)
        write_records(file, [known[text] for text in sorted(known)])
    return [known[text] for text in texts]


def _labels_of(track: Track, version: str, name: str) -> list[Record]:
    """One of the splits that a model was made with."""
    file = track.paths.labels / track.registry.model(version).inputs["labels"] / name
    return read_records(file) if file.exists() else []


def contender_of(track: Track, version: str) -> Contender:
    registry = track.registry
    types = frozenset(read_json(registry.folder(version) / "model.json")["labels"])
    model, train = registry.model(version), _labels_of(track, version, TRAIN)
    return Contender(version, track.lang, types, model.inputs, train, partial(_tagged, track, version), model.recipe)


def marked(track: Track, version: str, file: Path) -> list[list[Record]]:
    """The labels and the model's tags that its score on this set is made of."""
    return contender.marked(read_records(file), contender_of(track, version))


def scored(track: Track, version: str, split: Literal["dev", "test"], file: Path | None) -> Scored | None:
    """A model's score on the present dev or test set, which its registry entry keeps."""
    if file is None:
        return None
    field, way = _ENTRY_FIELDS[split], {split: file_digest(file), "careful": reads_carefully(track, version)}
    known = getattr(track.registry.model(version), field) or {}
    if way.items() <= known.items():
        return Scored(**known)
    found = Scored.of(contender_of(track, version), read_records(file), _labels_of(track, version, DEV))
    track.registry.amend(version, **{field: found and way | found.model_dump()})
    return found
