"""English, Spanish and Thai: `fast` beside CRFsuite, `best` on English, and BC5CDR with no labels."""

import argparse
import html
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.contenders import crfsuite
from benchmarks.data import DataSet, arguments
from benchmarks.tables import table
from ner_core import Record, Span, Tagger
from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.records import Lang
from ner_core.corpus.units import text_keys
from ner_core.formats.labels import read_labels
from ner_core.learn.evaluation import evaluate, paired_interval, score

_SPACE_OR_SYMBOL = re.compile(r"\W+")
_REUTERS_BODY = re.compile(r"<BODY>(.*?)</BODY>", re.DOTALL)
_READINGS = {"the student": False, "careful reading": True}
_THAI_TYPES = ("PERSON", "LOCATION", "ORGANIZATION")
_THAI_TAG = re.compile(r"\[(/?)([A-Z_]+)\]")


def _thai(file: Path) -> list[Record]:
    """A sentence a line, with [PERSON]names[/PERSON] marked in it."""
    records = []
    for line in file.read_text("utf-8-sig").splitlines():
        text, *marked = _THAI_TAG.split(line)
        spans, start = [], 0
        for closes, label, following in zip(marked[::3], marked[1::3], marked[2::3], strict=True):
            if closes and label in _THAI_TYPES and (name := text[start:].strip()):
                start = text.index(name, start)
                spans.append(Span(start, start + len(name), label, name))
            start, text = len(text), text + following
        records.append(Record(text, spans))
    return [record for record in records if record.text.strip()]


def _bc5cdr(file: Path) -> list[Record]:
    """Each line has a token, I where it breaks from the last or O where it is tied to it, and a type."""
    records = []
    for block in file.read_text().strip().split("\n\n"):
        text, spans = "", list[Span]()
        for token, tie, label in (line.split() for line in block.splitlines()[1:-1]):
            text += " " * bool(text) + token
            if label != "None":
                start = spans.pop().start if tie == "O" else len(text) - len(token)
                spans.append(Span(start, len(text), label, text[start:]))
        records.append(Record(text, spans))
    return records


# The language, the reader, and the train, dev and test files.
_LABELLED: dict[str, tuple[Lang, Callable[[Path], list[Record]], Sequence[str]]] = {
    "conll": ("en", lambda file: read_labels(file, "en"), ("eng.train", "eng.testa", "eng.testb")),
    "spanish": ("es", lambda file: read_labels(file, "es"), ("esp.train", "esp.testa", "esp.testb")),
    "thai": ("th", _thai, ("train.txt", "", "test.txt")),  # its val.txt is part of train
}


def labelled(name: str, folder: Path, work: Path, on_test: bool) -> DataSet:
    lang, read, (train, dev, test) = _LABELLED[name]
    records = read(folder / train), read(folder / (test if on_test else dev))
    return DataSet(name, lang, *records, text_keys([], lang), {}, work / name)


def english(options: argparse.Namespace, on_test: bool = True) -> DataSet:
    """CoNLL-2003, whose news is of 1996, with Reuters-21578's of 1987 as the pool."""
    data = labelled("conll", options.conll, options.work.resolve(), on_test)
    if not (file := data.work / "reuters.jsonl").exists():
        pages = (one.read_text("latin-1") for one in sorted(options.reuters.glob("reut2-???.sgm")))
        bodies = (html.unescape(body) for page in pages for body in _REUTERS_BODY.findall(page))
        texts = ("\n".join(" ".join(part.split()) for part in body.split("\n    ")) for body in bodies)
        data.work.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return replace(data, config={"sources": [{"files": file}], "pool": {"size": 100_000}})


def best_rows(data: DataSet) -> Iterator[Sequence[object]]:
    model = data.learner("best", data.train).ensure("candidate").folder
    for title, careful in _READINGS.items():
        scores = evaluate(Tagger.load(model, careful=careful), data.scored)
        yield title, scores.precision, scores.recall, scores.f1


