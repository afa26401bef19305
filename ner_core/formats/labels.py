"""Labelled records from a file or a folder in any label format, and back again."""

from pathlib import Path

import orjson

from ner_core.corpus.records import Lang, Record
from ner_core.formats import conll, enamex
from ner_core.formats.decoding import read_lines
from ner_core.formats.files import domain_of, files_in, suffix_of
from ner_core.formats.spans import checked_spans


def read_labels(path: Path, lang: Lang) -> list[Record]:
    path = Path(path)
    records = []
    for file in files_in(path):
        lines = read_lines(file, lang)
        if suffix_of(file) == ".jsonl":
            found = []
            for number, line in enumerate(lines, 1):
                row = orjson.loads(line)
                text, raw = row.pop("text"), [(s["start"], s["end"], s["label"]) for s in row.pop("spans")]
                found.append(Record(text, checked_spans(text, raw, f"{file}, line {number}"), row))
        else:
            found = list(enamex.read_enamex(lines, file) if suffix_of(file) == ".muc" else conll.read_conll(lines, file, lang))
        if domain := domain_of(file, path):
            for record in found:
                record.extra = {**record.extra, "domain": domain}
        records += found
    return records
