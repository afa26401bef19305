from itertools import islice

from ner_core import Record, Tagger
from ner_core.review.order import review_order


def test_doubt_comes_first_and_near_copies_do_not_crowd_the_queue(learner):
    trained = learner("fast", "zh")
    tagger = Tagger.load(trained.ensure("candidate").path)
    learned = [Record(record.text) for record in trained.inputs.gold]
    unseen = [Record(record.text) for record in trained.inputs.held_out]
    order = list(review_order(tagger, [*unseen, *learned, Record("")]))
    assert sorted(order) == list(range(len(unseen) + len(learned) + 1))
    assert sum(place < len(unseen) for place in order[:10]) >= 7  # a quarter, by chance

    copies = [Record(f"{unseen[order[0]].text}{number}") for number in range(20)]
    first = list(islice(review_order(tagger, [*copies, *unseen]), 10))
    assert 1 <= sum(place < len(copies) for place in first) <= 4
    assert list(review_order(tagger, [])) == []
