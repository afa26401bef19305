"""Label Studio's tasks: its JSON, JSON-MIN and CSV exports, and JSON to import."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson

from ner_core.corpus.records import Record
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.columns import TEXT, column_named
from ner_core.formats.json_rows import Row, parse_json

# The names in the labelling config that written tasks refer to: <Labels name="label" toName="text">.
LABELS_NAME, TEXT_NAME = "label", "text"
SKIPPED = "evertag_skipped"
_BOOKKEEPING = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "ground_truth"}
_STORED_ELSEWHERE = re.compile(r"/data/(upload|local-files)/.*|(https?|s3|gs|azure-blob)://\S+")


def is_task(row: Row) -> bool:
    return ("annotation_id" in row and "spans" not in row) or ("text" not in row and isinstance(row.get("data"), dict))


def labelled_tasks(rows: Iterable[tuple[str, Row]], account: Account) -> Iterator[tuple[str, Row]]:
    """Turn each task that somebody saw into a row with `spans` and `updated`. A skipped one is marked `SKIPPED`."""
    flat: dict[object, tuple[tuple[bool, str], str, Row]] = {}  # JSON-MIN and CSV have a row for each annotation
    for where, row in rows:
        try:
            is_flat = "annotation_id" in row
            annotations = [row] if is_flat else row.get("annotations") or row.get("completions") or []
            kept = [annotation for annotation in annotations if not _is_skipped(annotation)]
            if not kept and (annotations or row.get("cancelled_annotations")):
                account.note("tasks that were skipped", where)
                yield where, _labelled(_from_flat(row, where) if is_flat else row["data"], [], {}) | {SKIPPED: True}
            elif not kept or (is_flat and not row["annotation_id"]):
                account.note("tasks with no annotation, which are no labels", where)
            elif not is_flat:
                yield where, _from_task(row["data"], max(reversed(kept), key=_standing))
            elif (task := row.get("id", where)) not in flat or _standing(row) >= flat[task][0]:
                flat[task] = _standing(row), where, _from_flat(row, where)
        except EvertagError as error:
            account.reject(error)
        except (TypeError, ValueError, AttributeError, KeyError, OverflowError) as error:
            account.reject(f"{where} is not laid out as Label Studio exports a task ({error!r}).")
    yield from ((where, row) for _, where, row in flat.values())


def check_text_is_there(task: Row, where: str) -> None:
    text = str(task.get(column_named(TEXT, task) or ""))
    is_quoted = any(isinstance(region, dict) and str(region.get("text")) in text for region in task["spans"])
    if _STORED_ELSEWHERE.fullmatch(text) and not is_quoted and (task["spans"] or text[0] == "/"):
        raise EvertagError(
            f"{where} holds the path {text[:80]!r} in place of its text, which Label Studio left out of the export. "
            "Put that file's text there, or import the texts as a list of tasks."
        )


def _is_true(annotation: Row, key: str) -> bool:
    return str(annotation.get(key)).lower() == "true"


def _is_skipped(annotation: Row) -> bool:
    return _is_true(annotation, "was_cancelled") or _is_true(annotation, "skipped")


def _standing(annotation: Row) -> tuple[bool, str]:
    return _is_true(annotation, "ground_truth"), _time_of(annotation)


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


def labelling_of(
    record: Record, model_version: str | None, labels_name: str = LABELS_NAME, text_name: str = TEXT_NAME
) -> Row:
    """A task's annotation or prediction."""
    results = [
        {
            "id": f"span{index}",
            "from_name": labels_name,
            "to_name": text_name,
            "type": "labels",
            "value": {"start": start, "end": end, "text": text, "labels": [label]},
            **({} if score is None else {"score": score}),
        }
        for index, (start, end, label, text, score) in enumerate(record.spans)
    ]
    labelling: Row = {"result": results}
    if model_version:
        labelling["model_version"] = model_version
    if scores := [span.score for span in record.spans if span.score is not None]:
        labelling["score"] = min(scores)
    return labelling


def write_label_studio(records: Sequence[Record], model_version: str | None = None) -> Iterator[str]:
    """One JSON array, a task on each line. Scored spans become predictions for someone to correct."""
    yield "["
    for number, (record, is_reviewed) in enumerate(zip(records, reviewed(records), strict=True), 1):
        labelling = labelling_of(record, None if is_reviewed else model_version)
        task = {
            "data": {**record.extra, TEXT_NAME: record.text},
            "annotations" if is_reviewed else "predictions": [labelling],
        }
        yield orjson.dumps(task).decode() + ("," if number < len(records) else "")
    yield "]"
