"""Label Studio's tasks: its JSON, JSON-MIN and CSV exports, and JSON to import."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson

from ner_core.corpus.records import Record
from ner_core.errors import EvertagError
from ner_core.formats.columns import TEXT, column_named
from ner_core.formats.json_rows import Row, parse_json

# The names in the labelling config that written tasks refer to: <Labels name="label" toName="text">.
LABELS_NAME, TEXT_NAME = "label", "text"
SKIPPED = "evertag_skipped"
_BOOKKEEPING = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}


def newest_annotations(rows: Iterable[tuple[str, Row]]) -> Iterator[tuple[str, Row]]:
    """Turn each task into a row with `spans` and `updated`, or into nothing if nobody saw it. Other rows pass.

    A task that was only skipped is marked `SKIPPED`.
    """
    flat: dict[object, tuple[str, Row]] = {}  # JSON-MIN and CSV have a row for each annotation
    for where, row in rows:
        try:
            if "annotation_id" in row and "spans" not in row:
                if _is_skipped(row):
                    yield where, _labelled(_from_flat(row, where), [], {}) | {SKIPPED: True}
                elif row["annotation_id"]:
                    found, task = _from_flat(row, where), row.get("id", where)
                    if task not in flat or found.get("updated", "") >= flat[task][1].get("updated", ""):
                        flat[task] = where, found
            elif "text" not in row and isinstance(row.get("data"), dict):
                annotations = row.get("annotations") or row.get("completions") or ()
                if kept := [annotation for annotation in annotations if not _is_skipped(annotation)]:
                    yield where, _from_task(row["data"], max(reversed(kept), key=_time_of))
                elif annotations or row.get("cancelled_annotations"):
                    yield where, _labelled(row["data"], [], {}) | {SKIPPED: True}
            else:
                yield where, row
        except (TypeError, ValueError, AttributeError, KeyError, OverflowError) as error:
            raise EvertagError(f"{where} is not laid out as Label Studio exports a task ({error!r}).") from error
    yield from flat.values()


def _is_skipped(annotation: Row) -> bool:
    return any(str(annotation.get(key)).lower() == "true" for key in ("was_cancelled", "skipped"))


def _time_of(annotation: Row) -> str:
    """ISO text in UTC that sorts by time, or "" where there is none."""
    stamp = annotation.get("updated_at") or annotation.get("created_at")
    if not stamp:
        return ""
    moment = datetime.fromisoformat(stamp) if isinstance(stamp, str) else datetime.fromtimestamp(stamp, UTC)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")


def _labelled(data: Row, regions: list[Any], annotation: Row) -> Row:
    texts = [name for name, value in data.items() if isinstance(value, str)]
    if not column_named(TEXT, data) and len(texts) == 1:  # the labelling config may call the text anything
        data = {"text" if name in texts else name: value for name, value in data.items()}
    updated = _time_of(annotation)
    return {**data, "spans": regions, **({"updated": updated} if updated else {})}


def _from_task(data: Row, annotation: Row) -> Row:
    values = [result.get("value", {}) for result in annotation["result"]]  # relations and choices are no spans
    return _labelled(data, [{**value, "score": None} for value in values if "labels" in value], annotation)


def _from_flat(row: Row, where: str) -> Row:
    data, regions = {}, []
    for name, value in row.items():
        if isinstance(value, str) and value.startswith("[{") and '"labels"' in value:
            value = parse_json(value, where)
        if isinstance(value, list) and value and isinstance(value[0], dict) and "labels" in value[0]:
            regions += [{**region, "score": None} for region in value]
        elif name not in _BOOKKEEPING and (name, value) != (LABELS_NAME, ""):
            data[name] = value
    return _labelled(data, regions, row)


def reviewed(records: Sequence[Record]) -> list[bool]:
    """Which records are labels and not predictions. One without spans is a label only among other labels."""
    scored = {span.score is not None for record in records for span in record.spans}
    return [all(s.score is None for s in record.spans) if record.spans else scored == {False} for record in records]


def labelling_config(labels: Sequence[str]) -> str:
    """The project settings that written tasks suit."""
    from xml.sax.saxutils import quoteattr

    choices = [f"    <Label value={quoteattr(label)}/>" for label in labels]
    return "\n".join(
        [
            "<View>",
            f'  <Labels name="{LABELS_NAME}" toName="{TEXT_NAME}">',
            *choices,
            "  </Labels>",
            f'  <Text name="{TEXT_NAME}" value="${TEXT_NAME}"/>',
            "</View>\n",
        ]
    )


def write_label_studio(records: Sequence[Record], model_version: str | None = None) -> Iterator[str]:
    """One JSON array, a task on each line. Scored spans become predictions for someone to correct."""
    yield "["
    for number, (record, is_reviewed) in enumerate(zip(records, reviewed(records), strict=True), 1):
        results = [
            {
                "id": f"span{index}",
                "from_name": LABELS_NAME,
                "to_name": TEXT_NAME,
                "type": "labels",
                "value": {"start": start, "end": end, "text": text, "labels": [label]},
                **({} if score is None else {"score": score}),
            }
            for index, (start, end, label, text, score) in enumerate(record.spans)
        ]
        labelling: Row = {"result": results}
        if model_version and not is_reviewed:
            labelling["model_version"] = model_version
        if scores := [span.score for span in record.spans if span.score is not None]:
            labelling["score"] = min(scores)
        task = {
            "data": {**record.extra, TEXT_NAME: record.text},
            "annotations" if is_reviewed else "predictions": [labelling],
        }
        yield orjson.dumps(task).decode() + ("," if number < len(records) else "")
    yield "]"
