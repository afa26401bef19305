"""Named-entity recognition from few labels: `Tagger.load(folder).tag(texts)`."""

from ner_core.corpus.records import Record, Span
from ner_core.errors import EvertagError
from ner_core.tagging.tagger import Tagger

__all__ = ["EvertagError", "Record", "Span", "Tagger"]
