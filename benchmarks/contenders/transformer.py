"""The language's default teacher, in float32. It has no head and tags nothing, since only its speed is compared."""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.contenders import Tag
from ner_core import Record
from ner_core.corpus.records import Lang
from ner_core.learn.encoders import encoder_name
from ner_core.learn.recipes import Teacher

_BATCH = 8


def load(model: Path, lang: Lang) -> Tag:
    name = encoder_name(Teacher(), lang)
    tokenizer, encoder = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)

    @torch.inference_mode()
    def read(texts: Sequence[str]) -> list[Record]:
        ordered = sorted(texts, key=len)
        for first in range(0, len(ordered), _BATCH):
            encoder(**tokenizer(ordered[first : first + _BATCH], padding=True, truncation=True, return_tensors="pt"))
        return []

    return read
