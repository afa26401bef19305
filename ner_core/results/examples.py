"""The sentences and entities that the report shows. A page cannot hold a whole corpus, so this chooses."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.domain_tables import DomainTables
from ner_core.corpus.records import Lang, Record, Span
from ner_core.learn.evaluation import score
from ner_core.results.mentions import columns_of
from ner_core.results.names import spelling_keys
from ner_core.store.shards import ID
from ner_core.tagging.tagger import Tagger

SENTENCES = 4000  # of the newest, shared among the domains
_PER_TYPE, _EXAMPLES, _MISTAKES = 15, 3, 300
_MARGIN = 150  # characters kept around the mentions of a longer sentence


def commonest(counts: pa.Table) -> dict[str, list[tuple[str, int]]]:
    """Each type's commonest names, with their mentions over all domains."""
    totals = counts.group_by(["label", "name"]).aggregate([("mentions", "sum")])
    totals = totals.sort_by([("mentions_sum", "descending"), ("name", "ascending")])
    tops = {
        label: totals.filter(pc.field("label") == label)[:_PER_TYPE] for label in pc.unique(totals["label"]).to_pylist()
    }
    return {label: list(zip(*columns_of(tops[label], "name", "mentions_sum"), strict=True)) for label in sorted(tops)}


def _chosen_documents(mentions: pa.Table, wanted: list[str], room: int) -> pa.Table:
    """The newest mentions, and a few of each wanted name."""
    newest = mentions.sort_by([("published", "descending"), (ID, "descending")])
    named = newest.filter(pc.field("name").isin(pa.array(wanted, pa.string())))
    examples = named.append_column("row", pa.array(range(len(named)), pa.int64()))
    rows = examples.group_by(["name", "label"], use_threads=False).aggregate([("row", "list")])["row_list"]
    return pa.concat_tables([named.take(pc.list_flatten(pc.list_slice(rows, 0, _EXAMPLES))), newest[:room]])


def _sentences_of(tables: DomainTables, domain: str, wanted: list[str], room: int) -> list[dict[str, Any]]:
    table = tables.mentions
    index = table.read([ID, "published", "part", "start", "label", "name"])
    chosen = _chosen_documents(index, wanted, room)
    places = set(zip(*columns_of(chosen, ID, "part", "start"), strict=True))
    ids = {id for id, _, _ in places}
    by_part = defaultdict(list)
    for mention in table.rows_of(ids).select([ID, "part", "start", "end", "label", "name", "text"]).to_pylist():
        by_part[mention[ID], mention["part"]].append(mention)
    shown = []
    columns = [ID, "url", "published", "part", "start", "text"]
    parts = (part.filter(pc.field(ID).isin(list(ids))) for part in tables.sentences.parts(columns))
    for row in (row for part in (parts if ids else ()) for row in part.to_pylist()):
        text, shift = row["text"], row["start"]
        own = [
            m
            for m in by_part[row[ID], row["part"]]
            if m["start"] >= shift and text.startswith(m["text"], m["start"] - shift)
        ]
        if any((row[ID], row["part"], mention["start"]) in places for mention in own):
            spans = [Span(m["start"] - shift, m["end"] - shift, m["label"], m["name"]) for m in own]
            about = {"domain": domain, "id": row[ID], "url": row["url"], "day": str(row["published"] or "")}
            shown.append(about | {"pieces": pieces_of(text, spans)})
    return shown


def pieces_of(text: str, spans: list[Span]) -> list[Any]:
    """Plain text, and [text, label, name] for each span, so that the page needs no offsets."""
    pieces: list[Any] = []
    read = 0
    for span in [*spans, None]:
        between = text[read : span.start if span else None]
        pieces.append(between if len(between) <= 2 * _MARGIN else f"{between[:_MARGIN]} … {between[-_MARGIN:]}")
        if span:
            pieces.append([text[span.start : span.end], span.label, span.text])
            read = span.end
    return pieces


def entity_examples(domains: Mapping[str, DomainTables], counts: pa.Table, lang: Lang) -> dict[str, Any]:
    top = commonest(counts)
    wanted = [name for names in top.values() for name, _ in names]
    room = SENTENCES // len(domains)
    sentences = [one for domain, own in domains.items() for one in _sentences_of(own, domain, wanted, room)]
    sentences.sort(key=lambda sentence: (sentence["day"], sentence["id"]), reverse=True)
    # A mention in another spelling is still found by its name in the list of the commonest.
    usual = dict(zip(spelling_keys(wanted, lang), wanted, strict=True))
    marks = [piece for sentence in sentences for piece in sentence["pieces"] if isinstance(piece, list)]
    for mark, key in zip(marks, spelling_keys([mark[2] for mark in marks], lang), strict=True):
        mark[2] = usual.get(key, mark[2])
    by_domain = counts.group_by("domain").aggregate([("mentions", "sum")])
    mentions = dict(zip(*columns_of(by_domain, "domain", "mentions_sum"), strict=True))
    return {"commonest": top, "sentences": sentences, "mentions": mentions}


def dev_examples(tagger: Tagger, dev: list[Record]) -> dict[str, Any]:
    """The scores by type, and the first sentences that the model gets wrong."""
    found = list(tagger.stream(dev))
    wrong = [
        (gold, guess)
        for gold, guess in zip(dev, found, strict=True)
        if [span[:3] for span in gold.spans] != [span[:3] for span in guess.spans]
    ]
    shown = [[pieces_of(record.text, list(record.spans)) for record in pair] for pair in wrong[:_MISTAKES]]
    return {"scores": score(dev, found).to_json(), "sentences": len(dev), "wrong": len(wrong), "mistakes": shown}
