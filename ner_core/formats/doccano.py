"""doccano's exports, and JSON Lines to import into it."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import is_normalized
from zipfile import BadZipFile, ZipFile

import orjson

from ner_core.corpus.records import Record
from ner_core.errors import EvertagError
from ner_core.formats import label_studio
from ner_core.formats.account import Account
from ner_core.formats.columns import SPAN_LISTS, key_of
from ner_core.formats.json_rows import Row, read_objects
from ner_core.formats.limits import check_whole_file
from ner_core.formats.offsets import UTF_16, utf16_offsets
from ner_core.store.files import fingerprint

# doccano exports a text that nobody has looked at just like one that holds no entity. It keeps other keys, though.
NO_ENTITIES = "no_entities"
NOTHING = "NO_ENTITY"  # a label that says the same, for a person to put anywhere in such a text
SPLIT = "evertag_split"  # in a task of the review queue: train or dev. Both tools hand it back.
AS_GUESSED = "evertag_as_guessed"  # in a record whose spans are a model's, and came back unchanged
UNREAD = "evertag_unread"  # in such a row, if the export does not show that anyone looked at it
_GUESS = "evertag_guess"  # a task's spans as they left
QUEUE = "evertag_queue"  # in each task of a file with guesses: how many tasks it has, and its fingerprint
_LENGTH = re.compile(r"(\d+) tasks")
_LONGEST_READ_RUN = 10  # tasks in a row that someone who is correcting may well leave as they are
_SHARED_FILE = "all.jsonl"
_BLANKS: Row = {NO_ENTITIES: False, "offsets": UTF_16, _GUESS: []}
# Keys that doccano would take for its own, `data` for the text, and those that an earlier round trip left.
_RESERVED = {"data", "filename", "upload_name", "example_uuid", "Comments", NO_ENTITIES, AS_GUESSED, UNREAD, QUEUE}
_NO_EXPORT = "is not doccano's export, which is the only zip that is read. Unpack it."


def is_export(row: Row) -> bool:
    """Older versions wrote no `Comments`. A whole-number id alone proves nothing."""
    has_own_keys = any(key in row for key in (SPLIT, "label", "relations", "annotation_approver"))
    return "Comments" in row or (type(row.get("id")) is int and has_own_keys)


def refuse_unchecked_task(extra: Row, where: str) -> None:
    if SPLIT in extra and "updated" not in extra:
        raise EvertagError(
            f"{where} is a task of the review queue that nobody has checked. "
            "Import the queue into doccano, and put doccano's export here in its place."
        )


def loose_rows(rows: Iterable[tuple[str, Row]], path: Path) -> Iterator[tuple[str, Row]]:
    """The rows of any label file. Those that were unpacked from an export say what became of their guesses."""
    is_shared, exported = path.name == _SHARED_FILE, []
    for where, row in rows:
        if "Comments" in row:
            exported.append((where, _judged(row, is_shared)))
        else:
            yield where, row
    if not _lacks_tasks(exported):
        _mark_unread([row for _, row in exported])
    yield from exported


def _lacks_tasks(rows: Iterable[tuple[str, Row]]) -> bool:
    """An export does not say what was approved, but only one of the approved tasks alone can lack part of a queue."""
    queues = Counter(str(row.get(QUEUE)) for _, row in rows)
    return any(count < int(length[1]) for queue, count in queues.items() if (length := _LENGTH.match(queue)))


def _mark_unread(rows: Sequence[Row]) -> None:
    """In an export that may hold all tasks, an unchanged guess was read only if someone worked close below it."""
    for _, queue in groupby(rows, key=lambda row: row.get(QUEUE)):
        runs = [list(run) for _, run in groupby(queue, key=_was_worked_on)]
        for run in runs:
            if len(run) > _LONGEST_READ_RUN or run is runs[-1]:
                for row in run:
                    row[UNREAD] = AS_GUESSED in row


def _was_worked_on(row: Row) -> bool:
    return AS_GUESSED not in row and bool(_spans(row) or row.get(NO_ENTITIES))


def _judged(row: Row, saw_guesses: bool) -> Row:
    """Unless a project is shared, only the user who imported the queue sees its guesses, and can have removed them."""
    row = {key: value for key, value in row.items() if value is not None}  # null: a key of another import
    if guess := row.pop(_GUESS, None):
        row[NO_ENTITIES] = saw_guesses and not _spans(row)
        if _spans(row) == guess:
            row[AS_GUESSED] = True
    return row


def _spans(row: Row) -> Any:
    return row.get("label", row.get("entities"))


class _Copy(NamedTuple):
    """A text as one user left it."""

    user: str
    where: str
    row: Row


def export_rows(path: Path) -> Iterator[tuple[str, Row]]:
    """A row for each text in doccano's zip, which has a file for each user or one for a shared project."""
    files, exported_at = _unpacked(path)
    in_order, copies = list[_Copy](), defaultdict[str, list[_Copy]](list)
    for user, rows in files.items():
        for where, row in rows:
            if len(files) > 1 and row.get(SPLIT):
                row.pop(NO_ENTITIES, None)  # the first release's queues said by this that they had guesses
            in_order.append(_Copy(user, where, _judged(row, saw_guesses=len(files) == 1)))
            copies[str(row.get("text"))].append(in_order[-1])
    # Without "only approved", each user's file lists every text, and the importer's holds all the unread guesses.
    listed = {frozenset(str(row.get("id")) for _, row in rows) for rows in files.values()}
    are_approved = len(listed) > 1 or any(map(_lacks_tasks, files.values()))
    if len(files) == 1 and not are_approved:
        _mark_unread([copy.row for copy in in_order])
    for same_text in copies.values():
        _, where, row = _agreed(same_text, are_approved or len(files) == 1)
        yield where, row | {"updated": exported_at}


