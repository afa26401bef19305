"""Scores on running text: whole documents drawn at random, which no model has read, labelled or not."""

import argparse
import gzip
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from opencc import OpenCC

from benchmarks.contenders import crfsuite
from benchmarks.data import DataSet, arguments, relics, vlsp
from benchmarks.tables import table
from ner_core import Record, Span, Tagger
from ner_core.corpus.languages.spellings import in_lower_case, without_accents
from ner_core.formats.labels import read_labels
from ner_core.learn.calibration import fitted_cut_offs
from ner_core.learn.evaluation import evaluate, score
from ner_core.tagging.tagger import TRANSFORMER


@dataclass(frozen=True)
class Running:
    data: DataSet  # its pools are without the documents
    documents: list[Record]
    hardest: str  # the type whose precision is shown
    spellings: dict[str, Callable[[str], str]]


def _with_pool(data: DataSet, rows: Sequence[dict], documents: Sequence[Record]) -> DataSet:
    work, scored = data.work.with_name(f"{data.name}-running"), {document.text for document in documents}
    work.mkdir(parents=True, exist_ok=True)
    if not (file := work / "documents.jsonl").exists():
        file.write_text("".join(json.dumps(row) + "\n" for row in rows if row["text"] not in scored))
    return replace(data, work=work, config={**data.config, "sources": [{"files": file}], "pool": {"size": 100_000}})


def relic_documents(options: argparse.Namespace) -> Running:
    folder = options.data / "relics"
    documents = read_labels(folder / "running.jsonl", "zh")
    with gzip.open(folder / "documents.jsonl.gz", "rt", encoding="utf-8") as lines:
        data = _with_pool(relics(options), [json.loads(line) for line in lines], documents)
    return Running(data, documents, "CRN", {"Traditional": OpenCC("s2t").convert})


def dantri_articles(options: argparse.Namespace) -> Running:
    def article(row: dict) -> Record:
        text = (options.dantri / row["file"]).read_bytes().decode()
        edges = [(span["start"], span["end"], span["label"]) for span in row["spans"]]
        return Record(text, [Span(start, end, label, text[start:end]) for start, end, label in edges])

    documents = [article(json.loads(line)) for line in (options.data / "dantri/running.jsonl").read_text().splitlines()]
    texts = [
        file.read_bytes().decode() for file in sorted(options.dantri.glob("*/*.txt")) if file.parent.name != "urls"
    ]
    spellings = {"lower case": in_lower_case, "capitals": str.upper, "no accents": without_accents}
    return Running(
        _with_pool(vlsp(options), [{"text": text} for text in texts], documents), documents, "ORG", spellings
    )


def corpora(options: argparse.Namespace) -> Iterator[tuple[str, Running]]:
    """Those whose data is given, with their titles."""
    yield "Relics", relic_documents(options)
    if options.dantri:
        yield "Dantri", dantri_articles(options)


def _by_halves(tagger: Tagger, documents: list[Record]) -> list[Record]:
    """Every other document, tagged with the cut-offs that the rest chose."""
    found = list(documents)
    for half in (0, 1):
        fitted = replace(tagger, cut_offs=fitted_cut_offs(tagger, documents[1 - half :: 2]))
        found[half::2] = fitted.stream(documents[half::2])
    return found


def _rows(running: Running, fast: Path, best: Path) -> Iterator[Sequence[object]]:
    data, documents = running.data, running.documents

    def row(title: str, found: list[Record]) -> Sequence[object]:
        scores = score(documents, found)
        return title, scores.f1, scores.precision, scores.recall, scores.by_type[running.hardest].precision

    peer = crfsuite.trained(data.sentences(data.train), data.lang, Tagger.load(fast).featurizer.dictionary)
    yield row("CRFsuite", [crfsuite.by_sentence(peer, document.text, data.lang) for document in documents])
    yield row("`fast`", list(Tagger.load(fast).stream(documents)))
    yield row("the transformer alone", list(Tagger.load(best / TRANSFORMER).stream(documents)))
    for title, careful in (("the student", False), ("careful reading", True)):
        tagger = Tagger.load(best, careful=careful)
        yield row(title, list(tagger.stream(documents)))
        yield row(f"{title}, cut-offs from the other half", _by_halves(tagger, documents))


def _spelling_rows(running: Running, fast: Path, best: Path) -> Iterator[Sequence[object]]:
    taggers = Tagger.load(fast), Tagger.load(best), Tagger.load(best, careful=True)
    for title, spell in running.spellings.items():
        documents = [replace(document, text=spell(document.text)) for document in running.documents]
        assert [len(one.text) for one in documents] == [len(one.text) for one in running.documents]
        yield title, *(evaluate(tagger, documents).f1 for tagger in taggers)


def _commonest_rows(running: Running, best: Path) -> Iterator[Sequence[object]]:
    tagger = Tagger.load(best, careful=True)
    counts = Counter((span.label, span.text) for record in tagger.stream(running.documents) for span in record.spans)
    for label in tagger.labels:
        yield label, ", ".join([name for (own, name), _ in counts.most_common() if own == label][:15])


def report(title: str, running: Running, fast: Path, best: Path) -> None:
    table(title, ["model", "F1", "P", "R", f"{running.hardest} precision"], _rows(running, fast, best))
    table(f"{title}, respelled", ["spelling", "`fast`", "student", "careful"], _spelling_rows(running, fast, best))
    table(f"{title}, commonest names", ["type", "names"], _commonest_rows(running, best))


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    for title, running in corpora(options):
        learners = (running.data.learner(recipe, running.data.train) for recipe in ("fast", "best"))
        report(title, running, *(learner.ensure("candidate").folder for learner in learners))
