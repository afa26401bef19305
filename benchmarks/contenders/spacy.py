"""spaCy's default entity recogniser, with no vectors."""

import random
import time
from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from benchmarks.contenders import Tag
from benchmarks.contenders.tokens import record_of, tags_of, tokens_of
from ner_core import Record
from ner_core.corpus.records import Lang


def train(records: Sequence[Record], dev: Sequence[Record], lang: Lang, model: Path, epochs: int) -> float:
    """Keeps the epoch that is best on dev, and returns the time taken to reach it, scoring aside."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("xx")
    nlp.add_pipe("ner")

    def example(record: Record) -> Example:
        tokens = tokens_of(record.text, lang)
        words = [token[0] for token in tokens]
        return Example(Doc(nlp.vocab, words), Doc(nlp.vocab, words, ents=tags_of(record, tokens)))

    examples, scored = list(map(example, records)), list(map(example, dev))
    optimiser, seconds, best = nlp.initialize(lambda: examples), 0.0, (-1.0, 0.0)
    for _ in range(epochs):
        began = time.process_time()
        random.shuffle(examples)
        for batch in minibatch(examples, 16):
            nlp.update(batch, drop=0.1, sgd=optimiser)
        seconds += time.process_time() - began
        if (f1 := nlp.evaluate(scored)["ents_f"]) > best[0]:
            best = f1, seconds
            nlp.to_disk(model)
    return best[1]


def load(model: Path, lang: Lang) -> Tag:
    nlp = spacy.load(model)

    def tag(texts: Sequence[str]) -> list[Record]:
        tokens = [tokens_of(text, lang) for text in texts]
        docs = nlp.pipe((Doc(nlp.vocab, [token[0] for token in own]) for own in tokens), batch_size=256)
        runs = ([(one.start, one.end, one.label_) for one in doc.ents] for doc in docs)
        return list(map(record_of, texts, tokens, runs, strict=True))

    return tag
