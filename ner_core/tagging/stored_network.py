"""Trained networks as ONNX Runtime runs them: from padded inputs to [steps, sentences, tags] scores."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ner_core.corpus.hashing import Array

if TYPE_CHECKING:
    from ner_core.tagging.pieces import Pieces

NETWORK = "network.onnx"
_SLOWER = ["SkipLayerNormFusion"]  # than the two steps that it joins, on a CPU


class StoredNetwork:
    def __init__(self, folder: Path) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.folder = folder.resolve()
        self._session = onnxruntime.InferenceSession(
            folder / NETWORK, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER
        )
        self._names = [node.name for node in self._session.get_inputs()]

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        return self._session.run(None, {name: inputs[name] for name in self._names})[0]


class StoredTransformer:
    """It reads each sentence alone: 8-bit arithmetic is scaled to its input, so a batch would sway the scores."""

    def __init__(self, folder: Path, pieces: "Pieces", threads: int) -> None:
        self._network, self._pieces, self._threads = StoredNetwork(folder), pieces, threads

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        sentences = [inputs["pieces"][:length, number] for number, length in enumerate(inputs["lengths"])]
        with ThreadPoolExecutor(self._threads) as threads:
            scores = list(threads.map(self._read, sentences))
        padded = np.zeros((*inputs["pieces"].shape[:2], scores[0].shape[1]), np.float32)
        for number, own in enumerate(scores):
            padded[: len(own), number] = own
        return padded

    def _read(self, sentence: Array) -> Array:
        """From [units, pieces] ids to [units, tags] scores."""
        blocks, firsts = self._pieces.blocks(sentence)
        return np.concatenate([self._network({"ids": block[None]})[0, 1:-1] for block in blocks])[firsts]
