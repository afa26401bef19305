"""A model in training, and the folder that it is saved as."""

import warnings
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.numpy import save_file
from safetensors.torch import load_file
from torch import Tensor, nn

from ner_core.corpus.records import Record
from ner_core.learn.neural.network import Network, Pretrained
from ner_core.learn.neural.rounded_table import RoundedTable
from ner_core.learn.neural.settings import NetworkSettings
from ner_core.learn.neural.weights import learned_weights, save_tensors
from ner_core.store.files import read_json, write_json
from ner_core.tagging.features import Featurizer
from ner_core.tagging.sieve import SIEVE, Sieve
from ner_core.tagging.stored_network import NETWORK
from ner_core.tagging.tagger import Tagger
from ner_core.tagging.tags import Tagset

WEIGHTS = "weights.safetensors"  # only training reads it; tagging reads network.onnx


@dataclass(frozen=True)
class Model:
    featurizer: Featurizer
    tagset: Tagset
    network: Network
    sieve: Sieve | None = None

    def tagger(self) -> Tagger:
        """The same tagging code as a loaded model's, over the torch network."""
        moves = self.network.crf.moves().numpy(force=True)
        return Tagger(self.featurizer, self.tagset, moves, self.network.emissions, sieve=self.sieve)

    def save(self, folder: Path, card: Mapping[str, Any]) -> None:
        self._describe(folder, card)
        save_tensors(learned_weights(self.network), folder / WEIGHTS)
        self._export(folder / NETWORK)
        if self.sieve:
            save_file(self.sieve._asdict(), folder / SIEVE)

    def save_transformer(self, folder: Path, card: Mapping[str, Any], samples: Sequence[str]) -> None:
        """For tagging only, in 8 bits that are scaled to some sentences. The network is of no use afterwards."""
        from ner_core.learn.neural.eight_bits import export_in_eight_bits

        self._describe(folder, card)
        network, pieces = self.network, self.featurizer.pieces
        assert pieces and network.projection
        read = (self.featurizer.sentences([Record(text)]) for text in (" ".join(samples), *samples))
        passage, *sentences = (pieces.blocks(pieces.encode(one))[0][0] for one in read)
        encoder, head = network.dense[0].get_submodule("pretrained"), nn.Sequential(network.projection, network.head)
        export_in_eight_bits(encoder, head, passage, sentences, folder / NETWORK)

    def _describe(self, folder: Path, card: Mapping[str, Any]) -> None:
        about = {"lang": self.featurizer.lang, "labels": self.tagset.labels, "network": asdict(self.network.settings)}
        write_json(folder / "model.json", {**card, **about})
        self.featurizer.save(folder)
        save_tensors({"transitions": self.network.crf.moves()}, folder / "crf.safetensors")

    @classmethod
    def load(cls, folder: Path, given: Pretrained, device: torch.device) -> Model:
        card, featurizer = read_json(folder / "model.json"), Featurizer.load(folder)
        tagset = Tagset(tuple(card["labels"]))
        network = Network(NetworkSettings(**card["network"]), featurizer, tagset, given)
        network.load_state_dict(network.state_dict() | load_file(folder / WEIGHTS))
        return cls(featurizer, tagset, network.to(device))

    def _rounded(self) -> Network:
        """The network with its features' embeddings, which are nearly all of its size, in 8 bits."""
        if not (categories := self.network.categories):
            return self.network
        shared = {id(part): part for part in self.network.children() if part is not categories}
        network = deepcopy(self.network, shared)
        network.set_submodule("categories.table", RoundedTable(categories.table.weight.detach()))
        return network

    def _export(self, path: Path) -> None:
        encoded = self.featurizer.encode(self.featurizer.sentences([Record("a b c"), Record("a b")]))
        inputs = self.network.tensors(encoded.padded(torch.arange(2).numpy())[0])
        axes = {name: {0: "steps", 1: "sentences"} for name in encoded.columns} | {"lengths": {0: "sentences"}}
        with warnings.catch_warnings():
            # The tracing exporter is deprecated, but the new one unrolls an LSTM to a fixed number of steps.
            warnings.simplefilter("ignore")
            graph = _Emissions(self._rounded(), list(inputs)).eval()
            torch.onnx.export(
                graph, tuple(inputs.values()), path, input_names=list(inputs), dynamic_axes=axes, dynamo=False
            )


class _Emissions(nn.Module):
    def __init__(self, network: Network, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.network(dict(zip(self.names, inputs, strict=True)))[0]
