"""Label files and labelling tools' exports as one train, dev and test set. docs/labelling.md gives the rules."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.corpus.layers import layered
from ner_core.corpus.records import Lang, Record
from ner_core.corpus.splitting import sentence_bounds, split_record
from ner_core.corpus.units import text_keys
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.doccano import AS_GUESSED, SPLIT
from ner_core.formats.label_studio import SKIPPED
from ner_core.formats.labels import read_label_paths, with_one_spelling
from ner_core.review.coverage import Gap, with_coverage
from ner_core.review.disputes import Dispute, disputes
from ner_core.review.sentence import Review, Sentence
from ner_core.review.settings import LabelFiles

_SPLITS = ("train", "dev", "test")  # a sentence that is in several belongs to the last
_UNDATED = float("-inf")


@dataclass(frozen=True)
class Splits:
    train: list[Sentence]
    dev: list[Sentence]
    test: list[Sentence]
    overlap: list[Sentence]  # left out of train, because dev or test has them
    held_out: Array  # the keys of dev and test
    settled: Array  # the keys of all that was labelled or skipped
    corrected: int
    skipped: Array  # the key of each sentence of a skipped task
    gaps: list[Gap]
    disputed: list[Dispute]  # left out of train, because they contradict the rest
    unordered: list[tuple[Sentence, Sentence]]  # a review that holds, and another that differs and has no time


def _review_time(record: Record) -> float | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(str(record.extra.get("updated")))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    # A file unpacked from doccano's zip has no times, and always has its comments. Its own time is lost in a copy.
    return _UNDATED if SPLIT in record.extra or "Comments" in record.extra else None


def _name_order(file: Path) -> list[str]:
    """`admin` comes before `admin (2)`, and that before `admin (10)`."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in (*file.parent.parts, file.stem)]


def _sentences(files: LabelFiles, lang: Lang, accounts: list[Account] | None) -> list[Sentence]:
    whole = []
    file_numbers = count()
    named = [(split, path) for split in _SPLITS for path in getattr(files, split)]
    read = read_label_paths([path for _, path in named], lang, files.encoding, accounts)
    for (split, _), by_file in zip(named, read, strict=True):
        ranks = {file: next(file_numbers) for file in sorted(by_file, key=_name_order)}
        whole += [(record, file, split, ranks[file]) for file, records in by_file.items() for record in records]
    with_one_spelling([record for record, *_ in whole])
    sentences = []
    for record, file, split, rank in whole:
        # A task keeps the split that it was queued for, whichever folder its export lands in.
        if split != "test" and record.extra.get(SPLIT) in _SPLITS:
            split = record.extra[SPLIT]
        time = _review_time(record)
        review = None if time is None else Review(time, AS_GUESSED not in record.extra, rank)
        sentences += [Sentence(part, file, split, review) for part in split_record(record, lang)]
    return sentences


def same_sentences(sentences: Sequence[Sentence], lang: Lang) -> list[list[int]]:
    """The places of each sentence that comes more than once, in any spelling."""
    places = defaultdict(list)
    for place, key in enumerate(text_keys([sentence.record.text for sentence in sentences], lang).tolist()):
        places[key].append(place)
    return [group for group in places.values() if len(group) > 1]


def _newest(sentences: Sequence[Sentence], lang: Lang) -> tuple[list[Sentence], list[tuple[Sentence, Sentence]]]:
    """A sentence's newest review replaces its other copies for the types that it covers, and keeps their split."""
    kept, unordered = dict(enumerate(sentences)), []
    for group in same_sentences(sentences, lang):
        if reviews := [(review, place) for place in group if (review := sentences[place].review)]:
            split = max((kept.pop(place).split for place in group), key=_SPLITS.index)
            oldest_first = [place for place in group if not sentences[place].review] + [at for _, at in sorted(reviews)]
            record = layered([sentences[place].record for place in oldest_first], lang)
            kept[group[0]] = newest = sentences[oldest_first[-1]]._replace(record=record, split=split)
            undated = (
                sentences[place] for review, place in reviews if review.time == _UNDATED and review.is_correction
            )
            unordered += [(newest, other) for other in undated if other.record.spans != newest.record.spans]
    return [kept[place] for place in sorted(kept)], unordered


def piece_keys(records: Sequence[Record], lang: Lang) -> tuple[Array, Array]:
    """A key for each sentence as raw text would be split, and the place of the record that it is in."""
    pieces = [
        (place, record.text[start:end])
        for place, record in enumerate(records)
        for start, end in sentence_bounds(record.text, lang)
    ]
    return text_keys([text for _, text in pieces], lang), np.array([place for place, _ in pieces], np.intp)


def _keys(sentences: Sequence[Sentence], lang: Lang) -> Array:
    return np.unique(piece_keys([sentence.record for sentence in sentences], lang)[0])


def places_among(records: Sequence[Record], keys: Array, lang: Lang) -> set[int]:
    """The places of the records that hold a sentence with one of these keys."""
    own, owners = piece_keys(records, lang)
    return set(owners[np.isin(own, keys)].tolist())


def read_splits(files: LabelFiles, lang: Lang, accounts: list[Account] | None = None) -> Splits:
    seen = _sentences(files, lang, accounts)
    labelled, gaps = with_coverage([sentence for sentence in seen if SKIPPED not in sentence.record.extra], files)
    newest, unordered = _newest(labelled, lang)
    disputed = list(disputes(newest, lang, files.trusted))
    left_out = {id(sentence) for dispute in disputed for sentence in dispute.sentences}
    given, dev, test = ([one for one in newest if one.split == split and id(one) not in left_out] for split in _SPLITS)
    if not any(one.record.spans for one in dev) and (own := [one for one in dev if SPLIT not in one.record.extra]):
        raise EvertagError(f"The dev labels ({own[0].file}) hold no entity, so they cannot score a model.")
    held_out = _keys([*dev, *test], lang)
    overlap = places_among([sentence.record for sentence in given], held_out, lang)
    if given and len(overlap) == len(given):
        raise EvertagError("Every train sentence is in dev or test too. Give them sentences of their own.")
    return Splits(
        train=[sentence for place, sentence in enumerate(given) if place not in overlap],
        dev=dev,
        test=test,
        overlap=[given[place] for place in sorted(overlap)],
        held_out=held_out,
        settled=_keys(seen, lang),
        corrected=len(labelled) - len(newest),
        skipped=text_keys([one.record.text for one in seen if SKIPPED in one.record.extra], lang),
        gaps=gaps,
        disputed=disputed,
        unordered=unordered,
    )