def _agreed(copies: Sequence[_Copy], are_approved: bool) -> _Copy:
    """The labelling that most users gave; then a correction before a guess; then the last by name."""
    users: defaultdict[str, set[str]] = defaultdict(set)
    for copy in copies:
        users[str(_spans(copy.row))].add(copy.user)

    def standing(copy: _Copy) -> tuple[int, bool]:
        votes, is_guess = len(users[str(_spans(copy.row))]), AS_GUESSED in copy.row
        is_blank = not (_spans(copy.row) or copy.row.get(NO_ENTITIES))
        is_unread = copy.row.get(UNREAD) or (is_guess and votes == 1 and not are_approved)
        return 0 if is_blank or is_unread else votes, not is_guess

    best = max(reversed(copies), key=standing)
    return best if standing(best)[0] else best._replace(row=best.row | {UNREAD: AS_GUESSED in best.row})


def _unpacked(path: Path) -> tuple[dict[str, list[tuple[str, Row]]], str]:
    """Each file's rows, and when they were exported. The time is inside the zip, so it survives a copy."""
    try:
        with ZipFile(path) as archive:
            members = [one for one in archive.infolist() if not (one.is_dir() or Path(one.filename).name[0] == ".")]
            check_whole_file(sum(member.file_size for member in members), path)
            if not members or not all(member.filename.endswith(".jsonl") for member in members):
                raise EvertagError(f"{path} {_NO_EXPORT}")
            texts = {member.filename: archive.read(member).decode("utf-8-sig") for member in members}
            exported_at = datetime(*max(member.date_time for member in members))
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise EvertagError(f"{path} cannot be unpacked ({error}). Export it again.") from error
    files = {name: list(read_objects(texts[name].split("\n"), Account(path / name))) for name in sorted(texts)}
    if not all(is_export(row) for rows in files.values() for _, row in rows):
        raise EvertagError(f"{path} {_NO_EXPORT}")
    return files, exported_at.isoformat()


def write_doccano(records: Sequence[Record]) -> Iterator[str]:
    """Every row gets every key: doccano makes NaN of a missing one, and then imports nothing."""
    rows = [_row(*pair) for pair in zip(records, label_studio.reviewed(records), strict=True)]
    blank = {key: _BLANKS.get(key, "") for row in rows for key in row}
    if _GUESS in blank:
        blank[QUEUE] = f"{len(rows)} tasks {fingerprint([row['text'] for row in rows])[:8]}"
    return (orjson.dumps(blank | row).decode() for row in rows)


def _row(record: Record, is_reviewed: bool) -> Row:
    """doccano's offsets are JavaScript's, in UTF-16 units."""
    units = utf16_offsets(record.text)
    row = {
        key: value
        for key, value in record.extra.items()
        if not (key_of(key) in SPAN_LISTS or key in _RESERVED or value is None)
    }
    row["text"] = record.text.replace("\r\n", " \n")  # doccano's page would count the pair as one character
    row["label"] = [[units[span.start], units[span.end], span.label] for span in record.spans]
    if units[-1] != len(record.text) or not is_normalized("NFC", record.text):
        row["offsets"] = UTF_16
    if is_reviewed and not record.spans:
        row[NO_ENTITIES] = True
    if record.spans and not is_reviewed:
        row[_GUESS] = row["label"]
    return row
