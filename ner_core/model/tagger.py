"""Tagging text of any length with a trained model. Nothing here imports torch."""

import os
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from ner_core.corpus.hashing import Array, places_in
from ner_core.corpus.records import Lang, Record, Span, Words
from ner_core.corpus.splitting import sentence_bounds
from ner_core.errors import EvertagError
from ner_core.model.decoding import Reading, decode
from ner_core.model.features import Featurizer
from ner_core.model.knowledge import Knowledge
from ner_core.model.sentences import Sentences
from ner_core.model.tags import Tagset
from ner_core.storage import read_json

CHUNK_CHARACTERS = {"zh": 80_000, "vi": 200_000}  # tens of thousands of units
# A longer sentence is read in overlapping windows, so that no mention under the margin's length is cut.
WINDOW, MARGIN = 1000, 150
_BETWEEN = "\n\n"  # no sentence's end depends on what lies past this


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
            threads or cores(),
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
        chunks = _chunks(records, CHUNK_CHARACTERS[self.lang])
        ahead = list(islice(chunks, 2))
        if self.threads == 1 or len(ahead) < 2:
            for chunk in chain(ahead, chunks):
                yield from self._tag_records(chunk)
            return
        with ThreadPoolExecutor(self.threads) as pool:
            running: deque[Future[list[Record]]] = deque()
            for chunk in chain(ahead, chunks):
                running.append(pool.submit(self._tag_records, chunk))
                if len(running) > 2 * self.threads:  # so that a thread that ends out of turn has work
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()

    def _tag_records(self, records: Sequence[Record]) -> list[Record]:
        """The records are read as one text, which spares each of them most calls."""
        text = _BETWEEN.join([record.text for record in records])
        offsets = np.cumsum([0, *[len(record.text) + len(_BETWEEN) for record in records]])
        found: list[list[Span]] = [[] for _ in records]
        reached = 0
        for windows in _windows(text, self.lang):
            starts, ends, labels, scores = self._mentions(_cut(text, windows, records, offsets), windows)
            owners = offsets.searchsorted(starts, "right") - 1
            columns = owners, offsets[owners], starts, ends, labels, scores
            for owner, shift, start, end, label, score in zip(*(one.tolist() for one in columns), strict=True):
                if start >= reached:
                    found[owner].append(Span(start - shift, end - shift, self.labels[label], text[start:end], score))
                    reached = end
        return [Record(r.text, spans, r.extra, r.words) for r, spans in zip(records, found, strict=True)]

    def _mentions(self, records: Sequence[Record], windows: Array) -> tuple[Array, ...]:
        """The starts, ends, label numbers and scores of the mentions that count."""
        sentences = self.featurizer.sentences(records)
        units, reading = sentences.units, self.read(sentences)
        firsts, afters, labels = self.tagset.decode(reading.tags)
        shift, _, lowest, limit = windows[units.owners[firsts]].T
        starts, ends = units.starts[firsts] + shift, units.ends[afters - 1] + shift
        counted = (lowest <= starts) & (starts < limit)
        return tuple(one[counted] for one in (starts, ends, labels, reading.probability(firsts, afters).round(4)))

    def read(self, sentences: Sentences, with_marginals: bool = False) -> Reading:
        encoded = self.featurizer.encode(sentences)
        emissions = np.empty((len(sentences.units) + 1, len(self.tagset)), np.float32)
        for batch in encoded.longest_first(self.network_units):
            inputs, cells = encoded.padded(batch)
            real = np.arange(len(cells))[:, None] < inputs["lengths"]
            emissions[np.where(real, cells, -1)] = self.emissions(inputs)  # padding lands in the spare last row
        return decode(emissions[:-1], encoded.bounds, self.transitions, self.temperature, with_marginals)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _chunks(records: Iterable[Record], characters: int) -> Iterator[list[Record]]:
    chunk, size = [], 0
    for record in records:
        chunk.append(record)
        size += len(record.text) + 10
        if size >= characters:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _windows(text: str, lang: Lang) -> list[Array]:
    """Chunks of rows: a stretch to read, and the part of it in which a mention must start to count."""
    starts, ends = np.fromiter(chain.from_iterable(sentence_bounds(text, lang)), np.intp).reshape(-1, 2).T
    counts = (ends - starts - 1) // WINDOW + 1
    starts, ends = starts.repeat(counts), ends.repeat(counts)
    firsts = starts + WINDOW * places_in(np.append(0, counts.cumsum()))
    limits = firsts + WINDOW
    rows = np.stack([np.maximum(firsts - MARGIN, starts), np.minimum(limits + MARGIN, ends), firsts, limits], 1)
    return np.array_split(rows, len(text) // (2 * CHUNK_CHARACTERS[lang]) + 1)


def _cut(text: str, windows: Array, records: Sequence[Record], offsets: Array) -> list[Record]:
    """The text of each window, with its words where its record has them."""
    stretches = windows[:, :2].tolist()
    cut = [Record(text[start:end]) for start, end in stretches]
    if any(record.words for record in records):
        owners = offsets.searchsorted(windows[:, 0], "right") - 1
        for one, owner, start in zip(cut, owners.tolist(), (windows[:, 0] - offsets[owners]).tolist(), strict=True):
            if len(one.text) == len(records[owner].text):
                one.words = records[owner].words
            elif words := records[owner].words:
                within = slice(bisect_right(words.ends, start), bisect_left(words.ends, start + len(one.text)) + 1)
                one.words = Words([end - start for end in words.ends[within]], words.pos[within])
    return cut
