"""Word vectors as word2vec and fastText write them: a line with their number and size, and then one for each word."""

from collections.abc import Iterator
from io import BufferedReader
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from ner_core.corpus.hashing import Array
from ner_core.errors import EvertagError

_FLOAT = np.dtype("<f4")


def _text_rows(file: BufferedReader, size: int) -> Iterator[tuple[bytes, Array]]:
    for line in filter(bytes.strip, file):
        word, *values = line.rsplit(maxsplit=size)
        yield word, np.array(values, _FLOAT)


def _binary_rows(file: BufferedReader, size: int) -> Iterator[tuple[bytes, Array]]:
    while word := b"".join(iter(lambda: file.read(1).strip(b" "), b"")).strip():
        yield word, np.frombuffer(file.read(size * _FLOAT.itemsize), _FLOAT)


def read_word2vec(path: Path, limit: int) -> tuple[list[str], Array]:
    """The first words, and their [words, size] vectors. The file is binary if named .bin, and may be compressed."""
    try:
        with BufferedReader(pa.input_stream(path)) as file:
            count, size = map(int, file.readline().decode("utf-8-sig").split())
            wanted, rows = min(count, limit), _binary_rows if ".bin" in path.suffixes else _text_rows
            words, vectors = zip(*islice(rows(file, size), wanted), strict=True)
        if len(words) < wanted or any(len(vector) != size for vector in vectors):
            raise ValueError(f"its first line promises {count} vectors of {size} values")
        return [word.decode() for word in words], np.stack(vectors)
    except (OSError, ValueError) as error:
        raise EvertagError(
            f"{path} is not a word2vec file in UTF-8 (text, or binary if named .bin): {error}"
        ) from error
