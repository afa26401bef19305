"""Trained networks as ONNX Runtime runs them: from padded inputs to [steps, sentences, tags] scores."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ner_core.corpus.hashing import Array

if TYPE_CHECKING:
    from ner_core.tagging.pieces import Pieces

NETWORK = "network.onnx"
_SLOWER = ["SkipLayerNormFusion"]  # than the two steps that it joins, on a CPU


class StoredNetwork:
    def __init__(self, source: Path | bytes) -> None:
        """From a model's folder or, in a copy that was pickled, from its network's bytes."""
        self.folder = source.resolve() if isinstance(source, Path) else None
        self._graph = source if isinstance(source, bytes) else source.resolve() / NETWORK
        self._sessions: dict[int, Any] = {}
        self._names = [node.name for node in self._session.get_inputs()]

    @property
    def _session(self) -> Any:
        """Each process has its own: in a forked copy, a lock that another thread held is never let go."""
        if os.getpid() not in self._sessions:
            import onnxruntime

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            self._sessions[os.getpid()] = onnxruntime.InferenceSession(
                self._graph, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER
            )
        return self._sessions[os.getpid()]

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        """The copy may be opened on a machine that has no such folder."""
        return StoredNetwork, (self._graph if isinstance(self._graph, bytes) else self._graph.read_bytes(),)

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
