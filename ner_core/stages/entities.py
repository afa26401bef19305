"""`entities`: a row for each mention that the champion finds in a domain."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import date
from itertools import accumulate, groupby, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from ner_core.corpus.domain_tables import ENTITIES
from ner_core.corpus.hashing import Array
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Words
from ner_core.corpus.segmentation import Segmenter
from ner_core.stages.gate import ChampionResult
from ner_core.stages.health import steady_mention_rate
from ner_core.stages.result import Check, TableResult
from ner_core.stages.scoring import as_for_tables, reads_carefully
from ner_core.stages.stage import CheckKind, Work, stage
from ner_core.stages.track import Track
from ner_core.stages.words import CachingSegmenter, open_segmenter
from ner_core.store.files import fingerprint
from ner_core.store.shards import ID, ShardedTable
from ner_core.tagging.mentions import Mentions
from ner_core.tagging.tagger import Tagger
from ner_core.tagging.windows import WINDOW, Passage

_BATCHES_KEPT = 30


class EntitiesResult(TableResult):
    mentions: int
    types: dict[str, int]
    documents_tagged: int
    documents_to_retag: int
    documents_to_reread: int = 0
    model_version: str
    batches: list[tuple[int, int]] = Field(repr=False)  # the characters and mentions of each recent run


def _document_numbers(sentences: pa.Table) -> Array:
    """For each sentence, the number of the title or text that it is in."""
    ids, parts = sentences[ID], sentences["part"]
    opens = pc.or_(pc.not_equal(ids[1:], ids[:-1]), pc.not_equal(parts[1:], parts[:-1]))
    return np.append(0, opens.to_numpy().cumsum())[: len(sentences)]


def _chunks(sentences: pa.Table, lang: Lang) -> list[pa.Table]:
    """Of whole documents. At least one, so that a file with no sentences is answered for too."""
    firsts = np.diff(_document_numbers(sentences), prepend=-1).nonzero()[0]
    sizes = pc.utf8_length(sentences["text"]).to_numpy()
    chunk_of = (sizes.cumsum() - sizes)[firsts] // LANGUAGES[lang].chunk_characters
    cuts = [0, *firsts[1:][np.diff(chunk_of) > 0].tolist(), len(sentences)]
    return [sentences.slice(start, end - start) for start, end in pairwise(cuts)]


def _known_words(texts: list[str], tagger: Tagger, segmenter: CachingSegmenter | None) -> Sequence[Words | None]:
    """The words that the tagger would find itself, with its own dictionary, from those that the track has kept."""
    if not (segmenter and segmenter.cache):
        return ()
    own = Segmenter(tagger.lang, tagger.featurizer.segmenter, tagger.featurizer.dictionary)
    found = own.with_entries_whole(texts, segmenter.segment(texts))
    return [words if len(text) <= WINDOW else None for text, words in zip(texts, found, strict=True)]


def _rows(sentences: pa.Table, found: Mentions, domain: str, version: str) -> pa.Table:
    owners = sentences.select([ID, "url", "published", "part", "start"]).take(found.owners)
    starts, ends = owners["start"].to_numpy() + np.array([found.starts, found.ends], np.int32)
    columns = {name: owners[name] for name in owners.column_names}
    columns |= {"start": starts, "end": ends, "text": found.texts, "label": found.labels, "score": found.scores}
    columns |= {"domain": pa.repeat(domain, len(owners)), "model_version": pa.repeat(version, len(owners))}
    return pa.table(columns, schema=ENTITIES)


def _mentions(files: Iterable[pa.Table], tagger: Tagger, track: Track, domain: str) -> Iterator[pa.Table]:
    """A table for each file of sentences. All files are one stream, so that no core waits for the end of one."""
    features = tagger.featurizer
    with open_segmenter(track, features.segmenter) if features.reads_words else nullcontext() as segmenter:

        def passage_of(numbered: tuple[int, pa.Table]) -> Passage:
            texts = numbered[1]["text"].to_pylist()
            return Passage(texts, _known_words(texts, tagger, segmenter), _document_numbers(numbered[1]))

        chunks = ((number, chunk) for number, file in enumerate(files) for chunk in _chunks(file, tagger.lang))
        for _, of_file in groupby(tagger.find(chunks, passage_of), lambda pair: pair[0][0]):
            yield pa.concat_tables(_rows(chunk, mentions, domain, tagger.version) for (_, chunk), mentions in of_file)


def _newest_first(documents: ShardedTable, ids: Iterable[str]) -> list[str]:
    published = dict(zip(*documents.read([ID, "published"]).to_pydict().values(), strict=True))
    return sorted(ids, key=lambda id: (published.get(id) or date.min, id), reverse=True)


def _past_the_budget(documents: ShardedTable, ids: Iterable[str], budget: int) -> list[str]:
    """The documents that are left when the newest have taken `budget` characters."""
    sizes: dict[str, int] = {}
    for part in documents.parts([ID, "text"]):
        sizes |= zip(part[ID].to_pylist(), pc.utf8_length(part["text"]).to_pylist(), strict=True)
    ordered = _newest_first(documents, ids)
    before = accumulate((sizes.get(id, 0) for id in ordered), initial=0)
    return [id for id, taken in zip(ordered, before, strict=False) if taken >= budget]


@stage(
    "tag",
    code=2,
    needs=["sentences", "champion"],
    partitions="domain",
    settings=lambda track: track.config.careful_characters > 0,
    checks={
        "steady_mention_rate": CheckKind("New text has about as many mentions as earlier text.", "alert"),
        "tagged_by_champion": CheckKind("No document is waiting to be retagged after a promotion.", "notice"),
        "read_carefully": CheckKind("No document is waiting for the transformer's second reading.", "notice"),
    },
    options=["retag_limit"],
    in_place=True,
    early="gather",
)
def entities(work: Work) -> EntitiesResult:
    """A row for each mention, with its document, address, offsets, label, score and model."""
    track, champion, limit = work.track, work.need(ChampionResult).version, work.options.retag_limit
    documents, sentences, table = track.tables(work.domain)
    model, budget = track.registry.folder(champion), track.config.careful_characters
    careful = reads_carefully(track, champion)
    changes = table.behind(sentences, fingerprint(work.way, champion, careful))
    too_many = limit is not None and len(changes.retooled) > limit
    put_off = _newest_first(documents, changes.retooled)[limit:] if too_many else []
    changes = changes.without(put_off)
    waiting = _past_the_budget(documents, changes.changed, budget) if careful and changes.changed else []
    # Until its turn comes, a document has the student's tags, under a stamp that keeps it outdated.
    lacking = table.behind(sentences, fingerprint(work.way, champion, False)).changed if waiting else {}
    hurried = {id: lacking[id] for id in waiting if id in lacking}
    changes = changes.without(waiting)
    changes = replace(changes, changed={**changes.changed, **hurried})
    characters = found = 0

    def read(ids: list[str]) -> pa.Table:
        nonlocal characters
        rows = sentences.rows_of(ids)
        characters += pc.sum(pc.utf8_length(rows["text"])).as_py() or 0
        return rows

    def tag(groups: list[list[str]]) -> Iterator[pa.Table]:
        nonlocal found
        ways = [([[id for id in ids if id not in hurried] for ids in groups], as_for_tables(track, champion))]
        if hurried:
            ways.append(([[id for id in ids if id in hurried] for ids in groups], Tagger.load(model)))
        readers = [_mentions(map(read, own), tagger, track, work.domain) for own, tagger in ways]
        for rows in map(pa.concat_tables, zip(*readers, strict=True)):
            found += len(rows)
            yield rows

    table.update(changes, tag, work.progress)
    earlier = work.earlier(EntitiesResult)
    batches = [*(earlier.batches if earlier else ()), *([(characters, found)] if changes.changed else ())]
    types = {one["values"]: one["counts"] for one in table.read(["label"])["label"].value_counts().to_pylist()}
    behind = f"{len(put_off):,} documents still carry an earlier model's tags."
    return EntitiesResult(
        version=table.version(),
        summary=f"{sum(types.values()):,} mentions; {len(changes.changed):,} documents tagged",
        path=table.folder,
        checks={
            "steady_mention_rate": steady_mention_rate(batches),
            "tagged_by_champion": Check(not put_off, behind),
            "read_carefully": Check(not waiting, f"{len(waiting):,} documents have only the student's tags so far."),
        },
        preview=table.first_rows([ID, "text", "label", "score"], 10),
        unfinished=bool(put_off or waiting),
        mentions=sum(types.values()),
        types=dict(sorted(types.items())),
        documents_tagged=len(changes.changed),
        documents_to_retag=len(put_off),
        documents_to_reread=len(waiting),
        model_version=champion,
        batches=batches[-_BATCHES_KEPT:],
    )
