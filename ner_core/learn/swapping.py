"""More sentences from few: each mention swapped for another of its label, from the labels or the dictionary."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Record, Span
from ner_core.corpus.units import units_of
from ner_core.tagging.tags import UNKNOWN

_SWAP_RATE = 0.7
_MIN_AGREEMENTS = 2
_SURE = 0.8


def _settled(span: Span) -> bool:
    return span.label != UNKNOWN and (span.score or 1) >= _SURE


def _overlapping(spans: Sequence[Span]) -> list[list[Span]]:
    """A model's rival readings of one stretch go together."""
    groups: list[list[Span]] = []
    for span in spans:
        if not groups or all(other.end <= span.start for other in groups[-1]):
            groups.append([])
        groups[-1].append(span)
    return groups


def labels_of_types(gold: Sequence[Record], dictionary: Dictionary) -> dict[str, str]:
    """For each dictionary type, the label that gold mentions most often give its entries."""
    agreements: dict[str, Counter[str]] = defaultdict(Counter)
    for record, found in zip(gold, dictionary.find([record.text for record in gold]), strict=True):
        labels = {span[:2]: span.label for span in record.spans if _settled(span)}
        for match in found:
            if match[:2] in labels:
                agreements[match.label][labels[match[:2]]] += 1
    leaders = {name: counts.most_common(1)[0] for name, counts in agreements.items()}
    return {
        name: label
        for name, (label, count) in leaders.items()
        if count >= max(_MIN_AGREEMENTS, 0.7 * agreements[name].total())
    }


def _spelled_alike(entries: list[str], mentions: Sequence[str], lang: Lang) -> list[str]:
    """Catalogue names carry numbers, quotes and remarks that running text leaves out: keep those that do not."""
    shapes = Counter(units_of(mentions, lang).shapes.tolist())
    usual = [shape for shape, count in shapes.items() if count >= 0.02 * shapes.total() or LANGUAGES[lang].spaced]
    units = units_of(entries, lang)
    odd = np.bincount(units.owners, ~np.isin(units.shapes, usual), len(entries))
    shortest, longest = min(map(len, mentions)), max(map(len, mentions))
    spaced = any(" " in mention for mention in mentions[:: max(len(mentions) // 20, 1)])
    return [
        entry
        for entry, oddities in zip(entries, odd, strict=True)
        if not oddities and max(shortest, 2) <= len(entry) <= longest and (spaced or " " not in entry)
    ]


class Swapper:
    def __init__(self, gold: Sequence[Record], dictionary: Dictionary | None, lang: Lang) -> None:
        self.mentions: dict[str, list[str]] = defaultdict(list)
        for record in gold:
            for span in filter(_settled, record.spans):
                self.mentions[span.label].append(span.text)
        self.entries: dict[str, list[str]] = defaultdict(list)
        if dictionary:
            examples = dictionary.examples()
            for name, label in labels_of_types(gold, dictionary).items():
                self.entries[label] += _spelled_alike(examples[name], self.mentions[label], lang)
        # Good-Turing: a label's next mention is as likely to be new as its mentions so far were to be seen once.
        self.novelty = {
            label: list(Counter(texts).values()).count(1) / len(texts) for label, texts in self.mentions.items()
        }

    def _other(self, span: Span, dice: random.Random) -> str | None:
        if not (_settled(span) and self.mentions[span.label]) or dice.random() > _SWAP_RATE:
            return None
        new = self.entries[span.label] and dice.random() < self.novelty[span.label] ** 2
        return dice.choice((self.entries if new else self.mentions)[span.label])

    def swapped(self, records: Sequence[Record], count: int, seed: int) -> list[Record]:
        dice = random.Random(seed)
        sources = [record for record in records if any(map(_settled, record.spans))]
        dice.shuffle(sources)
        made = []
        for record in islice(cycle(sources), count):
            text, spans, copied = "", [], 0
            for group in _overlapping(record.spans):
                leader = max(group, key=lambda span: span.score or 1)
                text += record.text[copied : group[0].start]
                if (other := self._other(leader, dice)) is None:
                    shift, copied = len(text) - group[0].start, group[0].start
                    spans += [span._replace(start=span.start + shift, end=span.end + shift) for span in group]
                else:
                    text += record.text[group[0].start : leader.start]
                    spans.append(Span(len(text), len(text) + len(other), leader.label, other))
                    text, copied = text + other, leader.end
            made.append(Record(text + record.text[copied:], spans, record.extra))
        return made
