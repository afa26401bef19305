"""Tagging text of any length with a trained model. Nothing here imports torch."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file

from ner_core.corpus.hashing import Array
from ner_core.corpus.phrases import Matches
from ner_core.corpus.records import Lang, Record, Span
from ner_core.errors import EvertagError
from ner_core.store.files import read_json
from ner_core.tagging.decoding import Reading, decode
from ner_core.tagging.features import Featurizer
from ner_core.tagging.helpers import cores, shared_map
from ner_core.tagging.knowledge import Knowledge
from ner_core.tagging.sentences import Sentences
from ner_core.tagging.tags import Tagset
from ner_core.tagging.windows import Item, Passage, chunks_of

_DEFAULT_CORES = 8  # each takes a copy of the model, and one process can read and write for about this many


class Mentions(NamedTuple):
    """The fields of a passage's spans, as columns, after the number of the text that each is in."""

    owners: list[int]
    starts: list[int]
    ends: list[int]
    labels: list[str]
    texts: list[str]
    scores: list[float]

    def spans(self, texts: int) -> list[list[Span]]:
        spans: list[list[Span]] = [[] for _ in range(texts)]
        for owner, span in zip(self.owners, map(Span, *self[1:]), strict=True):
            spans[owner].append(span)
        return spans


class _StoredNetwork:
    def __init__(self, folder: Path) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.folder = folder.resolve()
        self._session = onnxruntime.InferenceSession(folder / "network.onnx", options, ["CPUExecutionProvider"])
        self._names = [node.name for node in self._session.get_inputs()]

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        return self._session.run(None, {name: inputs[name] for name in self._names})[0]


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
        """Open a model folder. A large input is spread over `threads` cores; by default, all of them up to eight."""
        folder = Path(folder)
        if not (folder / "model.json").is_file():
            raise EvertagError(f"{folder} is not a model: it has no model.json. Give a folder that evertag trained.")
        card = read_json(folder / "model.json")
        try:
            featurizer, moves = Featurizer.load(folder), load_file(folder / "crf.safetensors")["transitions"]
            network = _StoredNetwork(folder)
        except EvertagError:
            raise
        except Exception as error:  # safetensors and ONNX Runtime have no common error class
            raise EvertagError(f"The model in {folder} is incomplete or damaged: {error}") from error
        threads = threads or min(cores(), _DEFAULT_CORES)
        return cls(featurizer, Tagset(tuple(card["labels"])), moves, network, card, threads, card.get("temperature", 1))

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
        found = self.find(chunks_of(texts, self.lang, str), Passage)
        return [record for chunk, mentions in found for record in map(Record, chunk, mentions.spans(len(chunk)))]

    def stream(self, records: Iterable[Record]) -> Iterator[Record]:
        """Each record with predicted spans in place of its own, in order and in constant memory."""
        chunks = chunks_of(records, self.lang, attrgetter("text"))
        for chunk, found in self.find(chunks, lambda own: Passage([r.text for r in own], [r.words for r in own])):
            pairs = zip(chunk, found.spans(len(chunk)), strict=True)
            yield from [Record(record.text, spans, record.extra, record.words) for record, spans in pairs]

    def find(self, chunks: Iterable[Item], passage_of: Callable[[Item], Passage]) -> Iterator[tuple[Item, Mentions]]:
        """Each chunk with its mentions, in order. A helper process starts for each further chunk, up to `threads`."""
        begun: deque[Item] = deque()

        def passages() -> Iterator[Passage]:
            for chunk in chunks:
                begun.append(chunk)
                yield passage_of(chunk)

        found: Iterator[Mentions] = map(self._mentions, passages())
        if self.threads > 1 and isinstance(self.emissions, _StoredNetwork):
            load = partial(_reopened, self.emissions.folder, self.card, self.featurizer.knowledge, self.temperature)
            found = shared_map(self._mentions, passages(), load, self.threads - 1)
        return ((begun.popleft(), mentions) for mentions in found)

    def _mentions(self, passage: Passage) -> Mentions:
        parts = [self._read_windows(passage.cut(windows), windows) for windows in passage.windows(self.lang)]
        starts, ends, labels, scores = (np.concatenate(column) for column in zip(*parts, strict=True))
        starts, ends, kept = Matches(starts, ends, np.arange(len(starts))).longest()  # two windows may disagree
        owners, names = passage.owners(starts), self.labels
        return Mentions(
            owners.tolist(),
            (starts - passage.offsets[owners]).tolist(),
            (ends - passage.offsets[owners]).tolist(),
            [names[label] for label in labels[kept].tolist()],
            [passage.text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)],
            scores[kept].tolist(),
        )

    def _read_windows(self, records: Sequence[Record], windows: Array) -> tuple[Array, ...]:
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


def _reopened(
    folder: Path, card: Mapping[str, Any], knowledge: Knowledge | None, temperature: float
) -> Callable[[Passage], Mentions]:
    """A helper process's copy of a tagger."""
    tagger = Tagger.load(folder, 1)
    if tagger.card != card:
        raise EvertagError(f"{folder} now holds another model.")
    return replace(tagger.with_knowledge(knowledge) if knowledge else tagger, temperature=temperature)._mentions
