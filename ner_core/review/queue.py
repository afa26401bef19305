"""Which of a domain's sentences are queued, for the dev set and to learn from. Sentences go by their keys."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest

import numpy as np

from ner_core.corpus.hashing import Array, scramble
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.pool import filter_reason
from ner_core.corpus.records import Lang, Record
from ner_core.corpus.units import text_keys
from ner_core.formats.doccano import SPLIT
from ner_core.review.order import review_order
from ner_core.tagging.tagger import Tagger

_CHOSEN = "evertag_chosen"  # in a dev task whose sentence comes from the user's own dev set
_DEV_ONE_IN = 5
_SCRAPS_ONE_IN = 5


def is_for_dev(keys: Array) -> Array:
    """A sentence's content decides, so that it is never offered for both splits, on any night or in any domain."""
    return scramble(keys) % np.uint64(_DEV_ONE_IN) == 0


def is_sampled(dev: Record) -> bool:
    """Whether the queue drew this dev sentence at random."""
    return SPLIT in dev.extra and not dev.extra.get(_CHOSEN)


def to_complete(dev: Sequence[Record], skipped: Array, lang: Lang) -> list[Record]:
    """The dev sentences that lack a type, with their labels as guesses: a task that nobody opens must be no label."""
    partial = [record for record in dev if record.uncovered]
    keys = text_keys([record.text for record in partial], lang)
    distinct, places = np.unique(keys, return_index=True)
    tasks = []
    for record in (partial[place] for place in places[~np.isin(distinct, skipped)]):
        extra = {SPLIT: "dev", "domain": record.extra.get("domain", ""), _CHOSEN: "" if is_sampled(record) else "yes"}
        tasks.append(Record(record.text, [span._replace(score=1.0) for span in record.spans], extra))
    return tasks


def by_gain(tagger: Tagger, candidates: Mapping[int, Record], size: int) -> Iterator[int]:
    """A model doubts stray markup and bare titles most of all, and a queue of those would teach it little."""
    keys, records = list(candidates), list(candidates.values())
    room_for_scraps = size // _SCRAPS_ONE_IN
    for place in review_order(tagger, records):
        text = records[place].text
        is_scrap = not LANGUAGES[tagger.lang].is_prose(text) or filter_reason(text, tagger.lang) == "too_short"
        room_for_scraps -= is_scrap
        if not is_scrap or room_for_scraps >= 0:
            yield keys[place]


def in_turn(orders: Sequence[Iterable[int]], size: int) -> list[int]:
    """Each order's next sentence in turn, so that any first part of the queue serves them all."""
    chosen: dict[int, None] = {}
    fresh = [(key for key in order if key not in chosen) for order in orders]
    for key in (key for turn in zip_longest(*fresh) for key in turn if key is not None):
        chosen[key] = None
        if len(chosen) == size:
            break
    return list(chosen)
