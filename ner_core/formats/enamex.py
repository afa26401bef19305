"""VLSP's inline tags: `<ENAMEX TYPE="PERSON">…</ENAMEX>`. It is not XML: `&` and `<` stand for themselves."""

import re
from collections.abc import Iterable, Iterator

from ner_core.corpus.records import Record, Span
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.limits import MAX_NESTING
from ner_core.formats.spans import checked_spans

FORMAT = "ENAMEX"
TAG = re.compile(r"<(/?)ENAMEX\b([^<>]*)(>?)", re.IGNORECASE)
_TYPE = re.compile(r"""\bTYPE\s*=\s*(?:["“”]([^"“”]+)["“”]|'([^']+)'|([^\s"'“”]+))""", re.IGNORECASE)
_SHORT_NAMES = {"PERSON": "PER", "ORGANIZATION": "ORG", "LOCATION": "LOC", "MISCELLANEOUS": "MISC"}
_LONG_NAMES = {short: long for long, short in _SHORT_NAMES.items()}


def read_enamex(lines: Iterable[str], account: Account) -> Iterator[Record]:
    """A record for each line that has text, with its outermost entities."""
    account.format, name = FORMAT, str(account.path)
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield _record_of(line, f"{name}, line {number}")
            except EvertagError as error:
                account.reject(error)


def _record_of(line: str, where: str) -> Record:
    pieces, spans = [], []
    opened: list[tuple[int, str]] = []
    read = length = 0
    for tag in TAG.finditer(line):
        pieces.append(line[read : tag.start()])
        length += tag.start() - read
        read = tag.end()
        closing, attributes, bracket = tag.groups()
        if not bracket:
            raise EvertagError(f"{where}: the tag {tag[0][:40]!r} has no closing '>'.")
        if not closing:
            opened.append((length, _label_of(attributes, where)))
            if len(opened) > MAX_NESTING:
                raise EvertagError(f"{where}: ENAMEX tags are nested more than {MAX_NESTING} deep, which is the limit.")
        elif not opened:
            raise EvertagError(f"{where}: </ENAMEX> closes nothing.")
        else:
            start, label = opened.pop()
            if not opened:
                spans.append(Span(start, length, label, ""))
    if opened:
        raise EvertagError(f"{where}: the ENAMEX tag of a {opened[0][1]} is not closed on its line.")
    text = "".join(pieces) + line[read:]
    return Record(text, checked_spans(text, spans, where))


def _label_of(attributes: str, where: str) -> str:
    found = _TYPE.search(attributes)
    if not found:
        raise EvertagError(f"{where}: an ENAMEX tag has no TYPE.")
    name = found[1] or found[2] or found[3]
    return _SHORT_NAMES.get(name.upper(), name)


def write_enamex(records: Iterable[Record]) -> Iterator[str]:
    for number, record in enumerate(records, 1):
        if TAG.search(record.text) or any(set(span.label) & set('<>"“”') for span in record.spans):
            raise EvertagError(f"Record {number} holds markup that ENAMEX cannot tell from its own. Use jsonl.")
        pieces, read = [], 0
        for start, end, label, mention, _ in record.spans:
            pieces.append(f'{record.text[read:start]}<ENAMEX TYPE="{_LONG_NAMES.get(label, label)}">{mention}</ENAMEX>')
            read = end
        yield re.sub("[\r\n]", " ", "".join(pieces) + record.text[read:])
