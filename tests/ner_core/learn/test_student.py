import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
import torch
import transformers

from ner_core import Record, Tagger
from ner_core.corpus.record_tables import read_records, write_records
from ner_core.learn import student as teaching
from ner_core.learn.job import Job, Run
from ner_core.learn.neural.transformer import Transformer
from ner_core.learn.selection import may_hold_mention
from ner_core.learn.teacher import lessons_file
from ner_core.stages.config import TrackConfig
from ner_core.tagging.features import Featurizer

FIRST = {"network": {"width": 16, "hidden": 8}, "training": {"max_steps": 40, "checks": 1}}


@pytest.fixture(scope="module")
def encoder(starter_inputs, tmp_path_factory):
    """A real BERT, tiny and untrained, in a folder."""
    folder = tmp_path_factory.mktemp("bert")
    characters = sorted({char for record in starter_inputs["zh"].gold for char in record.text})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "ha", "##noi", *characters]
    transformers.BertTokenizer({piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=32, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def settings(name):
    teacher = {"name": name, "max_steps": 30, "checks": 1, "pretrained_rate": 0.003, "units": 1500}
    return {"first_teacher": FIRST, "teacher": teacher, "student": {"max_steps": 100, "checks": 1}}


def test_each_unit_gets_the_encoders_state_of_its_first_piece(encoder):
    layer = Transformer(encoder, None, 0).eval()
    featurizer = Featurizer("vi", ("transformer",), pieces=layer.pieces)
    inputs, _ = featurizer.encode(featurizer.sentences([Record("商 " * 70), Record("Hanoi 唐")])).padded(
        torch.arange(2).numpy()
    )
    states = layer({name: torch.from_numpy(array) for name, array in inputs.items()})
    expected = layer.pretrained(**transformers.AutoTokenizer.from_pretrained(encoder)("Hanoi 唐", return_tensors="pt"))
    assert states.shape == (70, 2, 32)
    torch.testing.assert_close(states[:2, 1], expected.last_hidden_state[0, [1, 3]])


def test_eight_bits_keep_the_small_channels_beside_an_outsized_one(encoder):
    layer = Transformer(encoder, None, 0).eval()
    block, embeddings = layer.pretrained.encoder.layer[0], layer.pretrained.embeddings
    with torch.no_grad():
        embeddings.LayerNorm.bias[0] = 1000
        block.attention.self.value.weight[:, 0] = 0
    values = []
    block.attention.self.register_forward_hook(lambda module, inputs, _: values.append(module.value(inputs[0])))
    batch = {"pieces": torch.arange(7, 27).reshape(20, 1, 1), "lengths": torch.tensor([20])}
    layer(batch)
    layer.quantise(lambda: layer(batch))
    layer(batch)
    exact, *_, rounded = values
    assert 0 < (rounded - exact).norm() < 0.1 * exact.norm()


def test_only_the_lowest_layers_are_kept(tmp_path, encoder):
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path)
    whole = transformers.BertModel(transformers.BertConfig.from_pretrained(encoder, num_hidden_layers=3)).eval()
    whole.save_pretrained(tmp_path)
    ids = torch.tensor([[2, 7, 8, 3]])
    for depth, kept in {2: 2, 9: 3, None: 3}.items():
        states = Transformer(str(tmp_path), depth, 0).pretrained(ids).last_hidden_state
        torch.testing.assert_close(states, whole(ids, output_hidden_states=True).hidden_states[kept])


def test_the_teacher_labels_a_sentence_once_and_the_student_needs_neither_teacher(
    learner, starter_inputs, encoder, tmp_path
):
    pools = starter_inputs["zh"].pools
    first = learner("best", "zh", settings(encoder), tmp_path, dev=None, pools={"a": pools["a"]})
    taught = first.ensure("student").outcome.details["labelled_by/teacher"]
    messages = []
    second = learner("best", "zh", settings(encoder), tmp_path, dev=None, progress=messages.append)
    student = Tagger.load(second.ensure("candidate").path)
    texts = [record.text for record in read_records(lessons_file(second.ensure("teacher").path, 1.5))]
    assert len(set(texts)) == len(texts) > taught > 0
    assert not any(message.startswith("teacher: step") for message in messages)
    assert student.featurizer.names == second.recipe.network.features
    assert {"teacher", "base_model", "pool/a", "labels"} <= set(student.card["inputs"])


def test_a_teachers_version_follows_its_labels_and_not_the_teachers_before_it(
    learner, starter_inputs, encoder, tmp_path
):
    gold = starter_inputs["zh"].gold
    write_records(tmp_path / "few.parquet", gold[: len(gold) // 2])
    first, other, again = (
        learner("best", "zh", settings(encoder), tmp_path / "learning", dev=None, **labels).ensure("teacher")
        for labels in ({}, {"train": tmp_path / "few.parquet"}, {})
    )
    assert first.version == again.version != other.version
    assert again.reused


def test_the_first_teachers_mentions_only_make_up_a_shortfall(learner, encoder, tmp_path, monkeypatch):
    learning = learner("best", "zh", settings(encoder), tmp_path, dev=None)
    upstream = {name: learning.ensure(name).artifact for name in ("base_model", "teacher")}
    job = Job(learning.inputs, learning.recipe, Run(), "", tmp_path, {}, upstream, None)
    everything, report = teaching._taught(job)
    by_transformer = report["labelled_by/teacher"]
    assert sum(map(may_hold_mention, everything[by_transformer:])) > 3
    monkeypatch.setattr(teaching, "_ENOUGH", by_transformer + 3)
    fewer, _ = teaching._taught(job)
    assert sum(map(may_hold_mention, fewer[by_transformer:])) == 3


def test_without_its_encoder_the_pipeline_goes_on_with_the_first_teacher(learner, tmp_path):
    messages = []
    learning = learner("best", "zh", settings(str(tmp_path / "no/such/folder")), progress=messages.append)
    assert learning.ensure("candidate").outcome.scores.f1 > 0.2
    assert any("is not a model folder" in message for message in messages)
    assert "labelled_by/teacher" not in learning.ensure("student").outcome.details


def test_a_hub_that_refuses_is_asked_once(tmp_path):
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(503)

    script = "from ner_core.learn.encoders import why_unavailable; print(why_unavailable('some/encoder'))"
    with HTTPServer(("127.0.0.1", 0), Refusing) as hub:
        Thread(target=hub.serve_forever, args=(0.05,), daemon=True).start()
        variables = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        said = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
        hub.shutdown()
    assert "the hub did not give it" in said
    assert asked == ["/some/encoder/resolve/main/config.json"]


def test_a_teachers_folder_counts_from_the_project(tmp_path):
    (tmp_path / "mine").mkdir()
    for name, meant in {"mine": str(tmp_path / "mine"), "some/encoder": "some/encoder"}.items():
        given = {"language": "zh", "recipe": "best", "settings": {"teacher": {"name": name}}}
        assert TrackConfig.model_validate(given, context={"root": tmp_path}).learning_recipe.teacher.name == meant
