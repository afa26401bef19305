"""Tagging text of any length with a trained model. Nothing here imports torch."""

import os
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Lang, Record, Span, Words
from ner_core.corpus.splitting import sentence_bounds
from ner_core.errors import EvertagError
from ner_core.model.features import Featurizer
from ner_core.model.knowledge import Knowledge
from ner_core.model.lattice import Lattice
from ner_core.model.sentences import Encoded, Sentences
from ner_core.model.tags import Tagset
from ner_core.storage import read_json

CHUNK_CHARACTERS = 200_000
# A longer sentence is read in overlapping windows, so that no mention under the margin's length is cut.
WINDOW, MARGIN = 1000, 150
_LATTICE_UNITS = 12_000


class Reading(NamedTuple):
    """The best tag of each unit, and how sure the CRF is of any run of them."""

    tags: Array
    opening: Array
    closing: Array

    def probability(self, starts: Array, ends: Array) -> Array:
        return np.exp(self.opening[starts] + self.closing[ends - 1])


@dataclass(frozen=True)
class Tagger:
    featurizer: Featurizer
    tagset: Tagset
    transitions: Array
    emissions: Callable[[Mapping[str, Array]], Array]
    card: Mapping[str, Any] = field(default_factory=dict)
    threads: int = 1
    temperature: float = 1.0  # divides every path's score, which softens probabilities and changes no tag
    network_units: int = 2048  # a batch this small stays in the processor's cache

    @classmethod
    def load(cls, folder: str | Path, threads: int | None = None) -> "Tagger":
        """Open a model folder. Large inputs are spread over `threads`; by default, over every core."""
        import onnxruntime

        folder = Path(folder)
        if not (folder / "model.json").is_file():
            raise EvertagError(f"{folder} is not a model: it has no model.json. Give a folder that evertag trained.")
        card = read_json(folder / "model.json")
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            featurizer, moves = Featurizer.load(folder), load_file(folder / "crf.safetensors")["transitions"]
            session = onnxruntime.InferenceSession(folder / "network.onnx", options, ["CPUExecutionProvider"])
        except EvertagError:
            raise
        except Exception as error:  # safetensors and ONNX Runtime have no common error class
            raise EvertagError(f"The model in {folder} is incomplete or damaged: {error}") from error
        names = [node.name for node in session.get_inputs()]
        return cls(
            featurizer,
            Tagset(tuple(card["labels"])),
            moves,
            lambda inputs: session.run(None, {name: inputs[name] for name in names})[0],
            card,
            threads or _cores(),
            card.get("temperature", 1.0),
        )

    @property
    def lang(self) -> Lang:
        return self.featurizer.lang

    @property
    def labels(self) -> tuple[str, ...]:
        return self.tagset.labels

    @property
    def version(self) -> str:
        return self.card["version"]

    def with_knowledge(self, knowledge: Knowledge) -> "Tagger":
        """The same frozen network with another knowledge base."""
        return replace(self, featurizer=replace(self.featurizer, knowledge=knowledge))

    def tag(self, texts: Iterable[str]) -> list[Record]:
        """A record for each text. A span's score is the CRF's probability of exactly that span and label."""
        if isinstance(texts, str):
            raise TypeError("tag() takes a list of texts; for one text, call tag([text])")
        return list(self.stream(map(Record, texts)))

    def stream(self, records: Iterable[Record]) -> Iterator[Record]:
        """Each record with predicted spans in place of its own, in order and in constant memory."""
        chunks = _chunks(records, lambda record: len(record.text))
        ahead = list(islice(chunks, 2))
        if self.threads == 1 or len(ahead) < 2:
            for chunk in chain(ahead, chunks):
                yield from self._tag_records(chunk)
            return
        with ThreadPoolExecutor(self.threads) as pool:
            running: deque[Future[list[Record]]] = deque()
            for chunk in chain(ahead, chunks):
                running.append(pool.submit(self._tag_records, chunk))
                if len(running) > self.threads:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()

    def _tag_records(self, records: Sequence[Record]) -> list[Record]:
        found: list[list[Span]] = [[] for _ in records]
        windows = (
            (spans, _cut(record, start, end), start, first, last)
            for record, spans in zip(records, found, strict=True)
            for start, end, first, last in _windows(record.text, self.lang)
        )
        for chunk in _chunks(windows, lambda window: len(window[1].text)):
            for index, start, end, label, score in self._mentions([window[1] for window in chunk]):
                spans, sentence, shift, first, last = chunk[index]
                if first <= start + shift < last and not (spans and start + shift < spans[-1].end):
                    spans.append(Span(start + shift, end + shift, label, sentence.text[start:end], score))
        return [Record(r.text, spans, r.extra, r.words) for r, spans in zip(records, found, strict=True)]

    def _mentions(self, records: Sequence[Record]) -> Iterator[tuple[int, int, int, str, float]]:
        sentences = self.featurizer.sentences(records)
        units, reading = sentences.units, self.read(sentences)
        starts, ends, labels = self.tagset.decode(reading.tags)
        scores = reading.probability(starts, ends).round(4)
        offsets = (column.tolist() for column in (units.owners[starts], units.starts[starts], units.ends[ends - 1]))
        return zip(*offsets, [self.labels[label] for label in labels.tolist()], scores.tolist(), strict=True)

    def read(self, sentences: Sentences) -> Reading:
        encoded, size = self.featurizer.encode(sentences), len(sentences.units)
        reading = Reading(np.zeros(size, np.intp), np.zeros(size), np.zeros(size))
        order = np.argsort(-encoded.lengths, kind="stable")
        for batch in encoded.batches(order, len(order), _LATTICE_UNITS):
            lengths = encoded.lengths[batch]
            lattice = Lattice(self._emissions_of(encoded, batch), lengths, self.transitions / self.temperature)
            paths = lattice.best_paths()
            steps = np.arange(len(paths))[:, None]
            real = steps < lengths
            cells = (encoded.bounds[batch] + steps)[real]
            for flat, padded in zip(reading, (paths, *lattice.log_odds_along(paths)), strict=True):
                flat[cells] = padded[real]
        return reading

    def _emissions_of(self, encoded: Encoded, batch: Array) -> Array:
        emissions = np.empty((encoded.lengths[batch[0]], len(batch), len(self.tagset)), np.float32)
        done = 0
        for part in encoded.batches(batch, len(batch), self.network_units):
            scores = self.emissions(encoded.padded(part)[0])
            emissions[: len(scores), done : done + len(part)] = scores / self.temperature
            done += len(part)
        return emissions


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _chunks(items: Iterable[Any], size_of: Callable[[Any], int]) -> Iterator[list[Any]]:
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += size_of(item) + 10
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _windows(text: str, lang: Lang) -> Iterator[tuple[int, int, int, int]]:
    """Each stretch to read, and the part of it in which a mention must start to count."""
    for start, end in sentence_bounds(text, lang):
        for first in range(start, end, WINDOW):
            yield max(first - MARGIN, start), min(first + WINDOW + MARGIN, end), first, first + WINDOW


def _cut(record: Record, start: int, end: int) -> Record:
    if end - start == len(record.text):
        return record
    words = None
    if record.words:
        ends, pos = record.words
        within = slice(bisect_right(ends, start), bisect_left(ends, end) + 1)
        words = Words([word_end - start for word_end in ends[within]], pos[within])
    return Record(record.text[start:end], words=words)
