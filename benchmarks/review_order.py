"""How many labelled characters the review queue's order saves over random order.

The training set plays the pool, and its labels are revealed as sentences are chosen. Both orders start from the same
random sentences and train the same short `fast` model. Trained models are kept in --work, so a second call resumes.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

from benchmarks import data as data_sets
from benchmarks.data import DataSet, arguments, split_off
from benchmarks.tables import table
from ner_core import Record, Tagger
from ner_core.learn.evaluation import paired_interval, score
from ner_core.learn.plots import plot_lines
from ner_core.review.order import review_order

SENTENCES = {"relics": 600, "vlsp": 3000}  # in random order, these make the whole budget
SHARES = (1 / 8, 1 / 4, 3 / 8, 1 / 2, 1)  # of the budget, after each round
Curve = dict[float, list[Record]]  # the predictions at each share


def _within(order: Iterable[Record], characters: float) -> list[Record]:
    taken = []
    for record in order:
        if (characters := characters - len(record.text)) < 0:
            break
        taken.append(record)
    return taken


def simulate(data: DataSet, seed: int, steps: int, shares: Sequence[float]) -> tuple[Curve, Curve, int]:
    """Random order's curve, the queue's, and the budget in characters."""
    pool = data.sentences(data.train)
    random.Random(seed).shuffle(pool)
    budget = sum(len(record.text) for record in pool[: SENTENCES[data.name]])

    def trained(labelled: Sequence[Record]) -> Tagger:
        settings = {"training": {"min_steps": steps, "max_steps": steps}}
        return Tagger.load(data.learner("fast", labelled, (), settings, seed).ensure("candidate").folder, 1)

    labelled = _within(pool, budget * shares[0])
    taggers = [trained(labelled)]
    for share in shares[1:]:
        known = {record.text for record in labelled}
        rest = list({record.text: record for record in pool if record.text not in known}.values())
        order = review_order(taggers[-1], [Record(record.text) for record in rest])
        labelled = _within([*labelled, *(rest[place] for place in order)], budget * share)
        taggers.append(trained(labelled))
    queue = {share: list(tagger.stream(data.scored)) for share, tagger in zip(shares, taggers, strict=True)}
    chance = {
        share: list(trained(_within(pool, budget * share)).stream(data.scored)) for share in (shares[0], 1 / 2, 1)
    }
    return chance, queue, budget


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--set", choices=SENTENCES, default="relics")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=400, help="of each training run")
    parser.add_argument("--half", action="store_true", help="stop the queue at half the budget")
    parser.add_argument("--tuning", action="store_true", help="score on a fifth of train, and leave dev unread")
    parser.add_argument("--plot", type=Path, help="a PNG to draw the curves in")
    options = parser.parse_args()
    data = getattr(data_sets, options.set)(options)
    if options.tuning:
        scored, train = split_off(data.train, len(data.train) // 5)
        data = replace(data, train=train, scored=scored)
    shares = SHARES[:-1] if options.half else SHARES
    chances, queues, budgets = zip(
        *(simulate(data, seed, options.steps, shares) for seed in range(options.seeds)), strict=True
    )

    def f1s(curves: Sequence[Curve]) -> dict[int, float]:
        at = {share: mean(score(data.scored, curve[share]).f1 for curve in curves) for share in curves[0]}
        return {round(share * mean(budgets)): f1 for share, f1 in at.items()}

    lines = {"random": f1s(chances), "queue": f1s(queues)}
    sizes = sorted({size for line in lines.values() for size in line})
    rows = [[f"{size:,}", *(line.get(size, "") for line in lines.values())] for size in sizes]
    table(f"{data.name}: mean F1 of {options.seeds} seeds", ["labelled characters", *lines], rows)
    halved = [record for curve in queues for record in curve[1 / 2]]
    leads = [
        (name, paired_interval(data.scored, [record for curve in chances for record in curve[share]], halved))
        for name, share in (("half", 1 / 2), ("the whole", 1))
    ]
    table("The queue at half the budget", ["against random order at", "lead (95% interval)"], leads)
    if options.plot:
        plot_lines(options.plot, lines, "labelled characters", "F1")


if __name__ == "__main__":
    main()
