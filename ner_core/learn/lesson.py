"""What a tagger is trained on."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Record
from ner_core.tagging.knowledge import Knowledge

_SPOILED_NOVELTY = 0.5


@dataclass(frozen=True)
class Lesson:
    """Sentences that make up a share of the batches."""

    records: Sequence[Record]
    share: float = 1.0
    novelty: float = 1.0  # what one sighting of a feature counts for; less in copies of other sentences
    gold: bool = True  # any other's spans count for their scores, and it is left out of the last steps
    knowledge: Knowledge | None = None  # in place of the model's, which would give the answers away


def spoiled(lessons: Sequence[Lesson], lang: Lang, amount: float, sentences: int, seed: int) -> list[Lesson]:
    """Copies as headlines and comments spell them, with the labels of the clean text.

    Their shares add up to `amount` of the lessons', which a run draws this many `sentences` from.
    """
    dice, total, copies = random.Random(seed), sum(lesson.share for lesson in lessons), []
    for lesson in lessons:
        for spoil, part in LANGUAGES[lang].hasty_spellings:
            share = lesson.share * amount * part
            chosen = dice.sample(lesson.records, min(round(sentences * share / total), len(lesson.records)))
            records = [replace(record, text=spoil(record.text), words=None) for record in chosen]
            copies.append(replace(lesson, records=records, share=share, novelty=lesson.novelty * _SPOILED_NOVELTY))
    return [lesson for lesson in copies if lesson.records]
