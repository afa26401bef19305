"""Which words of a text are like those of a dictionary's entries, by their spelling and their neighbours."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Lang
from ner_core.corpus.units import CAPITALISED, Units, units_of

_RUNS = (2, 3, 4, 5)  # of letters, which stand for a word's spelling
_NEIGHBOURS = {-2: 0.35, -1: 0.7, 1: 0.7, 2: 0.35}  # the weight of the word so many places on
_SHAPE = 0.7
_PENALTY = 0.5  # of the regression: with much less, it learns by heart that an unlisted name is not listed
_MOST_UNSEEN = 2000  # of a type's entries, whose words are learned from though the text lacks them


def _spelling(word: str) -> dict[str, float]:
    edged = f"<{word.casefold()}>"
    runs = {edged[at : at + size] for size in _RUNS for at in range(len(edged) - size + 1)}
    return dict.fromkeys(sorted(runs), len(runs) ** -0.5)


def _words(texts: Sequence[str], units: Units) -> dict[int, str]:
    """A spelling of each distinct unit, in the order of their keys."""
    keys, firsts = np.unique(units.keys, return_index=True)
    columns = keys, units.owners[firsts], units.starts[firsts], units.ends[firsts]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return {key: texts[owner][start:end] for key, owner, start, end in rows}


def _surroundings(units: Units, word_of: Array, rows: int) -> list[sparse.csr_array]:
    """Blocks of [rows, values]: the root of the share of a word's occurrences with each neighbour, and each shape."""
    shapes = (units.shapes & (2 * CAPITALISED - 1)) * (units.places > 0)  # a sentence's first capital says nothing
    seen = [(shapes, _SHAPE), *((units.shifted(units.keys, at), weight) for at, weight in _NEIGHBOURS.items())]
    share, blocks = 1 / np.bincount(word_of)[word_of], []
    for values, weight in seen:
        distinct, columns = np.unique(values, return_inverse=True)
        blocks.append(weight * sparse.csr_array((share, (word_of, columns)), (rows, len(distinct))).sqrt())
    return blocks


def likeness(
    texts: Sequence[str], units: Units, matched: Array, entries: Mapping[str, Sequence[str]], lang: Lang
) -> Array:
    """[units, types]: how far each unit's word looks like one of each type, from 0 to 1.

    `matched` has for each unit the type of the entry that covers it, from 1, or else 0.
    """
    words, word_of = _words(texts, units), np.unique(units.keys, return_inverse=True)[1]
    votes = np.zeros((len(words), len(entries) + 1))
    np.add.at(votes, (word_of, matched), 1)
    spellings, types = list(words.values()), votes.argmax(1).tolist()
    for number, names in enumerate(entries.values(), 1):
        sample = names[:_MOST_UNSEEN]
        unseen = [word for key, word in _words(sample, units_of(sample, lang)).items() if key not in words]
        spellings, types = spellings + unseen, types + [number] * len(unseen)
    chances = np.zeros(votes.shape)
    if words and len(set(types)) > 1:
        spelled = DictVectorizer().fit_transform(map(_spelling, spellings))
        features = sparse.hstack([spelled, *_surroundings(units, word_of, len(spellings))], "csr")
        weights = (len(types) / np.bincount(types)[types] / 2) ** 0.5  # names are few, and many go unlisted
        model = LogisticRegression(alpha=_PENALTY, tol=1e-3).fit(features, types, weights)
        chances[:, model.classes_] = model.predict_proba(features[: len(words)])
    return chances[word_of, 1:]
