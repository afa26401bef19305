"""DeepLML-NER's Algorithm 1: a frozen tagger reads a domain's raw text, and what it finds there becomes knowledge."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Record
from ner_core.corpus.units import CAPITALISED
from ner_core.learn.evidence import FACT, count_mentions, count_occurrences, gold_evidence, knowledge_of, summed
from ner_core.learn.paper_recipes import Mining
from ner_core.tagging.knowledge import NAME, Knowledge
from ner_core.tagging.sentences import Sentences
from ner_core.tagging.tagger import Tagger

_SETTLED_SCORE = 0.9


class Memory(NamedTuple):
    """What is carried from one domain to the next."""

    facts: pd.DataFrame  # the paper's K
    store: pd.DataFrame  # its S: all that each domain's mentions said, however rarely
    occurrences: pd.DataFrame  # how often each `key` of the store was `seen` at all


def absent_from(facts: pd.DataFrame, known: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return facts[facts[columns].merge(known[columns].drop_duplicates().assign(hit=1), "left")["hit"].isna().to_numpy()]


def _worth_tagging(sentences: Sentences, gold: pd.DataFrame) -> list[int]:
    """All of them or, where names are nearly always capitalised, those with a capital past their first unit."""
    names, units = gold[gold["kind"] == NAME]["phrase"], sentences.units
    if not len(names) or (names != names.str.lower()).mean() < 0.95:
        return list(range(len(sentences.records)))
    return np.unique(units.owners[(units.shapes & CAPITALISED > 0) & (units.places > 0)]).tolist()


def reliable(store: pd.DataFrame, occurrences: pd.Series, labelled: Sentences, min_count: int) -> pd.DataFrame:
    """What was mined at least λ times, of phrases that the `labelled` sentences do not hold.

    Those have the last word on any phrase that they do hold, even where they say that it is no name or prefix.
    """
    mined = summed(store[store.groupby(FACT)["count"].transform("sum") >= min_count], occurrences)
    mined = mined[count_occurrences(mined["phrase"].tolist(), labelled).reindex(mined["key"]).to_numpy() == 0]
    # A name keeps only its commonest label. The model misses a name in many of its contexts, which labels would
    # not, so the share found understates it.
    names = mined[mined["kind"] == NAME].sort_values("count", kind="stable").drop_duplicates("key", keep="last")
    return pd.concat([mined[mined["kind"] != NAME], names.assign(reliability=names["reliability"] ** 0.5)])


@dataclass(frozen=True)
class Miner:
    frozen: Tagger
    vectors: tuple[Array, Array]
    labelled: Sequence[Record]
    settings: Mining
    names: bool  # whether names are kept beside prefixes

    @cached_property
    def _labelled(self) -> Sentences:
        return self.frozen.featurizer.sentences(self.labelled)

    @cached_property
    def gold(self) -> pd.DataFrame:
        return gold_evidence(self._labelled, self.names)

    def knowledge(self, facts: pd.DataFrame) -> Knowledge:
        return knowledge_of(facts, self.frozen.labels, self.vectors, self.frozen.lang)

    def tagger(self, facts: pd.DataFrame) -> Tagger:
        return self.frozen.with_knowledge(self.knowledge(facts))

    def unmined(self) -> Memory:
        nothing = Sentences([], self.frozen.lang)
        return Memory(self.gold, count_mentions(nothing, "", names=False), _as_frame(count_occurrences([], nothing)))

    def absorb(self, past: Memory, records: Sequence[Record], domain: str) -> tuple[Memory, int, bool]:
        """The memory with this domain in it, the passes that it took, and whether the last of them added nothing."""
        sentences, seen_before = self.frozen.featurizer.sentences(records), past.occurrences.set_index("key")["seen"]
        tagged = [Record(record.text, words=record.words) for record in sentences.records]
        doubted = _worth_tagging(sentences, self.gold)
        memory, passes, settled = past, 0, False
        while not settled and passes < self.settings.max_passes:
            found = self.tagger(memory.facts).stream([tagged[place] for place in doubted])
            for place, record in zip(doubted, found, strict=True):
                tagged[place] = record
            doubted = [place for place in doubted if any((s.score or 0) < _SETTLED_SCORE for s in tagged[place].spans)]
            # Each pass replaces this domain's part of the store, so nothing is counted twice.
            own = count_mentions(sentences, domain, self.names, [record.spans for record in tagged])
            store = pd.concat([past.store, own], ignore_index=True)
            here = count_occurrences(store.drop_duplicates("key")["phrase"].tolist(), sentences)
            occurrences = here + seen_before.reindex(here.index, fill_value=0)
            mined = reliable(store, occurrences, self._labelled, self.settings.min_count)
            facts = pd.concat([self.gold, mined], ignore_index=True)
            settled = len(facts) == len(memory.facts) and absent_from(facts, memory.facts, FACT).empty
            memory, passes = Memory(facts, store, _as_frame(occurrences)), passes + 1
        return memory, passes, settled


def _as_frame(occurrences: pd.Series) -> pd.DataFrame:
    return occurrences.rename_axis("key").reset_index(name="seen")
