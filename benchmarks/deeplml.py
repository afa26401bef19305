"""The DeepLML-NER paper's experiments on VLSP 2018 and Dantri articles. A second call keeps the trained models.

Every run goes through its whole schedule with no dev set, so nothing chooses an epoch or a snapshot. As in the paper,
the baseline Kt is the same network with no mined knowledge.
"""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.data import DataSet, arguments, vlsp
from benchmarks.running import dantri_articles
from benchmarks.tables import table
from ner_core import Record, Tagger
from ner_core.corpus.units import text_keys
from ner_core.learn.cross_domain import domain_of, left_out_domains
from ner_core.learn.evaluation import paired_interval, score
from ner_core.learn.mining import Miner
from ner_core.learn.vectors import load_vectors

KT, DANTRI, OWN, TAGGED = "Kt", "+ Dantri", "+ the domain's own text", "+ the text to be tagged"
_POOL = 10_000  # sentences of each Dantri domain
_MINED_IN_A_FOLD = 2000  # of those


class Fold(NamedTuple):
    name: str
    scored: list[Record]
    found: dict[str, list[Record]]  # by what the tagger knew


def prepared(options: argparse.Namespace) -> tuple[DataSet, list[Record]]:
    """VLSP with a pool for each Dantri domain, and the running articles, of which no sentence is in a pool."""
    data, articles = vlsp(options), dantri_articles(options).documents
    keys = text_keys([sentence.text for sentence in data.sentences(articles)], data.lang)
    config = {**data.config, "pool": {"size": _POOL}}
    return replace(data, held_out=np.union1d(data.held_out, keys), config=config).segmented(), articles


def _miner(data: DataSet, recipe: str, train: Sequence[Record]) -> Miner:
    learner = data.learner(recipe, train)
    frozen, vectors = learner.ensure("base_model").folder, learner.ensure("word_vectors").folder
    settings = learner.recipe
    return Miner(
        Tagger.load(frozen, 1), load_vectors(vectors), learner.inputs.gold, settings.knowledge, settings.training.names
    )


def _growing(miner: Miner, texts: Mapping[str, Sequence[Record]]) -> Iterator[tuple[str, Tagger]]:
    """The tagger with the labels' knowledge, and after each text in turn is mined. Mining reads no label."""
    yield KT, miner.frozen
    memory = miner.unmined()
    for name, records in texts.items():
        memory = miner.absorb(memory, records, name)[0]
        yield name, miner.tagger(memory.facts)


def _dantri(data: DataSet, each: int) -> list[Record]:
    return [record for pool in data.inputs.pools.values() for record in data.inputs.read(pool)[:each]]


def _apart(records: Sequence[Record], domain: str) -> tuple[list[Record], list[Record]]:
    return [r for r in records if domain_of(r) == domain], [r for r in records if domain_of(r) != domain]


def leaving_out(data: DataSet, domain: str, recipe: str = "deeplml") -> tuple[Fold, Fold]:
    """Trained on the other nine domains, and scored on this one and on those nine."""
    (own, train), (scored, within) = _apart(data.train, domain), _apart(data.scored, domain)
    shared = {sentence.text for sentence in data.sentences(scored)}
    own = [sentence for sentence in data.sentences(own) if sentence.text not in shared]
    texts = {DANTRI: _dantri(data, _MINED_IN_A_FOLD), OWN: own, TAGGED: data.sentences(scored)}
    taggers = dict(_growing(_miner(data, recipe, train), texts))
    return (
        Fold(domain, scored, {name: list(tagger.stream(scored)) for name, tagger in taggers.items()}),
        Fold(domain, within, {name: list(taggers[name].stream(within)) for name in (KT, OWN)}),
    )


def all_domains(data: DataSet, articles: list[Record]) -> tuple[Fold, Fold]:
    """Trained on all ten domains, and scored on Dantri's running text and on VLSP."""
    texts = {DANTRI: _dantri(data, _POOL), TAGGED: data.sentences(articles)}
    taggers = dict(_growing(_miner(data, "deeplml", data.train), texts))
    return (
        Fold("Dantri", articles, {name: list(tagger.stream(articles)) for name, tagger in taggers.items()}),
        Fold("VLSP", data.scored, {name: list(taggers[name].stream(data.scored)) for name in (KT, DANTRI)}),
    )


def report(title: str, folds: Sequence[Fold]) -> None:
    scores = [[score(fold.scored, found).f1 for found in fold.found.values()] for fold in folds]
    rows = [(fold.name, *row) for fold, row in zip(folds, scores, strict=True)]
    rows += [("mean", *map(fmean, zip(*scores, strict=True)))] * (len(rows) > 1)
    gold, parts = [record for fold in folds for record in fold.scored], [len(fold.scored) for fold in folds]
    pooled = {name: list(chain(*(fold.found[name] for fold in folds))) for name in folds[0].found}
    gains = [paired_interval(gold, pooled[KT], found, parts=parts) for name, found in pooled.items() if name != KT]
    table(title, ["", *pooled], [*rows, ("gain over Kt", "", *gains)])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--default-folds", type=int, default=4, help="folds for the paper's own settings")
    options = parser.parse_args()
    if not options.dantri:
        parser.error("give --dantri")
    data, articles = prepared(options)
    for fold in all_domains(data, articles):
        report(f"Trained on all ten domains, scored on {fold.name}", [fold])
    domains = left_out_domains(data.train, data.scored)
    across, within = zip(*(leaving_out(data, domain) for domain in domains), strict=True)
    report("Cross-domain", across)
    report("In-domain: trained and scored on the same nine (Table 7)", within)
    report(
        "`deeplml-default`", [leaving_out(data, one, "deeplml-default")[0] for one in domains[: options.default_folds]]
    )


if __name__ == "__main__":
    main()
