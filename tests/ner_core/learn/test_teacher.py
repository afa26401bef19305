import hashlib
import json
import random
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import huggingface_hub.constants
import numpy as np
import pytest
import torch
import transformers

from ner_core import EvertagError, Record
from ner_core.learn.job import NoEncoderError
from ner_core.learn.neural.eight_bits import export_in_eight_bits
from ner_core.learn.neural.transformer import Transformer
from ner_core.learn.recipes import Teacher
from ner_core.learn.teacher import load_encoder
from ner_core.tagging.features import Featurizer
from ner_core.tagging.pieces import NO_PIECE, Pieces
from ner_core.tagging.sentences import Sentences
from ner_core.tagging.stored_network import NETWORK, StoredNetwork, StoredTransformer

COMMIT = "a" * 40


@pytest.fixture(autouse=True)
def exact_arithmetic(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)


def inputs_of(layer, texts):
    featurizer = Featurizer("vi", ("transformer",), pieces=layer.pieces)
    return featurizer.encode(featurizer.sentences(list(map(Record, texts)))).padded(np.arange(len(texts)))[0]


def states_of(layer, inputs):
    return layer({name: torch.from_numpy(array) for name, array in inputs.items()})


def test_each_unit_gets_the_encoders_state_of_its_first_piece(encoder):
    layer = Transformer(encoder, None, 0).eval()
    states = states_of(layer, inputs_of(layer, ["商 " * 70, "Hanoi 唐"]))
    expected = layer.pretrained(**transformers.AutoTokenizer.from_pretrained(encoder)("Hanoi 唐", return_tensors="pt"))
    assert states.shape == (70, 2, 32)
    torch.testing.assert_close(states[:2, 1], expected.last_hidden_state[0, [1, 3]])


def test_eight_bits_keep_the_small_channels_beside_an_outsized_one_in_any_batch(encoder, tmp_path):
    layer, head = Transformer(encoder, None, 0).eval(), torch.nn.Linear(32, 5)
    with torch.no_grad():
        layer.pretrained.encoder.layer[0].output.LayerNorm.bias[0] = 1000
        head.weight[:, 0] = 0
        texts = ["商 唐 Hanoi " * 20, "唐 商 代"]
        exact = head(states_of(layer, inputs_of(layer, texts))).numpy()
    samples = [layer.pieces.blocks(inputs_of(layer, [text])["pieces"][:, 0])[0][0] for text in texts]
    export_in_eight_bits(layer.pretrained, head, np.arange(7, 27), samples, tmp_path / NETWORK)
    stored = StoredTransformer(StoredNetwork(tmp_path), layer.pieces, 2)
    rounded = stored(inputs_of(layer, texts))
    assert 0 < np.linalg.norm(rounded[:, 0] - exact[:, 0]) < 0.1 * np.linalg.norm(exact[:, 0])
    among_others = StoredTransformer(StoredNetwork(tmp_path), layer.pieces, 1)(
        inputs_of(layer, ["商 代 唐", texts[1], "代 代 代"])
    )
    assert np.array_equal(rounded[:3, 1], among_others[:, 1])
    assert np.array_equal(rounded[:3, 1], stored(inputs_of(layer, texts[1:]))[:, 0])


def test_only_the_lowest_layers_are_kept(tmp_path, encoder):
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path)
    whole = transformers.BertModel(transformers.BertConfig.from_pretrained(encoder, num_hidden_layers=3)).eval()
    whole.save_pretrained(tmp_path)
    ids = torch.tensor([[2, 7, 8, 3]])
    for depth, kept in {2: 2, 9: 3, None: 3}.items():
        states = Transformer(str(tmp_path), depth, 0).pretrained(ids).last_hidden_state
        torch.testing.assert_close(states, whole(ids, output_hidden_states=True).hidden_states[kept])


def test_phoberts_python_tokenizer_and_pickled_weights_load_and_give_the_same_pieces(tmp_path):
    pieces = ["hà", "nội", "hà@@", *"hànội", *(letter + "@@" for letter in "hànội")]
    (tmp_path / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in pieces))
    (tmp_path / "bpe.codes").write_text("h à</w> 9\nn ộ 8\nnộ i</w> 7\nh à 6\n")
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "PhobertTokenizer"}))
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    made = transformers.RobertaModel(transformers.RobertaConfig(vocab_size=18, max_position_embeddings=20, **sizes))
    made.config.save_pretrained(tmp_path)
    torch.save(made.state_dict(), tmp_path / "pytorch_model.bin")
    layer, original = (
        load_encoder(Teacher(name=str(tmp_path)), "vi"),
        transformers.AutoTokenizer.from_pretrained(tmp_path),
    )
    assert torch.equal(layer.pretrained.get_input_embeddings().weight, made.get_input_embeddings().weight)

    layer.pieces.save(tmp_path)
    dice = random.Random(0)
    words = ["hà", "nội", *("".join(dice.choices("hànộix", k=dice.randint(1, 4))) for _ in range(200))]
    rows = Pieces.load(tmp_path).encode(Sentences([Record(" ".join(words))], "vi"))
    expected = [original(word, add_special_tokens=False)["input_ids"] for word in words]
    assert [row[row != NO_PIECE].tolist() for row in rows] == expected
    assert len(states_of(layer, inputs_of(layer, [" ".join(words)]))) == len(words)


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return self.file.touch, ()


def test_pickled_weights_run_no_code(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "encoder", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save({"weight": Trap(tmp_path / "sprung")}, folder / "pytorch_model.bin")
    with pytest.raises(EvertagError, match="cannot be loaded as a text encoder"):
        load_encoder(Teacher(name=str(folder)), "zh")
    assert not (tmp_path / "sprung").exists()


@pytest.fixture
def hub(encoder, tmp_path, monkeypatch):
    """A hub on loopback that holds the encoder, and answers `status` for the files whose names end in `refused`."""

    class Files(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.path)
            file = encoder_folder / self.path.rpartition("/")[2]
            if self.path.endswith(server.refused):
                return self.send_error(server.status)
            body = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if body else 404)
            headers = {"ETag": hashlib.sha1(body).hexdigest(), "X-Repo-Commit": COMMIT, "Content-Length": len(body)}
            for name, value in (headers if body else headers | {"X-Error-Code": "EntryNotFound"}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_GET = do_HEAD

    encoder_folder = tmp_path / encoder
    with HTTPServer(("127.0.0.1", 0), Files) as server:
        server.asked, server.refused, server.status = [], (), 403
        address, constants = f"http://127.0.0.1:{server.server_port}", huggingface_hub.constants
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        for name, value in {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template}.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", address)
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_hub_that_refuses_is_asked_once(hub):
    hub.refused, hub.status = "", 503
    with pytest.raises(NoEncoderError, match="the hub did not give it"):
        load_encoder(Teacher(name="some/encoder"), "zh")
    assert [path for path in hub.asked if "some/encoder" in path] == ["/some/encoder/resolve/main/config.json"]


def test_refused_weights_are_unavailable_and_an_encoder_once_had_needs_no_hub(hub):
    hub.refused = ".safetensors"
    with pytest.raises(NoEncoderError, match="did not give all"):
        load_encoder(Teacher(name="some/encoder"), "zh")
    hub.refused = ()
    load_encoder(Teacher(name="some/encoder"), "zh")
    hub.refused, hub.status, hub.asked = "", 429, []
    assert load_encoder(Teacher(name="some/encoder"), "zh").size == 32
    assert hub.asked == []
