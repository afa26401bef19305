"""Labels outrank models: wherever a labelled sentence occurs, in any spelling, the results show its labels."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from ner_core.corpus.domain_tables import sentence_rows
from ner_core.corpus.layers import layered, leaves_open, respelled
from ner_core.corpus.records import Lang, Record
from ner_core.corpus.units import text_keys
from ner_core.store.files import fingerprint
from ner_core.store.shards import ID

LABELLED = pa.field("labelled", pa.bool_())  # such a mention has no score and no model


class Labelled:
    def __init__(self, records: Sequence[Record], lang: Lang) -> None:
        """Of a sentence's copies, the last holds."""
        copies = defaultdict(list)
        for key, record in zip(text_keys([record.text for record in records], lang).tolist(), records, strict=True):
            copies[key].append(record)
        by_key = {key: layered(own, lang) for key, own in sorted(copies.items())}
        self.version = fingerprint([(one.text, one.spans, one.uncovered) for one in by_key.values()])
        self._keys = pa.array(by_key, pa.uint64())
        self._as_spelled = cache(lambda key, text: respelled(by_key[key], text, lang))

    def over(self, mentions: pa.Table, sentences: pa.Table, domain: str) -> pa.Table:
        """A model's mentions in these sentences, with labels in their place, and the column `LABELLED`."""
        mentions = mentions.append_column(LABELLED, pa.repeat(False, len(mentions)))
        places = pc.indices_nonzero(pc.is_in(sentences["key"], self._keys).combine_chunks())
        if not len(places):
            return mentions
        known = dict(zip(places.to_pylist(), sentences.take(places).to_pylist(), strict=True))
        labels = {place: self._as_spelled(row["key"], row["text"]) for place, row in known.items()}

        def stays(place: int, start: int, end: int, label: str) -> bool:
            if place not in known:
                return True
            return leaves_open(labels[place], start - known[place]["start"], end - known[place]["start"], label)

        columns = (mentions[name].to_pylist() for name in ("start", "end", "label"))
        kept = pa.array(map(stays, sentence_rows(mentions, sentences).tolist(), *columns, strict=True), pa.bool_())
        added = [
            row
            | {"start": row["start"] + span.start, "end": row["start"] + span.end, "text": span.text}
            | {"label": span.label, "domain": domain, LABELLED.name: True}
            for place, row in known.items()
            for span in labels[place].spans
        ]
        rows = pa.concat_tables([mentions.filter(kept), pa.Table.from_pylist(added, mentions.schema)])
        return rows.sort_by([(ID, "ascending"), ("part", "descending"), ("start", "ascending")])
