"""Label files and labelling tools' exports as one train, dev and test set. docs/labelling.md gives the rules."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Lang, Record
from ner_core.corpus.splitting import sentence_bounds, split_record
from ner_core.corpus.units import text_keys
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.doccano import AS_GUESSED, SPLIT
from ner_core.formats.label_studio import SKIPPED
from ner_core.formats.labels import read_label_paths, with_one_spelling
from ner_core.review.settings import LabelFiles

_SPLITS = ("train", "dev", "test")  # a sentence that is in several belongs to the last
_UNDATED = float("-inf")


class Review(NamedTuple):
    """The greatest of a sentence's reviews holds. Nothing here changes when the files are copied."""

    time: float
    is_correction: bool  # and not a guess that was left as it was
    file_rank: int  # in the order of the config, then of the names


class Sentence(NamedTuple):
    record: Record
    file: Path
    split: str
    review: Review | None  # if it comes from a labelling tool


@dataclass(frozen=True)
class Splits:
    train: list[Sentence]
    dev: list[Sentence]
    test: list[Sentence]
    overlap: list[Sentence]  # left out of train, because dev or test has them
    held_out: Array  # the keys of dev and test
    settled: Array  # the keys of all that was labelled or skipped
    corrected: int
    skipped: int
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
    """A sentence's newest review takes the place of all its other copies, and does not change its split."""
    kept, unordered = dict(enumerate(sentences)), []
    for group in same_sentences(sentences, lang):
        if reviews := [(review, place) for place in group if (review := sentences[place].review)]:
            split = max((kept.pop(place).split for place in group), key=_SPLITS.index)
            kept[group[0]] = newest = sentences[max(reviews)[1]]._replace(split=split)
            undated = (
                sentences[place] for review, place in reviews if review.time == _UNDATED and review.is_correction
            )
            unordered += [(newest, other) for other in undated if other.record.spans != newest.record.spans]
    return [kept[place] for place in sorted(kept)], unordered


def _keys(sentences: Sequence[Sentence], lang: Lang) -> tuple[Array, Array]:
    """A key for each sentence as raw text would be split, and the place of the one that it is in."""
    pieces = [
        (place, sentence.record.text[start:end])
        for place, sentence in enumerate(sentences)
        for start, end in sentence_bounds(sentence.record.text, lang)
    ]
    return text_keys([text for _, text in pieces], lang), np.array([place for place, _ in pieces], np.intp)


def read_splits(files: LabelFiles, lang: Lang, accounts: list[Account] | None = None) -> Splits:
    seen = _sentences(files, lang, accounts)
    labelled = [sentence for sentence in seen if SKIPPED not in sentence.record.extra]
    newest, unordered = _newest(labelled, lang)
    given, dev, test = ([sentence for sentence in newest if sentence.split == split] for split in _SPLITS)
    if not any(one.record.spans for one in dev) and (own := [one for one in dev if SPLIT not in one.record.extra]):
        raise EvertagError(f"The dev labels ({own[0].file}) hold no entity, so they cannot score a model.")
    held_out = np.unique(_keys([*dev, *test], lang)[0])
    keys, owners = _keys(given, lang)
    overlap = set(owners[np.isin(keys, held_out)].tolist())
    if given and len(overlap) == len(given):
        raise EvertagError("Every train sentence is in dev or test too. Give them sentences of their own.")
    return Splits(
        train=[sentence for place, sentence in enumerate(given) if place not in overlap],
        dev=dev,
        test=test,
        overlap=[given[place] for place in sorted(overlap)],
        held_out=held_out,
        settled=np.unique(_keys(seen, lang)[0]),
        corrected=len(labelled) - len(newest),
        skipped=len(seen) - len(labelled),
        unordered=unordered,
    )
