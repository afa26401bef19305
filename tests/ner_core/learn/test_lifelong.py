import numpy as np
import pytest

from ner_core import Record, Span, Tagger
from ner_core.corpus.record_tables import write_records
from ner_core.corpus.records import Words
from ner_core.learn.evidence import GOLD, count_mentions, count_occurrences, knowledge_of, summed
from ner_core.learn.lifelong import SNAPSHOT, hurts, read_frame
from ner_core.learn.mining import reliable
from ner_core.tagging.features import KNOWLEDGE
from ner_core.tagging.sentences import Sentences


def sentence(marked):
    """Words are parted by | and the one in brackets is a PER."""
    words = [word.strip("[]") for word in marked.split("|")]
    ends = (np.cumsum([len(word) + 1 for word in words]) - 1).tolist()
    named = [(end, word) for end, word, raw in zip(ends, words, marked.split("|"), strict=True) if raw != word]
    return Record(
        " ".join(words),
        [Span(end - len(word), end, "PER", word) for end, word in named],
        words=Words(ends, [""] * len(ends)),
    )


@pytest.fixture(scope="module")
def half(starter_inputs, tmp_path_factory):
    """The pools are made of the labels' own phrases, so there is something to mine only if some labels are left out."""
    write_records(table := tmp_path_factory.mktemp("half") / "train", starter_inputs["vi"].gold[::2])
    return table


def test_prefixes_and_names_are_counted_and_reach_the_right_units():
    sentences = Sentences(
        list(map(sentence, ["gặp|chủ tịch|[Lê An]", "chủ tịch|[Hòa]", "chủ tịch|hòa", "[Hoà]"])), "vi"
    )
    store = count_mentions(sentences, "news", names=True)
    facts = summed(store, count_occurrences(store["phrase"].tolist(), sentences))
    assert sorted(facts[["phrase", "kind", "count", "seen"]].itertuples(index=False, name=None)) == [
        ("Hòa", "name", 2, 2),
        ("Lê An", "name", 1, 1),
        ("chủ tịch", "prefix", 2, 3),
        ("gặp chủ tịch", "two-word prefix", 1, 1),
    ]
    no_vectors = np.zeros(0, np.uint64), np.zeros((0, 2), np.float32)
    values = knowledge_of(facts, ["PER"], no_vectors, "vi").values(
        Sentences([Record("chủ tịch Lê An"), Record("chủ tịch"), Record("hòa")], "vi")
    )
    assert values[:, 0].tolist() == [0, 0, 0.5, 0, 0, 0, 0]  # after the prefix, and never across sentences
    assert values[:, [4, 6]].tolist() == [[0, 0], [0, 0], [0.5, 0], [0, 0.5], [0, 0], [0, 0], [0, 0]]


def test_the_labels_have_the_last_word_on_a_phrase_that_they_hold():
    mined = Sentences(list(map(sentence, ["ông|[Lê An]", "gặp|[Xuân]"] * 2 + ["bà|[Mai]"])), "vi")
    store = count_mentions(mined, "news", names=True)
    labelled = Sentences([sentence("gặp|mùa|Xuân")], "vi")
    facts = reliable(store, count_occurrences(store["phrase"].tolist(), mined), labelled, min_count=2)
    assert sorted(facts["phrase"]) == ["Lê An", "ông"]


def test_any_fall_below_the_labels_own_score_hurts_but_above_it_only_a_clear_one():
    dev = [sentence("ông|[An]")] * 100

    def finding(count):
        return dev[:count] + [Record("ông An")] * (100 - count)

    assert [hurts(dev, finding(50), finding(50), finding(count)) for count in (49, 50, 51)] == [True, False, False]
    assert [hurts(dev, finding(50), finding(90), finding(count)) for count in (60, 89)] == [True, False]


def test_a_domain_that_hurts_on_dev_reaches_neither_later_snapshots_nor_the_candidate(learner, half, monkeypatch):
    verdicts = iter([False, True, False])
    monkeypatch.setattr("ner_core.learn.lifelong.hurts", lambda *readings: next(verdicts))
    learning = learner("deeplml", "vi", {"knowledge": {"min_count": 1}}, train=half)
    a, b, c = (learning.ensure("prefix_kb", domain) for domain in "abc")
    assert [one.outcome.left_out for one in (a, b, c)] == [False, True, False]
    assert (a.path / KNOWLEDGE).read_bytes() == (b.path / KNOWLEDGE).read_bytes()
    assert {domain for domains in read_frame(c.path / SNAPSHOT)["domains"] for domain in domains} == {GOLD, "a", "c"}
    assert (learning.ensure("candidate").path / KNOWLEDGE).read_bytes() == (c.path / KNOWLEDGE).read_bytes()


def test_a_snapshot_holds_the_labels_knowledge_and_what_was_mined_often_enough(learner, half):
    learning = learner("deeplml", "vi", train=half, dev=None)
    last = learning.ensure("prefix_kb", "c")
    facts = read_frame(last.path / SNAPSHOT)
    mined = facts[[GOLD not in domains for domains in facts["domains"]]]
    assert len(mined) > 0
    assert mined["count"].min() == 2
    assert (facts["count"] <= facts["seen"]).all()
    assert {domain for domains in mined["domains"] for domain in domains} == set("abc")
    texts = " ".join(record.text for record in learning.inputs.unlabelled)
    assert all(texts.count(phrase) >= count for phrase, count in zip(mined["phrase"], mined["count"], strict=True))

    base, candidate = (Tagger.load(learning.ensure(name).path) for name in ("base_model", "candidate"))
    assert len(candidate.featurizer.knowledge.keys) == facts["key"].nunique() > len(base.featurizer.knowledge.keys)


def test_a_snapshot_depends_on_its_own_and_earlier_domains_only(learner, starter_inputs):
    pools = starter_inputs["vi"].pools
    before = {domain: learner("deeplml", "vi").ensure("prefix_kb", domain) for domain in "cab"}
    changed = learner("deeplml", "vi", pools={**pools, "b": pools["c"], "c": pools["b"]})
    assert [changed.ensure("prefix_kb", domain).version == before[domain].version for domain in "abc"] == [
        True,
        False,
        False,
    ]

    messages = []
    learner("deeplml", "vi", pools={**pools, "d": pools["a"]}, progress=messages.append).ensure("prefix_kb", "d")
    assert {message.split(":")[0] for message in messages if "made" in message} == {"prefix_kb[d]"}
