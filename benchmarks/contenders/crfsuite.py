"""The classic peer: python-crfsuite over a window of two units each way, bigrams and shapes."""

import re
import tempfile
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pycrfsuite

from ner_core import Record, Span
from ner_core.corpus.records import Lang

_TOKEN = {"zh": re.compile(r"\S"), "vi": re.compile(r"[\w\u0300-\u036f]+|\S")}


def _shape(token: str) -> str:
    if token.isdigit():
        return "9"
    if token.isupper():
        return "AA" if len(token) > 1 else "A"
    return "Aa" if token[0].isupper() else "a" if token.islower() else "x" if token.isalnum() else "."


def _features(tokens: Sequence[str]) -> list[list[str]]:
    words = ["", "", *(unicodedata.normalize("NFC", token.lower()) for token in tokens), "", ""]
    shapes = ["", "", *map(_shape, tokens), "", ""]
    return [
        [
            "bias", f"a={a}", f"b={b}", f"c={c}", f"d={d}", f"e={e}", f"ab={a} {b}", f"bc={b} {c}", f"cd={c} {d}",
            f"de={d} {e}", f"sb={before}", f"sc={own}", f"sd={after}", f"sbcd={before} {own} {after}",
        ]
        for a, b, c, d, e, before, own, after in zip(
            words, words[1:], words[2:], words[3:], words[4:], shapes[1:], shapes[2:], shapes[3:], strict=False
        )
    ]  # fmt: skip


class Crfsuite:
    def __init__(self, train: Sequence[Record], lang: Lang) -> None:
        self.token = _TOKEN[lang]
        trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.01, "max_iterations": 100}, verbose=False)
        for record in train:
            tokens = list(self.token.finditer(record.text))
            tags = ["O"] * len(tokens)
            for span in record.spans:
                inside = [n for n, token in enumerate(tokens) if token.start() < span.end and token.end() > span.start]
                for place in inside:
                    tags[place] = f"{'B' if place == inside[0] else 'I'}-{span.label}"
            trainer.append(_features([token[0] for token in tokens]), tags)
        self.folder = tempfile.TemporaryDirectory()
        path = str(Path(self.folder.name) / "model")
        trainer.train(path)
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open(path)

    def tag(self, texts: Sequence[str]) -> list[Record]:
        return [Record(text, self._spans(text)) for text in texts]

    def _spans(self, text: str) -> list[Span]:
        tokens = list(self.token.finditer(text))
        spans: list[Span] = []
        before = "O"
        for token, tag in zip(tokens, self.tagger.tag(_features([token[0] for token in tokens])), strict=True):
            if tag != "O":
                start = spans.pop().start if tag[0] == "I" and before[2:] == tag[2:] else token.start()
                spans.append(Span(start, token.end(), tag[2:], text[start : token.end()]))
            before = tag
        return spans