def beside_crfsuite(name: str, folder: Path, work: Path, on_test: bool) -> Sequence[object]:
    """Neither sees dev. Both models are kept, so that scoring another split trains nothing."""
    if not (_LABELLED[name][2][1] or on_test):
        return name, "no dev set", "", ""
    data = labelled(name, folder, work, on_test)
    lang = data.lang
    ours = data.predictions(data.learner("fast", data.train))
    if not (peer := data.work / "crfsuite.model").exists():
        crfsuite.train(data.train, (), lang, peer)
    theirs = crfsuite.load(peer, lang)([record.text for record in data.scored])
    scores = (score(data.scored, found).f1 for found in (theirs, ours))
    return name, *scores, paired_interval(data.scored, theirs, ours)


def unlabelled_bc5cdr(folder: Path, work: Path, on_test: bool) -> DataSet:
    """The raw text holds dev and test too, cut into other sentences. Whatever is part of either is left out."""
    dev, test = (_bc5cdr(folder / f"truth_{split}.ck") for split in ("dev", "test"))
    held_out = _SPACE_OR_SYMBOL.sub("", "".join(record.text for record in (*dev, *test)))
    raw = (" ".join(block.split()) for block in (folder / "raw_text.txt").read_text().split("\n\n"))
    texts = [text for text in raw if _SPACE_OR_SYMBOL.sub("", text) not in held_out]
    work.mkdir(parents=True, exist_ok=True)
    (work / "train.txt").write_text("\n".join(texts))
    typed = (line.split("\t") for line in (folder / "dict_core.txt").read_text().splitlines())
    (work / "names.tsv").write_text("text\ttype\n" + "".join(f"{text}\t{type}\n" for type, text in typed))
    config = {"sources": [{"files": work / "train.txt"}], "dictionaries": [work / "names.tsv"]}
    keys = text_keys([record.text for record in (*dev, *test)], "en")
    return DataSet("bc5cdr", "en", [], test if on_test else dev, keys, config, work / "bc5cdr")


def without_labels(data: DataSet) -> Iterator[Sequence[object]]:
    learner = data.learner("fast", ())
    dictionary: Dictionary | None = learner.inputs.entries
    assert dictionary
    texts = [record.text for record in data.scored]
    matched = list(map(Record, texts, dictionary.find(texts), strict=True))
    best = data.learner("best", ()).ensure("candidate").folder
    readings = {"plain matching": matched, "`fast`": data.predictions(learner)}
    for title, careful in _READINGS.items():
        readings[title] = list(Tagger.load(best, careful=careful).stream(data.scored))
    for name, found in readings.items():
        scores = score(data.scored, found)
        yield name, scores.precision, scores.recall, scores.f1


def main() -> None:
    parser = arguments(__doc__)
    for name in ("spanish", "thai", "bc5cdr"):
        parser.add_argument(f"--{name}", type=Path, help="its folder; docs/benchmarks.md says where the data is")
    parser.add_argument("--test", action="store_true", help="score on test, and not on dev")
    options = parser.parse_args()
    split, work = "test" if options.test else "dev", options.work.resolve()
    if folders := {name: folder for name in _LABELLED if (folder := getattr(options, name))}:
        rows = (beside_crfsuite(name, folder, work, options.test) for name, folder in folders.items())
        table(f"F1 on {split}", ["data", "CRFsuite", "`fast`", "lead (95% interval)"], rows)
    if options.reuters:
        table(
            f"CoNLL-2003 {split}, `best`",
            ["model", "precision", "recall", "F1"],
            best_rows(english(options, options.test)),
        )
    if options.bc5cdr:
        rows = without_labels(unlabelled_bc5cdr(options.bc5cdr, work, options.test))
        table(f"BC5CDR {split}, no labels", ["model", "precision", "recall", "F1"], rows)


if __name__ == "__main__":
    main()
