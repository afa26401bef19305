"""The relic tagger with no labelled sentence, trained as `evertag train` does from the dictionary and the documents."""

from ner_core.learn.learner import Learner

from benchmarks.data import arguments, log, relics
from benchmarks.tables import by_type
from ner_core import Tagger
from ner_core.learn.recipes import recipe_named


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--recipe", default="fast")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--tuning", action="store_true", help="score on train, and leave dev unread")
    options = parser.parse_args()
    data = relics(options)  # its inputs have no train labels, so they hold weak ones
    scored = data.train if options.tuning else data.scored
    learners = (
        Learner(data.inputs, recipe_named(options.recipe), data.work / "models", seed, log)
        for seed in range(options.seeds)
    )
    found = [record for one in learners for record in Tagger.load(one.ensure("candidate").folder, 1).stream(scored)]
    by_type("No labels", scored, {f"`{options.recipe}`": found})


if __name__ == "__main__":
    main()
