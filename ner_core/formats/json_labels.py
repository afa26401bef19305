"""Labels held in JSON: evertag's own spans, doccano, Label Studio and CLUENER."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from ner_core.corpus.records import Record, Span
from ner_core.errors import EvertagError
from ner_core.formats import doccano, label_studio
from ner_core.formats.columns import SPAN_LISTS, column_named, key_of, keys_of
from ner_core.formats.json_rows import Row, parse_json
from ner_core.formats.offsets import CODE_POINTS, UNKNOWN, UTF_16, placed_spans
from ner_core.formats.texts import record_of

_SPAN_KEYS = [
    keys_of(names)
    for names in ("start, start_offset", "end, end_offset", "label, labels, type", "text, mention", "score")
]


def read_json_labels(rows: Iterable[tuple[str, Row]]) -> Iterator[Record]:
    """A record for each row that was labelled, or marked as skipped."""
    for where, row in label_studio.newest_annotations(rows):
        name = _span_list_name(row)
        if name is None:
            raise EvertagError(f'{where} has no labels. Give a text that holds no entity "spans": [].')
        listed, is_own_format = row[name], key_of(name) == "spans"
        record = record_of({key: value for key, value in row.items() if key != name}, where)
        extra = dict(record.extra)
        is_doccano_export = not is_own_format and doccano.is_export(row)
        if not (is_own_format or is_doccano_export):
            doccano.refuse_unchecked_task(extra, where)
        if not extra.pop(doccano.NO_ENTITIES, False) and listed == [] and is_doccano_export:
            continue
        unit = CODE_POINTS if is_own_format else UTF_16 if is_doccano_export else UNKNOWN
        if is_stated := extra.get("offsets") in (CODE_POINTS, UTF_16):
            unit = extra.pop("offsets")
        given = [span for span in _given_spans(listed, where) if span.label != doccano.NOTHING]
        yield Record(record.text, placed_spans(record.text, given, unit, is_stated, where), extra)


def _span_list_name(row: Row) -> str | None:
    """`label` may be a category of the whole text, beside the spans under another name."""
    lists = [name for name, value in row.items() if isinstance(value, list | dict)]
    return column_named(SPAN_LISTS, lists) or column_named(SPAN_LISTS, row)


def _given_spans(listed: Any, where: str) -> list[Span]:
    if isinstance(listed, str) and listed.lstrip().startswith(("[", "{")):  # a table's cell
        listed = parse_json(listed, where)
    try:
        if isinstance(listed, dict):  # CLUENER, whose end is the last character
            return [
                _span([start, end + 1, label, mention])
                for label, mentions in listed.items()
                for mention, places in mentions.items()
                for start, end in places
            ]
        return [_span(item) for item in listed or ()]
    except (TypeError, ValueError, AttributeError) as error:
        raise EvertagError(
            f"{where}: each span needs a whole-number start and end and one label, as in "
            f'{{"start": 0, "end": 2, "label": "PER"}}. Found {str(listed)[:200]}'
        ) from error


def _span(item: Any) -> Span:
    if isinstance(item, dict):
        item = [item.get(column_named(keys, item)) for keys in _SPAN_KEYS]
    start, end, label, quote, score = (item + [None] * 2)[:5]
    if isinstance(label, list):
        [label] = label
    if not isinstance(label, str):
        raise TypeError(label)
    quote, score = quote if isinstance(quote, str) else "", score if isinstance(score, float | int) else None
    return Span(_offset(start), _offset(end), label, quote, score)


def _offset(value: Any) -> int:
    return int(str(value).removesuffix(".0"))


def write_jsonl(records: Iterable[Record]) -> Iterator[str]:
    return (orjson.dumps(record.to_json()).decode() for record in records)
