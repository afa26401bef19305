"""The `word_vectors` stage: word2vec on the pool, or the user's own word2vec file."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from ner_core.corpus.hashing import Array, run_keys
from ner_core.corpus.units import units_of
from ner_core.errors import EvertagError
from ner_core.learn.job import Job
from ner_core.learn.outcomes import Outcome
from ner_core.tagging.features import Featurizer

_FILE = "vectors.safetensors"
_CHUNK = 10_000
_SMALL_CORPUS = 1_000_000  # units; in less, a word seen once is still worth a vector


def _lines(job: Job) -> Iterator[str]:
    """Each sentence twice, as the keys of its words and of its units, so that both get vectors in one space."""
    inputs = job.inputs
    segmenting = Featurizer(inputs.lang, ("vectors",), dictionary=inputs.entries, segmenter=inputs.segmenter)
    for first in range(0, len(inputs.raw_text), _CHUNK):
        sentences = segmenting.sentences(inputs.raw_text[first : first + _CHUNK])
        units = sentences.cased
        views = (
            (sentences.word_keys(units), sentences.word_bounds.searchsorted(units.bounds)),
            (sentences.unit_word_keys(units), units.bounds),
        )
        for keys, bounds in views:
            tokens = list(map(str, keys.tolist()))
            yield from (" ".join(tokens[start:end]) + "\n" for start, end in pairwise(bounds.tolist()))


def _trained(job: Job) -> tuple[Array, Array]:
    from gensim.models import Word2Vec

    settings, corpus = job.recipe.vectors, job.folder / "corpus.txt"
    with corpus.open("w", encoding="ascii") as file:
        file.writelines(_lines(job))
    small = sum(len(record.text) for record in job.inputs.raw_text) < _SMALL_CORPUS
    job.run.progress(f"training word2vec on {len(job.inputs.raw_text):,} sentences")
    # A narrow window groups words by kind rather than by topic. One worker keeps the result repeatable.
    vectors = Word2Vec(
        corpus_file=str(corpus),
        vector_size=settings.size,
        sg=1,
        window=2,
        min_count=1 if small else 3,
        epochs=settings.epochs,
        alpha=0.05,
        sample=1e-4,
        workers=1,
        seed=job.run.seed,
    ).wv
    corpus.unlink()
    words = vectors.index_to_key[: settings.max_words]
    return np.array(list(map(int, words)), np.uint64), vectors.vectors[: len(words)]


def _read(path: Path, job: Job) -> tuple[Array, Array]:
    from gensim.models import KeyedVectors

    try:
        limit = job.recipe.vectors.max_words
        vectors = KeyedVectors.load_word2vec_format(str(path), binary=".bin" in path.suffixes, limit=limit)
    except (OSError, ValueError, EOFError) as error:
        raise EvertagError(
            f"{path} is not a word2vec file in UTF-8 (text, or binary if named .bin): {error}"
        ) from error
    units = units_of([word.replace("_", " ") for word in vectors.index_to_key], job.inputs.lang).cased()
    return run_keys(units.keys, units.bounds), vectors.vectors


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
