"""The `fast` recipe beside CRFsuite. It runs its whole schedule, so no set chooses an epoch."""

from collections.abc import Iterator, Sequence

from benchmarks.contenders import crfsuite
from benchmarks.data import DataSet, arguments, relics, resume, split_off, vlsp
from benchmarks.tables import table
from ner_core.learn.evaluation import paired_interval, score


def compare(title: str, data: DataSet, seeds: int, labels: int | None = None) -> Sequence[object]:
    ours, theirs = [], []
    for seed in range(seeds):
        train = split_off(data.train, labels, seed)[0] if labels else data.train
        ours += data.predictions(data.learner("fast", train, seed=seed))
        theirs += crfsuite.trained(train, data.lang)([record.text for record in data.scored])
    scores = (score(data.scored * seeds, found).f1 for found in (theirs, ours))
    return title, seeds, *scores, paired_interval(data.scored, theirs, ours)


def main() -> None:
    options = arguments(__doc__).parse_args()

    def rows() -> Iterator[Sequence[object]]:
        for dictionary in (True, False):
            data, name = relics(options, dictionary), "relics dev" if dictionary else "relics dev, no dictionary"
            yield compare(name, data, 3)
            yield compare(f"{name}, 200 labels", data, 3, 200)
        yield compare("Resume test", resume(options), 1)
        if options.vlsp:
            yield compare("VLSP 2018 dev", vlsp(options), 1)

    table("F1", ["data", "seeds", "CRFsuite", "`fast`", "lead (95% interval)"], rows())


if __name__ == "__main__":
    main()
