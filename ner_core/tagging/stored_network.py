"""Trained networks as ONNX Runtime runs them: from padded inputs to [steps, sentences, tags] scores."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ner_core.corpus.hashing import Array

if TYPE_CHECKING:
    from ner_core.tagging.pieces import Pieces

NETWORK = "network.onnx"
# On a CPU, the first is slower than the steps that it joins, and the second keeps 8-bit products from being joined.
_SLOWER = ["SkipLayerNormFusion", "ConstantFolding"]
_PIECES_A_CALL = 512  # enough that the weights' trip from memory counts for little
_SCORES_KEPT = 5_000_000


def open_session(graph: Path | bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER)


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
            self._sessions[os.getpid()] = open_session(self._graph)
        return self._sessions[os.getpid()]

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        """The copy may be opened on a machine that has no such folder."""
        return StoredNetwork, (self._graph if isinstance(self._graph, bytes) else self._graph.read_bytes(),)

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        return self._session.run(None, {name: inputs[name] for name in self._names})[0]


class StoredTransformer:
    """Only blocks of one length are read together: padding would sway the last bits of their scores."""

    def __init__(self, folder: Path, pieces: Pieces, threads: int) -> None:
        self._network, self._pieces, self._threads = StoredNetwork(folder), pieces, threads
        self._recent: dict[bytes, Array] = {}  # sites repeat whole sentences from page to page

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        pieces, lengths = inputs["pieces"], inputs["lengths"]  # [steps, sentences, pieces a unit]
        cut = [self._pieces.blocks(pieces[:length, number]) for number, length in enumerate(lengths)]
        read = self._read([block for blocks, _ in cut for block in blocks])
        scores = [np.concatenate([read[block.tobytes()] for block in blocks])[firsts] for blocks, firsts in cut]
        padded = np.zeros((*pieces.shape[:2], scores[0].shape[1]), np.float32)
        for number, own in enumerate(scores):
            padded[: len(own), number] = own
        return padded

    def _read(self, blocks: list[Array]) -> dict[bytes, Array]:
        """The [pieces, tags] scores of these blocks and some earlier ones, by their bytes."""
        known, batches = dict(self._recent), list[Array]()
        new = {key: block for block in blocks if (key := block.tobytes()) not in known}
        for length, alike in groupby(sorted(new.values(), key=len), len):
            ids = np.stack(list(alike))
            batches += np.array_split(ids, min(len(ids) * length // _PIECES_A_CALL + 1, len(ids)))
        with ThreadPoolExecutor(self._threads) as threads:
            for ids, scores in zip(batches, threads.map(lambda ids: self._network({"ids": ids}), batches), strict=True):
                known.update(zip(map(np.ndarray.tobytes, ids), scores[:, 1:-1], strict=True))
        self._recent = known if sum(scores.size for scores in known.values()) < _SCORES_KEPT else {}
        return known
