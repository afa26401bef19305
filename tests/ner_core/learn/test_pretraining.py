import gzip
import struct

import numpy as np
import pytest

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


@pytest.mark.parametrize("name", ["given.vec", "given.bin", "given.bin.gz"])
def test_a_users_word2vec_file_gives_each_word_its_vector(learner, tmp_path, name):
    given = {"Hà_Nội": (2, 0), "ông": (-1, 1), "hoà": (-1, -1)}
    spelled = (lambda x, y: struct.pack("<2f", x, y)) if ".bin" in name else (lambda x, y: f"{x} {y}.0 \r".encode())
    content = b"3 2\n" + b"".join(word.encode() + b" " + spelled(*vector) + b"\n" for word, vector in given.items())
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    keys, vectors = load_vectors(
        learner("deeplml", "vi", {"vectors": {"path": tmp_path / name}}).ensure("word_vectors").path
    )
    featurizer = Featurizer("vi", ("vectors",), {"vectors": keys})
    rows = featurizer.encode(featurizer.sentences([Record("Ông ở Hà Nội"), Record("hòa")])).columns["vectors"][:, 1]
    assert rows[1] == 0
    assert np.sign(vectors[rows[[0, 2, 3, 4]] - 1]).tolist() == [[-1, 1], [1, 0], [1, 0], [-1, -1]]


def test_words_in_like_places_get_like_vectors(learner, tmp_path):
    people, places = ["An", "Bình", "Cúc"], ["Huế", "Vinh", "Đông"]
    texts = [f"ông {one} nói rằng tỉnh {other} có mưa ." for one in people for other in places]
    write_records(tmp_path / "pool", list(map(Record, texts)))
    made = learner("deeplml", "vi", {}, tmp_path / "work", pools={"a": tmp_path / "pool"}).ensure("word_vectors")
    keys, vectors = load_vectors(made.path)
    featurizer = Featurizer("vi", ("vectors",), {"vectors": keys})
    rows = featurizer.encode(featurizer.sentences(list(map(Record, people + places)))).columns["vectors"][:, 0]
    alike = np.corrcoef(vectors[rows - 1])
    assert rows.all()
    assert min(alike[:3, :3].min(), alike[3:, 3:].min()) > alike[:3, 3:].max()


@pytest.mark.parametrize("content", ["not vectors", "", "2 2\na 1 2\n", "2 2\na 1 2\nb 1\n"])
def test_a_file_that_is_not_word2vec_is_named(learner, tmp_path, content):
    (tmp_path / "notes.txt").write_text(content)
    with pytest.raises(EvertagError, match=r"notes\.txt is not a word2vec file"):
        learner("deeplml", "vi", {"vectors": {"path": tmp_path / "notes.txt"}}).ensure("word_vectors")
