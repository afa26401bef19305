"""The `word_vectors` stage: learned from the pool, or read from the user's own word2vec file."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array, hstack
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ner_core.corpus.hashing import Array, rows_of, run_keys
from ner_core.corpus.units import units_of
from ner_core.formats.word2vec import read_word2vec
from ner_core.learn.job import Job
from ner_core.learn.outcomes import Outcome
from ner_core.tagging.features import Featurizer

_FILE = "vectors.safetensors"
_CHUNK = 10_000
_SMALL_CORPUS = 500_000  # words and units; in less, a word seen once is still worth a vector
_SIGHTINGS = 3
_WINDOW = 2  # a narrow one groups words by kind rather than by topic
_SMOOTHING = 0.75


def _corpus(job: Job) -> Array:
    """Each sentence twice, as the keys of its words and of its units, so that both get vectors in one space.

    Keys of 0 stand between the sentences.
    """
    inputs, parts = job.inputs, []
    segmenting = Featurizer(inputs.lang, ("vectors",), dictionary=inputs.entries, segmenter=inputs.segmenter)
    for first in range(0, len(inputs.raw_text), _CHUNK):
        sentences = segmenting.sentences(inputs.raw_text[first : first + _CHUNK])
        units = sentences.cased
        views = (
            (sentences.word_keys(units), sentences.word_bounds.searchsorted(units.bounds)),
            (sentences.unit_word_keys(units), units.bounds),
        )
        parts += [np.insert(keys, bounds.repeat(_WINDOW), 0) for keys, bounds in views]
    return np.concatenate(parts)


def _neighbour_counts(words: Array, size: int) -> csr_array:
    """[size, 2 * window * size]: how often each word has each other at each distance, on either side."""
    after = [
        csr_array((np.ones(len(words) - gap, np.float32), (words[:-gap], words[gap:])), (size, size))
        for gap in range(1, _WINDOW + 1)
    ]
    return hstack([*after, *(counts.T for counts in after)], "csr")


def _associations(counts: csr_array) -> csr_array:
    """Positive pointwise mutual information. Rare neighbours count as a little commoner, as they do in word2vec."""
    pairs, neighbours = counts.tocoo(), counts.sum(0) ** _SMOOTHING
    by_chance = counts.sum(1)[pairs.row] * neighbours[pairs.col] / neighbours.sum()
    pairs.data = np.log(pairs.data / by_chance).clip(min=0)
    return pairs.tocsr()


def _trained(job: Job) -> tuple[Array, Array]:
    """Skip-gram comes near to factorising this same table (Levy and Goldberg, 2014), but slowly."""
    settings, corpus = job.recipe.vectors, _corpus(job)
    job.run.progress(f"learning vectors from {len(job.inputs.raw_text):,} sentences")
    keys, counts = np.unique(corpus[corpus > 0], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[: settings.max_words]
    keys = np.sort(keys[commonest[counts[commonest] >= (1 if len(corpus) < _SMALL_CORPUS else _SIGHTINGS)]])
    table = _associations(_neighbour_counts(rows_of(keys, corpus), len(keys) + 1))[1:]  # row 0 is for all other words
    directions, sizes, _ = randomized_svd(table, settings.size, n_iter=settings.epochs, random_state=0)
    return keys, normalize(directions * sizes**0.5)


def _read(path: Path, job: Job) -> tuple[Array, Array]:
    words, vectors = read_word2vec(path, job.recipe.vectors.max_words)
    units = units_of([word.replace("_", " ") for word in words], job.inputs.lang).cased()
    return run_keys(units.keys, units.bounds), vectors


def learn_vectors(job: Job) -> Outcome:
    path = job.recipe.vectors.path
    keys, vectors = _read(path, job) if path else _trained(job)
    keys, firsts = np.unique(keys, return_index=True)
    vectors = vectors[firsts] - vectors.mean(0)
    vectors /= np.sqrt(np.square(vectors).mean(1, keepdims=True)) + 1e-9
    save_file({"keys": keys, "vectors": vectors.astype(np.float16)}, job.folder / _FILE)
    source = path.name if path else "the pool"
    return Outcome(details={"words": len(keys), "dimensions": vectors.shape[1], "source": source})


def load_vectors(folder: Path) -> tuple[Array, Array]:
    """Sorted word keys, and their vectors, each of unit variance."""
    stored = load_file(folder / _FILE)
    return stored["keys"], stored["vectors"].astype(np.float32)
