"""The classic peer: python-crfsuite over a window of two units each way, bigrams and shapes."""

import tempfile
import time
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pycrfsuite

from benchmarks.contenders import Tag
from benchmarks.contenders.tokens import Token, record_of, tags_of, tokens_of
from ner_core import Record
from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.records import Lang
from ner_core.corpus.splitting import sentence_bounds
from ner_core.tagging.sentences import Sentences
from ner_core.tagging.templates import dictionary_keys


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


def _features_of(text: str, tokens: Sequence[Token], lang: Lang, dictionary: Dictionary | None) -> list[list[str]]:
    """With a dictionary, also what `fast` is told of it: for each type, a unit's place in its longest entry."""
    features = _features([token[0] for token in tokens])
    if dictionary:
        sentences = Sentences([Record(text)], lang)
        by_start = {token.start(): own for token, own in zip(tokens, features, strict=True)}
        for number, keys in enumerate(dictionary_keys(sentences, dictionary)):
            for start, key in zip(sentences.units.starts.tolist(), keys.tolist(), strict=True):
                by_start.get(start, []).append(f"entry{number}={key}")
    return features


def train(
    records: Sequence[Record],
    dev: Sequence[Record],
    lang: Lang,
    model: Path,
    epochs: int = 100,
    dictionary: Dictionary | None = None,
) -> float:
    began = time.process_time()
    trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.01, "max_iterations": epochs}, verbose=False)
    for record in records:
        tokens = tokens_of(record.text, lang)
        trainer.append(_features_of(record.text, tokens, lang, dictionary), tags_of(record, tokens))
    trainer.train(str(model))
    return time.process_time() - began


def load(model: Path, lang: Lang, dictionary: Dictionary | None = None) -> Tag:
    tagger = pycrfsuite.Tagger()
    tagger.open(str(model))

    def tagged(text: str) -> Record:
        tokens, runs, before = tokens_of(text, lang), list[tuple[int, int, str]](), "O"
        for place, tag in enumerate(tagger.tag(_features_of(text, tokens, lang, dictionary))):
            if tag != "O":
                runs.append((runs.pop()[0] if tag[0] == "I" and before[2:] == tag[2:] else place, place + 1, tag[2:]))
            before = tag
        return record_of(text, tokens, runs)

    return lambda texts: list(map(tagged, texts))


def trained(records: Sequence[Record], lang: Lang, dictionary: Dictionary | None = None) -> Tag:
    with tempfile.TemporaryDirectory() as folder:
        train(records, (), lang, Path(folder) / "model", dictionary=dictionary)
        return load(Path(folder) / "model", lang, dictionary)


def by_sentence(tag: Tag, text: str, lang: Lang) -> Record:
    bounds = sentence_bounds(text, lang)
    tagged = zip(bounds, tag([text[start:end] for start, end in bounds]), strict=True)
    return Record(text, [s._replace(start=s.start + at, end=s.end + at) for (at, _), one in tagged for s in one.spans])
