"""A model as a part of a spaCy pipeline: `nlp.add_pipe("evertag", config={"model": FOLDER})`. spaCy imports this."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans, minibatch

from ner_core import Tagger


class Component:
    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        """Sets `doc.ents`. spaCy's entities are whole tokens, so a mention that cuts one takes all of it."""
        for batch in minibatch(docs, batch_size):
            for doc, record in zip(batch, self.tagger.tag(doc.text for doc in batch), strict=True):
                found = (doc.char_span(*span[:2], label=span.label, alignment_mode="expand") for span in record.spans)
                doc.ents = tuple(filter_spans(span for span in found if span))
                yield doc


@Language.factory("evertag", default_config={"careful": False}, assigns=["doc.ents"])
def make_component(nlp: Language, name: str, model: str, careful: bool) -> Component:
    return Component(Tagger.load(model, careful=careful))
