"""The DeepLML-NER paper's experiments on VLSP 2018 and Dantri articles. A second call resumes.

Every run goes through its whole schedule, so no set chooses an epoch. As in the paper, "BiLSTM-CRF" is the same
network with no mined knowledge.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from ner_core.learn.learner import Learner

from benchmarks.contenders import crfsuite
from benchmarks.data import DataSet, arguments, vlsp
from benchmarks.tables import table
from ner_core import Record, Tagger
from ner_core.corpus.record_tables import read_records, write_records
from ner_core.corpus.units import text_keys
from ner_core.formats.documents import read_documents
from ner_core.learn.candidate import best_tagger
from ner_core.learn.cross_domain import Fold, domain_of, folds
from ner_core.learn.evaluation import paired_interval, score
from ner_core.learn.evidence import knowledge_of
from ner_core.learn.lifelong import GOLD_FACTS, SNAPSHOT, read_frame
from ner_core.learn.plots import plot_lines
from ner_core.learn.vectors import load_vectors
from ner_core.store.files import fingerprint
from ner_core.tagging.knowledge import NAME

CRF, BASE, PREFIXES, NAMES, FULL = "CRFsuite", "BiLSTM-CRF (Kt)", "+ prefixes", "+ names", "DeepLML (both)"
_FEWER = {"knowledge": {"sentences": 4000}}  # of each domain, for the variants
Predictions = dict[str, list[Record]]


def _crfsuite(data: DataSet, train: Sequence[Record], scored: Sequence[Record]) -> list[Record]:
    """It tags all of dev once, and that is kept."""
    path = data.work / "crfsuite" / f"{fingerprint([record.text for record in train])}.parquet"
    if not path.exists():
        write_records(path, crfsuite.trained(train, data.lang)([record.text for record in data.scored]))
    by_text = {record.text: record for record in read_records(path)}
    return [by_text[record.text] for record in scored]


def _taggers(learner: Learner) -> dict[str, Tagger]:
    base = Tagger.load(learner.ensure("base_model").folder, 1)
    last = learner.ensure("prefix_kb", learner.partitions("prefix_kb")[-1])
    gold, facts = read_frame(last.folder / GOLD_FACTS), read_frame(last.folder / SNAPSHOT)
    mined, vectors = facts[len(gold) :], load_vectors(learner.ensure("word_vectors").folder)
    parts = {PREFIXES: mined[mined["kind"] != NAME], NAMES: mined[mined["kind"] == NAME], FULL: mined}
    known = {name: knowledge_of(pd.concat([gold, part]), base.labels, vectors, "vi") for name, part in parts.items()}
    return {BASE: base} | {name: base.with_knowledge(knowledge) for name, knowledge in known.items()}


def _predictions(data: DataSet, fold: Fold) -> Predictions:
    found = {name: list(one.stream(fold.scored)) for name, one in _taggers(data.learner("deeplml", fold.train)).items()}
    return {CRF: _crfsuite(data, fold.train, fold.scored), **found}


def _compared(title: str, data: DataSet, chosen: Sequence[Fold]) -> None:
    results = [_predictions(data, fold) for fold in chosen]
    scores = [
        [score(fold.scored, found).f1 for found in one.values()] for fold, one in zip(chosen, results, strict=True)
    ]
    rows = [(fold.domain, *row) for fold, row in zip(chosen, scores, strict=True)]
    means = [("mean", *map(fmean, zip(*scores, strict=True)))] * (len(rows) > 1)
    table(title, ["left out", *results[0]], rows + means)
    gold, parts = [record for fold in chosen for record in fold.scored], [len(fold.scored) for fold in chosen]
    pooled = {name: list(chain(*(one[name] for one in results))) for name in results[0]}
    gains = [paired_interval(gold, pooled[BASE], pooled[name], parts=parts) for name in (PREFIXES, NAMES, FULL)]
    table("Gain over Kt, with its 95% interval", [PREFIXES, NAMES, FULL], [gains])


def _growth(data: DataSet, chosen: Sequence[Fold], plot: Path) -> None:
    curves = []
    for fold in chosen:
        learner = data.learner("deeplml", fold.train)
        results = [learner.ensure("base_model"), *(learner.ensure("prefix_kb", name) for name in data.inputs.pools)]
        curves.append([score(fold.scored, list(best_tagger(one).stream(fold.scored))).f1 for one in results])
    plot_lines(plot, {"cross-domain mean": dict(enumerate(np.mean(curves, 0)))}, "domains absorbed", "F1")


def _unfiltered(data: DataSet, dantri: Path) -> DataSet:
    """Pools of all sentences, with none of the paper's filters."""
    pools = {domain: data.work / "unfiltered" / f"{domain}.parquet" for domain in data.inputs.pools}
    labelled = text_keys([record.text for record in data.sentences([*data.train, *data.scored])], data.lang)
    for domain, path in pools.items():
        if not path.exists():
            found = data.sentences([Record(one.text) for one in read_documents(dantri / domain, data.lang)])
            keys, places = np.unique(text_keys([record.text for record in found], data.lang), return_index=True)
            write_records(path, [found[place] for place in places[~np.isin(keys, labelled)]])
    return replace(data, inputs=replace(data.inputs, pools=pools))


def _variants(data: DataSet, chosen: Sequence[Fold], dantri: Path) -> None:
    variants = {
        "`deeplml`": (data, "deeplml"),
        "no sentence filters": (_unfiltered(data, dantri), "deeplml"),
        "`deeplml-default`": (data, "deeplml-default"),
        "`deeplml-adjusted`": (data, "deeplml-adjusted"),
    }

    def mean_f1(source: DataSet, recipe: str, stage: str) -> float:
        taggers = (
            Tagger.load(source.learner(recipe, fold.train, (), _FEWER).ensure(stage).folder, 1) for fold in chosen
        )
        return fmean(score(f.scored, list(one.stream(f.scored))).f1 for f, one in zip(chosen, taggers, strict=True))

    rows = ((name, *(mean_f1(*how, stage) for stage in ("base_model", "candidate"))) for name, how in variants.items())
    table(f"Filters and settings, leaving out {', '.join(fold.domain for fold in chosen)}", ["run", BASE, FULL], rows)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--in-domain-folds", type=int, default=3)
    parser.add_argument("--variant-folds", type=int, default=1, help="folds for the filters and settings")
    parser.add_argument("--plot", type=Path, default=Path("docs/images/domains-absorbed.png"))
    options = parser.parse_args()
    if not options.dantri:
        parser.error("give --dantri")
    data = vlsp(options).segmented()
    crossed = list(folds(data.train, data.scored))
    _compared("All ten domains", data, [Fold("none", data.train, data.scored)])
    _compared("Cross-domain", data, crossed)
    _growth(data, crossed, options.plot)
    within = [fold._replace(scored=[r for r in data.scored if domain_of(r) != fold.domain]) for fold in crossed]
    _compared("In-domain: trained and scored on the same nine (Table 7)", data, within[: options.in_domain_folds])
    _variants(data, crossed[: options.variant_folds], options.dantri)


if __name__ == "__main__":
    main()
