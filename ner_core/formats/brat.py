"""brat's standoff format: a text in NAME.txt, and its entities in NAME.ann as `T1<tab>PER 0 2<tab>mention`."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from ner_core.corpus.records import Lang, Record, Span
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.offsets import CODE_POINTS, placed_spans
from ner_core.formats.text_files import read_lines, read_text

_SETTINGS = {"annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"}
_ENTITY = re.compile(r"T\w*\s+(\S+)\s+(\d+ \d+(?:;\d+ \d+)*)\s+(.+)")
_OTHER_LINE = re.compile(r"(?:[REAMN#]\w*|\*)\s")  # relations, events, attributes, links and notes


def is_pair(file: Path) -> bool:
    return file.suffix == ".ann" or (file.suffix == ".txt" and file.with_suffix(".ann").is_file())


def without_companions(files: Iterable[Path]) -> Iterator[Path]:
    """Of a pair only the text, which comes second, and none of brat's settings."""
    waiting: dict[Path, None] = {}
    for file in files:
        if file.suffix == ".ann":
            waiting[file] = None
        elif file.name not in _SETTINGS:
            if waiting and file.suffix == ".txt":
                waiting.pop(file.with_suffix(".ann"), None)
            yield file
    yield from waiting


def read_brat(account: Account, lang: Lang, encoding: str | None) -> Record:
    """The whole text as one record, with its outermost entities."""
    account.format = "brat"
    labels = account.path.with_suffix(".ann")
    text = read_text(labels.with_suffix(".txt"), lang, encoding)
    given = []
    for number, line in enumerate(read_lines(labels, lang, encoding), 1):
        if line.strip() and not _OTHER_LINE.match(line):
            try:
                given.append(_span_of(line, text, f"{labels}, line {number}"))
            except EvertagError as error:
                account.reject(error)
    outermost: list[Span] = []
    for span in sorted(given, key=lambda span: (span.start, -span.end)):
        if outermost and span.end <= outermost[-1].end and span[:2] != outermost[-1][:2]:
            account.note("entities inside another, of which the outer is kept", span.text)
        else:
            outermost.append(span)
    return Record(text.rstrip(), placed_spans(text, outermost, CODE_POINTS, True, str(labels), account))


def _span_of(line: str, text: str, where: str) -> Span:
    if not (found := _ENTITY.fullmatch(line)):
        raise EvertagError(f"{where}: expected an entity such as 'T1 PER 0 2 An', and found {line[:60]!r}.")
    label, offsets, quote = found.groups()
    parts = [tuple(map(int, part.split())) for part in offsets.split(";")]
    if any(text[before[1] : after[0]].strip() for before, after in pairwise(parts)):  # brat parts one at a line end
        raise EvertagError(f"{where}: {quote[:60]!r} is in several pieces. An entity must be one stretch of text.")
    return Span(parts[0][0], parts[-1][1], label, quote)
