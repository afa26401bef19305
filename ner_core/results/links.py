"""A few documents' mentions after the user's list of names, each in its sentence and linked within its document."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from re import Pattern

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.domain_tables import sentence_rows
from ner_core.results.arrays import beside, columns_of, table_of
from ner_core.results.labelled import LABELLED
from ner_core.results.linking.linker import Mention
from ner_core.results.linking.linkers import LINK, Linkers
from ner_core.results.linking.people import People
from ner_core.results.names import Names
from ner_core.store.shards import ID

_WINDOW, _OVERLAP = 800, 100  # a text with no full stops is quoted in pieces, not whole for each of its mentions
_CONTEXT = pa.schema(
    {
        "sentence": pa.string(),
        "sentence_start": pa.int32(),
        "sentence_key": pa.uint64(),
        "credit": pa.bool_(),
    }
)
# Added to the columns of the model's mentions. One that the list drops has only `ruled`.
ADDED = [*LINK, *_CONTEXT]


def _with_listed(tagged: pa.Table, sentences: pa.Table, names: Names, domain: str) -> pa.Table:
    """A listed name replaces the model's mentions that it touches, unless it lies within a longer one."""
    if not (found := names.find(sentences["text"].to_pylist())):
        return tagged
    holders, by_sentence = sentence_rows(tagged, sentences).tolist(), defaultdict(list)
    for row, (holder, start, end) in enumerate(zip(holders, *columns_of(tagged, "start", "end"), strict=True)):
        by_sentence[holder].append((row, start, end))
    owners = sentences.select([ID, "url", "published", "part", "start"]).take([place for place, _ in found])
    kept, added = [True] * len(tagged), []
    for owner, (place, span) in zip(owners.to_pylist(), found, strict=True):
        first, last = owner["start"] + span.start, owner["start"] + span.end
        touched = [one for one in by_sentence[place] if one[1] < last and first < one[2]]
        if not any(start <= first and last <= end and end - start > last - first for _, start, end in touched):
            for row, _, _ in touched:
                kept[row] = False
            added.append(owner | {"start": first, "end": last, "text": span.text, "label": span.label})
    listed = pa.Table.from_pylist([row | {"domain": domain, LABELLED.name: False} for row in added], tagged.schema)
    rows = pa.concat_tables([tagged.filter(pa.array(kept, pa.bool_())), listed])
    return rows.sort_by([(ID, "ascending"), ("part", "descending"), ("start", "ascending")])


def quoted(sentence: str, start: int, end: int) -> tuple[int, str]:
    """The sentence or, of a very long one, the piece around a mention; and where that starts in the sentence."""
    first = start // _WINDOW * _WINDOW if len(sentence) > _WINDOW + _OVERLAP else 0
    return first, sentence[first : max(first + _WINDOW + _OVERLAP, end)]


@lru_cache(maxsize=16)
def _credits(sentence: str, pattern: Pattern[str]) -> list[tuple[int, int]]:
    return [match.span() for match in pattern.finditer(sentence)]


def _in_context(mentions: pa.Table, sentences: pa.Table, linkers: Linkers) -> Iterator[tuple[Mention, tuple]]:
    """Each mention as a linker sees it, and its row of `_CONTEXT`."""
    ids, parts, shifts, texts, keys = columns_of(sentences, ID, "part", "start", "text", "key")
    spans = columns_of(mentions, "start", "end", "text", "label", LABELLED.name)
    for row, start, end, text, label, labelled in zip(sentence_rows(mentions, sentences).tolist(), *spans, strict=True):
        first, sentence = quoted(texts[row], start - shifts[row], end - shifts[row])
        at = start - shifts[row] - first
        closes_text = (
            ids[row + 1 : row + 2] != [ids[row]] and row > 0 and (ids[row - 1], parts[row - 1]) == (ids[row], "text")
        )
        is_byline = closes_text and sentence == text and isinstance(linkers[label], People)
        credit = is_byline or any(low <= at < high for low, high in _credits(sentence, linkers.language.wording.credit))
        key = keys[row] if parts[row] == "text" else None  # many objects have one title, and each is its own
        mention = Mention(text, sentence[:at], sentence[at + len(text) :], credit, labelled)
        yield mention, (sentence, shifts[row] + first, key, credit)


def linked_mentions(tagged: pa.Table, sentences: pa.Table, linkers: Linkers, domain: str) -> pa.Table:
    """`tagged` with the columns `ADDED`."""
    names = linkers.names
    allowed = pa.array(names.allowed(*columns_of(tagged, "text", "label")), pa.bool_())
    mentions = _with_listed(tagged.filter(allowed), sentences, names, domain)
    placed = list(_in_context(mentions, sentences, linkers))
    links = linkers.link(
        [mention for mention, _ in placed], mentions["label"].to_pylist(), mentions[ID].to_pylist(), domain
    )
    dropped = tagged.filter(pc.invert(allowed))
    tables = [
        beside(mentions, links, table_of([context for _, context in placed], _CONTEXT)),
        dropped.append_column("ruled", dropped["text"]),
    ]
    return pa.concat_tables(tables, promote_options="default")
