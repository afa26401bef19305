"""A teacher stands until many labels are new. Its answers on a whole pool must not outvote one that it has not seen."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ner_core.corpus.records import Record, Span
from ner_core.learn.evaluation import on_covered
from ner_core.tagging.tagger import Tagger

LEARNED = "learned.parquet"  # in a teacher's folder: the labels of its day


def corrected_phrases(teacher: Tagger, learned: Sequence[Record], gold: Sequence[Record]) -> set[str]:
    """The mentions that the teacher makes or misses against labels that are new to it.

    A phrase that the older labels hold more often is left out: there the context decides, and the teacher knows that.
    """
    known = {(record.text, *record.spans) for record in learned}
    new, old = list[Record](), list[Record]()
    for record in gold:
        (old if (record.text, *record.spans) in known else new).append(record)
    phrases = set()
    for right, guess in zip(*on_covered(new, teacher.tag(record.text for record in new)), strict=True):
        phrases |= {text for *_, text in {span[:4] for span in right.spans} ^ {span[:4] for span in guess.spans}}
    new_text, old_text = ("\n".join(record.text for record in records) for records in (new, old))
    return {phrase for phrase in phrases if new_text.count(phrase) >= old_text.count(phrase)}


class Corrections:
    def __init__(self, phrases: set[str]) -> None:
        longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if phrases else None

    def applied(self, stale: Record, fresh: Record) -> Record:
        """The standing teacher's soft labels, with those of one that has learned the corrections around each phrase."""
        places = [match.span() for match in self._pattern.finditer(stale.text)] if self._pattern else []

        def is_corrected(span: Span) -> bool:
            return any(span.start < end and start < span.end for start, end in places)

        kept = [span for span in stale.spans if not is_corrected(span)]
        return replace(stale, spans=sorted([*kept, *filter(is_corrected, fresh.spans)])) if places else stale
