"""Trained networks as ONNX Runtime runs them: from padded inputs to [steps, sentences, tags] scores."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.store.files import file_digest

if TYPE_CHECKING:
    from ner_core.store.memo import Memo
    from ner_core.tagging.pieces import Pieces

NETWORK = "network.onnx"
# On a CPU, the first is slower than the steps that it joins, and the second keeps 8-bit products from being joined.
_SLOWER = ["SkipLayerNormFusion", "ConstantFolding"]
_PIECES_A_CALL = 512  # enough that the weights' trip from memory counts for little
_RECENT_BYTES = 20_000_000
_SCORE = np.float16  # half the size to keep, and still finer than 8-bit products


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

    def digest(self) -> str:
        assert self.folder, "a pickled copy has none"
        return file_digest(self.folder / NETWORK)

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        return self._session.run(None, {name: inputs[name] for name in self._names})[0]


@dataclass
class StoredTransformer:
    """Only blocks of one length are read together: padding would sway the last bits of their scores."""

    network: StoredNetwork
    pieces: Pieces
    threads: int
    memo: Memo | None = None  # of all that it has read, in any process
    _recent: dict[bytes, bytes] = field(default_factory=dict)  # sites repeat whole sentences from page to page

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        pieces, lengths = inputs["pieces"], inputs["lengths"]  # [steps, sentences, pieces a unit]
        cut = [self.pieces.blocks(pieces[:length, number]) for number, length in enumerate(lengths)]
        read = self._read([block.tobytes() for blocks, _ in cut for block in blocks])

        def scores_of(block: Array) -> Array:
            return np.frombuffer(read[block.tobytes()], _SCORE).reshape(len(block) - 2, -1)

        scores = [np.concatenate(list(map(scores_of, blocks)))[firsts] for blocks, firsts in cut]
        padded = np.zeros((*pieces.shape[:2], scores[0].shape[1]), np.float32)
        for number, own in enumerate(scores):
            padded[: len(own), number] = own
        return padded

    def _read(self, blocks: list[bytes]) -> dict[bytes, bytes]:
        """The [pieces, tags] scores of these blocks and some earlier ones."""
        known = dict(self._recent)
        new = [block for block in dict.fromkeys(blocks) if block not in known]
        known.update(zip(new, self.memo.answers(new, self._fresh) if self.memo else self._fresh(new), strict=True))
        self._recent = known if sum(map(len, known.values())) < _RECENT_BYTES else {}
        return known

    def _fresh(self, blocks: list[bytes]) -> list[bytes]:
        batches, found = list[Array](), dict[bytes, bytes]()
        for _, alike in groupby(sorted(blocks, key=len), len):
            ids = np.stack([np.frombuffer(block, np.int64) for block in alike])
            batches += np.array_split(ids, min(ids.size // _PIECES_A_CALL + 1, len(ids)))
        with ThreadPoolExecutor(self.threads) as threads:
            for ids, scores in zip(batches, threads.map(lambda ids: self.network({"ids": ids}), batches), strict=True):
                inner = scores[:, 1:-1].astype(_SCORE)
                found |= {block.tobytes(): own.tobytes() for block, own in zip(ids, inner, strict=True)}
        return [found[block] for block in blocks]
