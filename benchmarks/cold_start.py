"""The relic tagger with no labelled sentence, trained as `evertag train` does from the dictionary and the documents."""

from benchmarks.data import arguments, relics
from benchmarks.tables import by_type
from ner_core import Tagger


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--recipe", default="fast")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--tuning", action="store_true", help="score on train, and leave dev unread")
    options = parser.parse_args()
    data = relics(options)
    scored = data.train if options.tuning else data.scored
    learners = (data.learner(options.recipe, (), seed=seed) for seed in range(options.seeds))
    found = [record for one in learners for record in Tagger.load(one.ensure("candidate").folder, 1).stream(scored)]
    by_type("No labels", scored, {f"`{options.recipe}`": found})


if __name__ == "__main__":
    main()
