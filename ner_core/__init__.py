"""Named-entity recognition from few labels: `Tagger.load(folder).tag(texts)`."""

from ner_core.corpus.records import Record, Span
from ner_core.errors import EvertagError
from ner_core.model.tagger import Tagger

__all__ = ["EvertagError", "Record", "Span", "Tagger"]
