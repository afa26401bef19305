import numpy as np
import pytest
from gensim.models import KeyedVectors

from ner_core import EvertagError, Record
from ner_core.corpus.record_tables import read_records, write_records
from ner_core.learn.vectors import load_vectors
from ner_core.tagging.features import Featurizer


def test_elmo_learns_stands_while_little_is_new_and_then_goes_on(learner, starter_inputs, tmp_path):
    pools = starter_inputs["zh"].pools
    write_records(tmp_path / "few", read_records(pools["c"])[:5])

    def elmo(**chosen):
        return learner("scrner", "zh", folder=tmp_path / "learning", pools=chosen).ensure("elmo")

    first = elmo(a=pools["a"], b=pools["b"])
    assert first.outcome.details["held_out_perplexity"] < first.outcome.details["vocabulary"] / 1.5
    standing = elmo(a=pools["a"], b=pools["b"], c=tmp_path / "few")
    assert (standing.version, standing.reused) == (first.version, True)
    grown = elmo(**pools)
    assert grown.outcome.details["continued_from"] == first.version != grown.version
    assert elmo(**pools).version == grown.version


@pytest.mark.parametrize("name", ["words.txt", "words.bin"])
def test_a_users_word2vec_file_gives_each_word_its_vector(learner, tmp_path, name):
    given = KeyedVectors(2)
    given.add_vectors(["Hà_Nội", "ông", "hoà"], np.array([[2.0, 0], [-1, 1], [-1, -1]]))
    given.save_word2vec_format(str(tmp_path / name), binary=name.endswith("bin"))
    keys, vectors = load_vectors(
        learner("deeplml", "vi", {"vectors": {"path": tmp_path / name}}).ensure("word_vectors").path
    )
    featurizer = Featurizer("vi", ("vectors",), {"vectors": keys})
    rows = featurizer.encode(featurizer.sentences([Record("Ông ở Hà Nội"), Record("hòa")])).columns["vectors"][:, 1]
    assert rows[1] == 0
    assert np.sign(vectors[rows[[0, 2, 3, 4]] - 1]).tolist() == [[-1, 1], [1, 0], [1, 0], [-1, -1]]


def test_a_file_that_is_not_word2vec_is_named(learner, tmp_path):
    (tmp_path / "notes.txt").write_text("not vectors")
    with pytest.raises(EvertagError, match=r"notes\.txt is not a word2vec file"):
        learner("deeplml", "vi", {"vectors": {"path": tmp_path / "notes.txt"}}).ensure("word_vectors")
