"""doccano's exports, and JSON Lines to import into it."""

from collections.abc import Iterator, Sequence
from unicodedata import is_normalized

import orjson

from ner_core.corpus.records import Record
from ner_core.errors import EvertagError
from ner_core.formats import label_studio
from ner_core.formats.columns import SPAN_LISTS, key_of
from ner_core.formats.json_rows import Row
from ner_core.formats.offsets import UTF_16, utf16_offsets

# doccano exports a text that nobody has looked at just like one that holds no entity. It keeps other keys, though.
NO_ENTITIES = "no_entities"
NOTHING = "NO_ENTITY"  # a label that says the same, for a person to put anywhere in such a text
SPLIT = "evertag_split"  # in a task of the review queue: train or dev. Both tools hand it back.


def is_export(row: Row) -> bool:
    return "Comments" in row or type(row.get("id")) is int


def refuse_unchecked_task(extra: Row, where: str) -> None:
    if SPLIT in extra and "updated" not in extra:
        raise EvertagError(
            f"{where} is a task of the review queue that nobody has checked. "
            "Import the queue into doccano, and put doccano's export here in its place."
        )


def write_doccano(records: Sequence[Record]) -> Iterator[str]:
    """doccano's offsets are JavaScript's, in UTF-16 units."""
    for record, is_reviewed in zip(records, label_studio.reviewed(records), strict=True):
        units = utf16_offsets(record.text)
        row = {key: value for key, value in record.extra.items() if key_of(key) not in SPAN_LISTS}
        row |= {
            "text": record.text,
            "label": [[units[span.start], units[span.end], span.label] for span in record.spans],
        }
        if units[-1] != len(record.text) or not is_normalized("NFC", record.text):
            row["offsets"] = UTF_16
        if is_reviewed and not record.spans:
            row[NO_ENTITIES] = True
        yield orjson.dumps(row).decode()
