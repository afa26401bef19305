"""Tagging text of any length with a trained model. Nothing here imports torch."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, compress, islice
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file

from ner_core.corpus.hashing import Array
from ner_core.corpus.records import Lang, Record
from ner_core.errors import EvertagError
from ner_core.store.digests import check_digests
from ner_core.store.files import read_json
from ner_core.tagging.debris import Debris, in_markup
from ner_core.tagging.decoding import Reading, decode
from ner_core.tagging.features import Featurizer
from ner_core.tagging.frames import as_text, each_of, frame_of
from ner_core.tagging.helpers import cores, shared_map
from ner_core.tagging.knowledge import Knowledge
from ner_core.tagging.mentions import Found, Mentions
from ner_core.tagging.sentences import Encoded, Sentences
from ner_core.tagging.sieve import SIEVE, Excerpt, Sieve
from ner_core.tagging.stored_network import StoredNetwork, StoredTransformer
from ner_core.tagging.tags import Tagset
from ner_core.tagging.windows import Part, Passage, chunks_of

if TYPE_CHECKING:
    import pandas as pd

TRANSFORMER = "transformer"  # the subfolder that only careful reading opens
DEBRIS = "debris.json"
_TRANSFORMER_UNITS = 32_768  # at a time, among which it finds many sentences of each length
_DEFAULT_CORES = 8  # each takes a copy of the model, and one process can read and write for about this many


class Rereading(NamedTuple):
    """Careful reading: a slower tagger reads again each sentence that is in doubt, and the two decide together."""

    tagger: Tagger
    doubt: float  # how likely the quick labelling of a sentence must be to hold a mistake
    weight: float  # the slower tagger's part in the mean of the two's scores
    temperature: float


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
    # With none of these, as in a model from before they existed, every mention of the best labelling is given.
    debris: Debris | None = None
    cut_offs: Mapping[str, float] | None = None  # by type, the lowest score of a mention
    rereading: Rereading | None = None
    sieve: Sieve | None = None  # with one, the network reads only the stretches that may hold a mention

    @classmethod
    def load(cls, folder: str | Path, threads: int | None = None, careful: bool = False) -> Tagger:
        """Open a model folder. A large input is spread over `threads` cores; by default, all of them up to eight.

        With `careful`, the model's transformer, if it has one, reads again the sentences that are in doubt.
        """
        found = Path(folder).resolve()  # once: a link such as `champion` may move meanwhile
        if not (found / "model.json").is_file():
            raise EvertagError(f"{folder} is not a model: it has no model.json. Give a folder that evertag trained.")
        check_digests(found, unread=() if careful else [TRANSFORMER])
        return cls._opened(found, threads or min(cores(), _DEFAULT_CORES), careful)

    @classmethod
    def _opened(cls, folder: Path, threads: int, careful: bool = False) -> Tagger:
        card = read_json(folder / "model.json")
        try:
            featurizer, moves = Featurizer.load(folder), load_file(folder / "crf.safetensors")["transitions"]
            pieces, stored = featurizer.pieces, StoredNetwork(folder)
        except EvertagError:
            raise
        except Exception as error:  # safetensors and ONNX Runtime have no common error class
            raise EvertagError(f"The model in {folder} is incomplete or damaged: {error}") from error
        tagger = cls(featurizer, Tagset(tuple(card["labels"])), moves, stored, card, threads)
        if pieces:
            tagger = replace(
                tagger, emissions=StoredTransformer(stored, pieces, threads), network_units=_TRANSFORMER_UNITS
            )
        debris = Debris(**read_json(folder / DEBRIS)) if (folder / DEBRIS).exists() else None
        tagger = replace(tagger, temperature=card.get("temperature", 1), debris=debris, cut_offs=card.get("cut_offs"))
        if careful and (settings := card.get("careful")):
            slower = cls._opened(folder / TRANSFORMER, threads)
            rereading = Rereading(slower, settings["doubt"], settings["weight"], settings["temperature"])
            return replace(tagger, rereading=rereading, cut_offs=settings["cut_offs"])
        return replace(tagger, sieve=Sieve(**load_file(folder / SIEVE))) if (folder / SIEVE).exists() else tagger

    @property
    def lang(self) -> Lang:
        return self.featurizer.lang

    @property
    def labels(self) -> tuple[str, ...]:
        return self.tagset.labels

    @property
    def version(self) -> str:
        return self.card["version"]

    def with_knowledge(self, knowledge: Knowledge) -> Tagger:
        """The same frozen network with another knowledge base."""
        return replace(self, featurizer=replace(self.featurizer, knowledge=knowledge))

    def tag(self, texts: Iterable[str | None]) -> list[Record]:
        """A record for each text. A span's score is the CRF's probability of exactly that span and label."""
        found = self.find(chunks_of(map(as_text, each_of(texts)), self.lang, str), Passage)
        records = (map(Record, chunk, mentions.spans(len(chunk)), strict=True) for chunk, mentions in found)
        return list(chain.from_iterable(records))

    def table(self, texts: Iterable[str | None]) -> pd.DataFrame:
        """A row for each mention, under its text's place or, for a pandas column, its index."""
        return frame_of(self.tag(texts), texts)

    def stream(self, records: Iterable[Record | str | None]) -> Iterator[Record]:
        """Each record with predicted spans in place of its own, in order and in constant memory."""
        given = (one if isinstance(one, Record) else Record(as_text(one)) for one in each_of(records))
        chunks = chunks_of(given, self.lang, attrgetter("text"))
        for chunk, found in self.find(chunks, lambda own: Passage([r.text for r in own], [r.words for r in own])):
            pairs = zip(chunk, found.spans(len(chunk)), strict=True)
            yield from [Record(record.text, spans, record.extra, record.words) for record, spans in pairs]

    def find[Item](
        self, chunks: Iterable[Item], passage_of: Callable[[Item], Passage]
    ) -> Iterator[tuple[Item, Mentions]]:
        """Each chunk with its mentions, in order. A large input starts helper processes, to use `threads` cores."""
        begun: deque[tuple[Item, Passage, int]] = deque()

        def parts() -> Iterator[Part]:
            for chunk in chunks:
                own = (passage := passage_of(chunk)).parts(self.lang)
                begun.append((chunk, passage, len(own)))
                yield from own

        found = self._shared(parts())
        for first in found:
            chunk, passage, count = begun.popleft()
            yield chunk, self._settled(passage, Found.joined([first, *islice(found, count - 1)]))

    def _shared(self, parts: Iterable[Part]) -> Iterator[Found]:
        # A transformer is too large to copy, and has threads of its own.
        if not (isinstance(self.emissions, StoredNetwork) and self.emissions.folder) or self.rereading:
            return map(self._found, parts)
        changed = {"temperature": self.temperature, "debris": self.debris, "sieve": self.sieve}
        load = partial(_reopened, self.emissions.folder, self.card, self.featurizer.knowledge, changed)
        return shared_map(self._found, parts, load, self.threads - 1)

    def _settled(self, passage: Passage, found: Found) -> Mentions:
        if self.debris and self.debris.markup:
            found = found.where(~in_markup(passage.text, found.starts, found.ends))
        if self.cut_offs:
            found = found.with_one_type_a_name(passage.text, passage.documents[passage.owners(found.starts)])
            lowest = np.array([self.cut_offs[label] for label in self.labels])
            found = found.where(found.scores >= lowest[found.labels])
        owners, labels = passage.owners(found.starts), np.array(self.labels, object)[found.labels].tolist()
        starts, ends = found.starts - passage.offsets[owners], found.ends - passage.offsets[owners]
        return Mentions(owners, starts, ends, labels, found.texts(passage.text), found.scores)

    def _found(self, part: Part) -> Found:
        sentences = self.featurizer.sentences(part.records())
        units, reading = sentences.units, self.read(sentences)
        matches = self.tagset.decode(reading.tags)
        firsts, afters, labels = matches.where(~self.debris.foreign(units, matches)) if self.debris else matches
        shift, _, lowest, limit = part.windows[units.owners_of(firsts)].T + part.offset
        starts, ends = units.starts[firsts] + shift, units.ends[afters - 1] + shift
        found = Found(starts, ends, labels, reading.probability(firsts, afters).round(4))
        return found.where((lowest <= starts) & (starts < limit))

    def scores(self, encoded: Encoded) -> Array:
        """[units, tags]: the network's score of each tag."""
        emissions = np.empty((encoded.bounds[-1] + 1, len(self.tagset)), np.float32)
        for batch in encoded.longest_first(self.network_units):
            inputs, cells = encoded.padded(batch)
            real = np.arange(len(cells))[:, None] < inputs["lengths"]
            emissions[np.where(real, cells, -1)] = self.emissions(inputs)  # padding lands in the spare last row
        return emissions[:-1]

    def read(self, sentences: Sentences, with_marginals: bool = False) -> Reading:
        keys, bounds = self.featurizer.keys(sentences), sentences.units.bounds
        excerpt = self.sieve.excerpt(keys["ids"], bounds) if self.sieve else Excerpt.whole(bounds)
        scores = self.scores(self.featurizer.encode_within(sentences, keys, excerpt))
        reading = decode(scores, bounds, self.transitions, self.temperature, with_marginals, excerpt)
        if not self.rereading:
            return reading
        slower, doubt, weight, temperature = self.rereading
        doubted = reading.sentence_probabilities(bounds) < 1 - doubt
        again = slower.featurizer.sentences(list(compress(sentences.records, doubted)))
        units = doubted[sentences.units.owners]
        # A mean of scores, not of probabilities: a reader that is certain can still be outvoted by one more certain.
        both = (1 - weight) * scores[units] + weight * slower.scores(slower.featurizer.encode(again))
        moves = (1 - weight) * self.transitions + weight * slower.transitions
        return reading.with_part(units, decode(both, again.units.bounds, moves, temperature, with_marginals))


def has_transformer(model: Path) -> bool:
    """Whether careful reading differs from quick reading."""
    return "careful" in read_json(model / "model.json")


def _reopened(
    folder: Path, card: Mapping[str, Any], knowledge: Knowledge | None, changed: Mapping[str, Any]
) -> Callable[[Part], Found]:
    """A helper process's copy of a tagger."""
    tagger = Tagger._opened(folder, 1)
    if tagger.card != card:
        raise EvertagError(f"{folder} now holds another model.")
    return replace(tagger.with_knowledge(knowledge) if knowledge else tagger, **changed)._found
