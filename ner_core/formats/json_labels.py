"""Labels held in JSON or in a table's cells. Each row says by its keys which tool or data set wrote it."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import orjson

from ner_core.corpus.records import Lang, Record
from ner_core.errors import EvertagError
from ner_core.formats import doccano, json_tokens, label_studio
from ner_core.formats.account import Account
from ner_core.formats.columns import SPAN_LISTS, column_named, key_of
from ner_core.formats.json_rows import Row
from ner_core.formats.json_spans import given_spans
from ner_core.formats.offsets import CODE_POINTS, UNKNOWN, UTF_16, placed_spans
from ner_core.formats.spans import UnusableSpan
from ner_core.formats.texts import record_of, text_name

_UNCHECKED = (
    "texts with no entity, as doccano's export does not say whether they were looked at. "
    f'If they were, add "{doccano.NO_ENTITIES}": true'
)
_UNREAD = (
    "guesses that came back unchanged, as doccano's export does not show that they were looked at. "
    "If they were, export only the approved texts, and leave at least one unapproved"
)


def read_json_labels(rows: Iterable[tuple[str, Row]], lang: Lang, account: Account) -> Iterator[Record]:
    """A record for each row that was labelled, or marked as skipped."""
    layouts: dict[str, None] = {}
    for are_tasks, alike in groupby(rows, key=lambda placed: label_studio.is_task(placed[1])):
        for where, row in label_studio.labelled_tasks(alike, account) if are_tasks else alike:
            if not row.keys() <= account.columns.keys():
                account.columns |= dict.fromkeys(row)
            try:
                if are_tasks:
                    layouts["Label Studio's tasks"] = None
                    label_studio.check_text_is_there(row, where)
                    records = _spanned(row, "spans", where, lang, account)
                else:
                    layout, records = _records_in(row, where, lang, account)
                    layouts[layout] = None
                yield from records
            except EvertagError as error:
                if are_tasks and isinstance(error, UnusableSpan):
                    account.leave_out("tasks with a region that is empty or overlaps another", where)
                else:
                    account.reject(error)
    if layouts:
        account.format += f" with {' and '.join(layouts)}"


def _records_in(row: Row, where: str, lang: Lang, account: Account) -> tuple[str, list[Record]]:
    """What the row holds, in words, and its records."""
    if row.get("answer") in ("reject", "ignore"):
        account.note("examples that were rejected or ignored, which are no labels", where)
        return "Prodigy's answers", []
    name = _span_list_name(row)
    if not (name and isinstance(row.get("text"), str) and _holds_spans(row[name])):
        if tags := json_tokens.tags_name(row):
            return "tokens and tags", [json_tokens.tagged_record(row, tags, where, lang, account)]
        if "paragraphs" in row and not name:
            sentences = json_tokens.spacy_sentences(row, where)
            return "spaCy's tokens", [json_tokens.tagged_record(one, "ner", where, lang, account) for one in sentences]
    if row.get("answer") == "accept":  # Prodigy may leave an empty list out
        return "Prodigy's answers", _spanned({"spans": [], **row}, name or "spans", where, lang, account)
    if name is None:
        raise EvertagError(f'{where} has no labels. Give a text that holds no entity "spans": [].')
    if key_of(name) != "spans" and doccano.is_export(row):
        return "doccano's spans", _spanned(row, name, where, lang, account, is_doccano_export=True)
    return "spans", _spanned(row, name, where, lang, account)


def _holds_spans(listed: object) -> bool:
    return isinstance(listed, list) and (not listed or isinstance(listed[0], list | dict))


def _span_list_name(row: Row) -> str | None:
    """`label` may be a category of the whole text, beside the spans under another name."""
    if type(row.get("spans")) is list:
        return "spans"
    for kind in list, dict:
        if name := column_named(SPAN_LISTS, [name for name, value in row.items() if type(value) is kind]):
            return name
    return column_named(SPAN_LISTS, row)


def _spanned(
    row: Row, name: str, where: str, lang: Lang, account: Account, is_doccano_export: bool = False
) -> list[Record]:
    is_own_format = key_of(name) == "spans"
    listed = row.pop(name)
    account.used["text"], account.used["spans"] = text_name(row) or "", name
    if not account.used["text"]:
        raise EvertagError(f'{where} has no "text" for its offsets to count in. Its keys are: {", ".join(row)[:200]}.')
    record = record_of(row, where, lang)
    extra = dict(record.extra)
    if not (is_own_format or is_doccano_export):
        doccano.refuse_unchecked_task(extra, where)
    extra.pop(doccano.QUEUE, None)
    if extra.pop(doccano.UNREAD, False):
        account.leave_out(_UNREAD, where)
        return []
    if not extra.pop(doccano.NO_ENTITIES, False) and listed == [] and is_doccano_export:
        account.leave_out(_UNCHECKED, where)
        return []
    unit = CODE_POINTS if is_own_format else UTF_16 if is_doccano_export else UNKNOWN
    if is_stated := extra.get("offsets") in (CODE_POINTS, UTF_16):
        unit = extra.pop("offsets")
    given = [span for span in given_spans(listed, record.text, where) if span.label != doccano.NOTHING]
    return [Record(record.text, placed_spans(record.text, given, unit, is_stated, where, account), extra)]


def write_jsonl(records: Iterable[Record]) -> Iterator[str]:
    return (orjson.dumps(record.to_json()).decode() for record in records)
