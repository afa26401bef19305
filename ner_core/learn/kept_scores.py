"""A teacher outlasts many students, so its scores are kept: for teaching, for the gate and for the tables alike."""

from dataclasses import replace
from pathlib import Path

from ner_core.store.memo import Memo
from ner_core.tagging.stored_network import StoredTransformer
from ner_core.tagging.tagger import Tagger


def keeping_scores(tagger: Tagger, teacher: Path) -> Tagger:
    """A transformer, or a careful reader, that reads no sentence twice. The file goes beside the `teacher` folder."""
    if rereading := tagger.rereading:
        return replace(tagger, rereading=rereading._replace(tagger=keeping_scores(rereading.tagger, teacher)))
    if not isinstance(transformer := tagger.emissions, StoredTransformer):
        return tagger
    # A teacher that was lost and tuned again has its old version, and other weights.
    file = teacher.with_name(f"{teacher.name}.{transformer.network.digest()}.sqlite")
    return replace(tagger, emissions=replace(transformer, memo=Memo(file)))
