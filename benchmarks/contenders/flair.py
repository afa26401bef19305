"""Flair's BiLSTM-CRF at its default size, with embeddings learned from the labels."""

import random
import time
from collections.abc import Sequence
from pathlib import Path

import flair
import torch
from flair.data import Corpus, Sentence
from flair.embeddings import OneHotEmbeddings
from flair.models import SequenceTagger
from flair.models.sequence_tagger_model import get_spans_from_bio

from benchmarks.contenders import Tag
from benchmarks.contenders.tokens import record_of, tags_of, tokens_of
from ner_core import Record
from ner_core.corpus.records import Lang

_BATCH = 32


def _labelled(record: Record, lang: Lang) -> Sentence:
    tokens = tokens_of(record.text, lang)
    sentence = Sentence([token[0] for token in tokens])
    for places, _, label in get_spans_from_bio(tags_of(record, tokens)):
        sentence[places[0] : places[-1] + 1].add_label("ner", label)
    return sentence


def train(records: Sequence[Record], dev: Sequence[Record], lang: Lang, model: Path, epochs: int) -> float:
    """Keeps the epoch that is best on dev. Adam and batches by length get there far sooner than Flair's own trainer."""
    flair.set_seed(0)
    torch.set_flush_denormal(True)
    sentences, scored = ([_labelled(record, lang) for record in part] for part in (records, dev))
    corpus = Corpus(sentences, scored, scored, sample_missing_splits=False)
    embeddings = OneHotEmbeddings.from_corpus(corpus, min_freq=2, embedding_length=100)
    tagger = SequenceTagger(embeddings, corpus.make_label_dictionary("ner", add_unk=False), "ner")
    sentences.sort(key=len)
    batches = [sentences[first : first + _BATCH] for first in range(0, len(sentences), _BATCH)]
    optimiser, seconds, best = torch.optim.Adam(tagger.parameters(), 0.005), 0.0, (-1.0, 0.0)
    for _ in range(epochs):
        began = time.process_time()
        tagger.train()
        for batch in random.sample(batches, len(batches)):
            optimiser.zero_grad()
            tagger.forward_loss(batch)[0].backward()
            torch.nn.utils.clip_grad_norm_(tagger.parameters(), 5)
            optimiser.step()
            for sentence in batch:
                sentence.clear_embeddings()
        seconds += time.process_time() - began
        if (f1 := tagger.eval().evaluate(scored, "ner").main_score) > best[0]:
            best = f1, seconds
            tagger.save(model)
    return best[1]


def load(model: Path, lang: Lang) -> Tag:
    tagger = SequenceTagger.load(model)

    def tag(texts: Sequence[str]) -> list[Record]:
        tokens = [tokens_of(text, lang) for text in texts]
        sentences = [Sentence([token[0] for token in own]) for own in tokens]
        tagger.predict(sentences, _BATCH)
        runs = ([(one[0].idx - 1, one[-1].idx, one.tag) for one in own.get_spans("ner")] for own in sentences)
        return list(map(record_of, texts, tokens, runs, strict=True))

    return tag
