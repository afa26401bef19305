"""A trained evertag model."""

from pathlib import Path

from benchmarks.contenders import Tag
from ner_core import Tagger
from ner_core.corpus.records import Lang


def load(model: Path, lang: Lang) -> Tag:
    return Tagger.load(model, threads=1).tag
