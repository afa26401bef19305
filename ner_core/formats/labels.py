"""Labelled records from a file or a folder in any label format, and back again."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from unicodedata import normalize

from ner_core.corpus.records import Lang, Record
from ner_core.errors import EvertagError
from ner_core.formats import conll, enamex
from ner_core.formats.doccano import export_rows, loose_rows, write_doccano
from ner_core.formats.files import domain_of, files_in, suffix_of
from ner_core.formats.json_labels import read_json_labels, write_jsonl
from ner_core.formats.label_studio import SKIPPED, write_label_studio
from ner_core.formats.source import Source, open_source
from ner_core.formats.text_files import joined

OUTPUT_FORMATS = ("jsonl", *conll.SCHEMES, "enamex", "label-studio", "doccano")


def read_labels(path: Path, lang: Lang) -> list[Record]:
    """Checked records, in the order of the files' names. A folder's first-level subfolder is `extra["domain"]`."""
    by_file = read_label_files(path, lang)
    return with_one_spelling([r for records in by_file.values() for r in records if SKIPPED not in r.extra])


def read_label_files(path: Path, lang: Lang) -> dict[Path, list[Record]]:
    """Each file's records as they are spelt there, with the tasks that are marked `SKIPPED`."""
    path = Path(path)
    by_file: dict[Path, list[Record]] = {}
    untagged: list[Source] = []
    enamex_suffixes = set()
    for file in files_in(path):
        if suffix_of(file) == ".zip":
            by_file[file] = list(read_json_labels(export_rows(file)))
            continue
        source = open_source(file, lang)
        if not source.has_rows:
            lines = joined(source.lines, "\n", file).split("\n")
            source.lines = iter(lines)
            if source.kind == "text" and any(map(enamex.TAG.search, lines)):
                source.kind = "enamex"
        if source.kind == "enamex":
            enamex_suffixes.add(suffix_of(file))
        if source.kind == "text":
            untagged.append(source)
        by_file[file] = [] if source.kind == "text" else list(_records_of(source))
    for source in untagged:
        # Among ENAMEX files it is an article without entities. Elsewhere, the CoNLL reader names the line at fault.
        source.kind = "enamex" if suffix_of(source.path) in enamex_suffixes else "conll"
        by_file[source.path] = list(_records_of(source))
    for file, records in by_file.items():
        if domain := domain_of(file, path):
            for record in records:
                record.extra = {**record.extra, "domain": domain}
    return by_file


def with_one_spelling(records: list[Record]) -> list[Record]:
    """PER, per and ＰＥＲ are one type, under the spelling that is used most."""
    usual: dict[str, str] = {}
    counts = Counter(span.label for record in records for span in record.spans)
    names = {
        label: usual.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        for label in sorted(counts, key=lambda label: (-counts[label], label))
    }
    if len(usual) < len(names):
        for record in records:
            record.spans = [span._replace(label=names[span.label]) for span in record.spans]
    return records


def _records_of(source: Source) -> Iterator[Record]:
    if source.has_rows:
        return read_json_labels(loose_rows(source.rows(), source.path))
    if source.kind == "enamex":
        return enamex.read_enamex(source.lines, source.path)
    return conll.read_conll(source.lines, source.path, source.lang)


def write_labels(records: Iterable[Record], format: str, lang: Lang) -> Iterator[str]:
    """A file in one of `OUTPUT_FORMATS`, in pieces that each end in a newline."""
    if format == "jsonl":
        lines = write_jsonl(records)
    elif format in conll.SCHEMES:
        lines = conll.write_conll(records, format, lang)
    elif format == "enamex":
        lines = enamex.write_enamex(records)
    elif format == "label-studio":
        lines = write_label_studio(list(records))
    elif format == "doccano":
        lines = write_doccano(list(records))
    else:
        raise EvertagError(f"There is no format {format!r}. Choose from {', '.join(OUTPUT_FORMATS)}.")
    return (line + "\n" for line in lines)
