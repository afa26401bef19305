"""The DeepLML-NER paper's experiments on VLSP 2018 and Dantri articles. A second call resumes.

Every run goes through its whole schedule, so no set chooses an epoch. As in the paper, "BiLSTM-CRF" is the same
network with no mined knowledge.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.contenders import crfsuite
from benchmarks.data import DataSet, arguments, vlsp
from benchmarks.learner import Learner
from benchmarks.tables import table
from ner_core import Record, Tagger
from ner_core.corpus.record_tables import read_records, write_records
from ner_core.learn.candidate import best_tagger
from ner_core.learn.cross_domain import domain_of, left_out_domains
from ner_core.learn.evaluation import paired_interval, score
from ner_core.learn.evidence import knowledge_of
from ner_core.learn.lifelong import GOLD_FACTS, SNAPSHOT, read_frame
from ner_core.learn.plots import plot_lines
from ner_core.learn.vectors import load_vectors
from ner_core.stages.labels import LabelsResult
from ner_core.stages.pools import POOL, PoolResult, pool
from ner_core.stages.stage import Work
from ner_core.store.files import fingerprint
from ner_core.store.versions import Versions
from ner_core.tagging.knowledge import NAME

CRF, BASE, PREFIXES, NAMES, FULL = "CRFsuite", "BiLSTM-CRF (Kt)", "+ prefixes", "+ names", "DeepLML (both)"
_FEWER = {"knowledge": {"sentences": 4000}}  # of each domain, for the variants
Predictions = dict[str, list[Record]]


class Fold(NamedTuple):
    domain: str
    train: list[Record]  # of the other domains
    scored: list[Record]


def _fold(data: DataSet, domain: str) -> Fold:
    train = [record for record in data.train if domain_of(record) != domain]
    return Fold(domain, train, [record for record in data.scored if domain_of(record) == domain])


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


def _unfiltered_pool(work: Work) -> PoolResult:
    """All of the domain's sentences, with none of the paper's filters."""
    texts, keys = work.track.tables(work.domain).sentences.read(["text", "key"]).columns
    keys, places = np.unique(keys.to_numpy(), return_index=True)
    texts = texts.take(places[~np.isin(keys, work.need(LabelsResult).held_out_keys())]).to_pylist()
    versions = Versions(work.track.paths.pool(work.domain))
    folder = versions.publish(lambda draft: write_records(draft / POOL, list(map(Record, texts))))
    counts = {"sentences": len(texts), "waiting": 0, "sentences_segmented": 0, "dropped": {}, "refused": {}}
    return PoolResult(version=folder.name, summary=f"{len(texts):,} sentences", path=folder, **counts)


def _variants(data: DataSet, chosen: Sequence[Fold]) -> None:
    variants = {
        "`deeplml`": (data, "deeplml"),
        "no sentence filters": (
            replace(data, changed_stages=[replace(pool, make=_unfiltered_pool, code=-1)]),
            "deeplml",
        ),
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
    crossed = [_fold(data, domain) for domain in left_out_domains(data.train, data.scored)]
    _compared("All ten domains", data, [Fold("none", data.train, data.scored)])
    _compared("Cross-domain", data, crossed)
    _growth(data, crossed, options.plot)
    within = [fold._replace(scored=[r for r in data.scored if domain_of(r) != fold.domain]) for fold in crossed]
    _compared("In-domain: trained and scored on the same nine (Table 7)", data, within[: options.in_domain_folds])
    _variants(data, crossed[: options.variant_folds])


if __name__ == "__main__":
    main()
