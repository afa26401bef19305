"""Labelled records from a file or a folder in any label format, and back again."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

from ner_core.corpus.records import Lang, Record
from ner_core.errors import EvertagError
from ner_core.formats import brat, conll, enamex
from ner_core.formats.account import Account, count_by_type, listed
from ner_core.formats.columns import TEXT
from ner_core.formats.doccano import export_rows, loose_rows, write_doccano
from ner_core.formats.files import domain_of, files_in, suffix_of
from ner_core.formats.input_file import InputFile, open_file
from ner_core.formats.json_labels import read_json_labels, write_jsonl
from ner_core.formats.label_studio import SKIPPED, write_label_studio
from ner_core.formats.text_files import joined
from ner_core.formats.token_tags import TOKENS

OUTPUT_FORMATS = ("jsonl", *conll.SCHEMES, "enamex", "label-studio", "doccano")
_FORMATS_READ = (
    "Labels are read from JSON Lines or JSON with spans or with tokens and tags, CoNLL columns (BIO, IOB1, BIOES, "
    "BMES), ENAMEX, brat, CLUENER, spaCy's JSON, and the exports of Label Studio, doccano and Prodigy."
)
_FAULTS_SHOWN = 50


def read_labels(
    path: Path, lang: Lang, encoding: str | None = None, accounts: list[Account] | None = None
) -> list[Record]:
    """Checked records, in the order of the files' names. A folder's first-level subfolder is `extra["domain"]`."""
    by_file = read_label_files(path, lang, encoding, accounts)
    return with_one_spelling([r for records in by_file.values() for r in records if SKIPPED not in r.extra])


def read_label_files(
    path: Path, lang: Lang, encoding: str | None = None, accounts: list[Account] | None = None
) -> dict[Path, list[Record]]:
    """Each file's records as they are spelt there, with the tasks that are marked `SKIPPED`."""
    return read_label_paths([path], lang, encoding, accounts)[0]


def read_label_paths(
    paths: Sequence[Path], lang: Lang, encoding: str | None = None, accounts: list[Account] | None = None
) -> list[dict[Path, list[Record]]]:
    """`read_label_files` for each path. One error lists the faults of them all."""
    read = [_read_folder(Path(path), lang, encoding) for path in paths]
    files = [file for found in read for file in found]
    if faults := [fault for account, _ in files for fault in account.bad_rows]:
        message = faults[0] if len(faults) == 1 else listed(f"{len(faults):,} faults in labels:", faults, _FAULTS_SHOWN)
        is_unread = any(account.bad_rows and not records for account, records in files)
        raise EvertagError(f"{message}\n{_FORMATS_READ}" if is_unread else message)
    if accounts is not None:
        accounts += (_counted(account, records) for account, records in files)
    return [{account.path: records for account, records in found} for found in read]


def _read_folder(path: Path, lang: Lang, encoding: str | None) -> list[tuple[Account, list[Record]]]:
    found: list[tuple[Account, list[Record]]] = []
    untagged: list[tuple[InputFile, list[Record]]] = []
    for name in brat.without_companions(files_in(path)):
        account, records = Account(name, forgiving=True), list[Record]()
        found.append((account, records))
        with account.rejecting():
            if suffix_of(name) == ".zip":
                account.format = "a zip"
                records += read_json_labels(export_rows(name), lang, account)
            elif brat.is_pair(name):
                records.append(brat.read_brat(account, lang, encoding))
            elif (file := _opened(account, lang, encoding)).kind == "text":
                untagged.append((file, records))
            else:
                records += _records_of(file)
    enamex_suffixes = {suffix_of(account.path) for account, _ in found if account.format == enamex.FORMAT}
    for file, records in untagged:
        # Among ENAMEX files it is an article without entities. Elsewhere, the CoNLL reader names the line at fault.
        file.kind = "enamex" if suffix_of(file.path) in enamex_suffixes else "conll"
        with file.account.rejecting():
            records += _records_of(file)
    for account, records in found:
        if domain := domain_of(account.path, path):
            for record in records:
                record.extra = {**record.extra, "domain": domain}
    return found


def _opened(account: Account, lang: Lang, encoding: str | None) -> InputFile:
    """Any line of the file, and not only its first, may show it to be ENAMEX."""
    file = open_file(account, lang, encoding)
    if not file.has_rows:
        content = joined(file.lines, "\n", file.path)
        file.lines = iter(content.split("\n"))
        if file.kind == "text" and enamex.TAG.search(content):
            file.kind = "enamex"
    return file


def _records_of(file: InputFile) -> Iterator[Record]:
    if file.has_rows:
        return read_json_labels(loose_rows(file.rows((*TEXT, *TOKENS)), file.path), file.lang, file.account)
    if file.kind == "enamex":
        return enamex.read_enamex(file.lines, file.account)
    return conll.read_conll(file.lines, file.lang, file.account)


def _counted(account: Account, records: Sequence[Record]) -> Account:
    labelled = [record for record in records if SKIPPED not in record.extra]
    account.count("records", [record.text[:30] for record in labelled[:2]], len(labelled))
    account.count("records with no entity", (), sum(not record.spans for record in labelled))
    count_by_type(account, [(span.text, span.label) for record in labelled for span in record.spans], "mentions")
    return account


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
