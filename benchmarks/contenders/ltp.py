"""The fastest trainable peer: LTP's averaged perceptron, on units with one dummy part of speech.

It is only ever a peer, since its licence is not free for companies.
"""

import re
import tempfile
import time
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from ltp_extension.algorithms import get_entities
from ltp_extension.perceptron import Algorithm, NERModel, NERTrainer

from benchmarks.contenders import Tag
from benchmarks.contenders.tokens import WORD, tags_of, tokens_of
from ner_core import Record, Span
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang

_POS = "n"
_SPACED_WORD = re.compile(rf"\s*(?:{WORD.pattern})")


def _line(record: Record, lang: Lang) -> str:
    tokens = tokens_of(record.text, lang)
    return " ".join(f"{token[0]}/{_POS}/{tag}" for token, tag in zip(tokens, tags_of(record, tokens), strict=True))


def train(records: Sequence[Record], dev: Sequence[Record], lang: Lang, model: Path, epochs: int = 10) -> float:
    """It insists on data to score, and is given some of its training data."""
    began, labels = time.process_time(), sorted({span.label for record in records for span in record.spans})
    trainer = NERTrainer(["O", *(f"{role}-{label}" for label in labels for role in "BI")])
    trainer.epoch, trainer.algorithm, trainer.verbose, trainer.eval_threads = epochs, Algorithm("AP"), False, 1
    with tempfile.TemporaryDirectory() as folder:
        for read, part in ((trainer.load_train_data, records), (trainer.load_eval_data, records[:100])):
            (file := Path(folder) / "sentences").write_text("\n".join(_line(one, lang) for one in part), "utf-8")
            read(str(file))
        trainer.train().save(str(model))
    return time.process_time() - began


def load(model: Path, lang: Lang) -> Tag:
    perceptron, spaced = NERModel(str(model)), LANGUAGES[lang].spaced

    def tagged(text: str) -> Record:
        """It does as little in Python as it can: offsets are found only where there is a mention."""
        words = WORD.findall(text) if spaced else list(text)
        runs = get_entities(perceptron.predict(words, [_POS] * len(words)))
        if spaced and runs:
            ends = list(accumulate(map(len, _SPACED_WORD.findall(text))))
            runs = [(label, ends[first] - len(words[first]), ends[last] - 1) for label, first, last in runs]
        return Record(text, [Span(first, last + 1, label, text[first : last + 1]) for label, first, last in runs])

    return lambda texts: list(map(tagged, texts))
