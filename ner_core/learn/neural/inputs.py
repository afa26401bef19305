"""The network's input layers. Each reads the padded inputs and gives [steps, sentences, size]."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from ner_core.tagging.knowledge import VALUES_PER_LABEL

Batch = Mapping[str, Tensor]


class Categories(nn.Module):
    """The sum of the embeddings of a unit's categorical features."""

    def __init__(self, rows: int, size: int) -> None:
        super().__init__()
        self.table = nn.Embedding(rows + 1, size, padding_idx=0, sparse=True)
        nn.init.zeros_(self.table.weight)

    def forward(self, ids: Tensor) -> Tensor:
        if not self.training:
            return sum((self.table(slot) for slot in ids.unbind(-1)[1:]), self.table(ids[..., 0]))
        # Each row is fetched once, which keeps its sparse gradient small.
        rows, places = ids.unique(return_inverse=True)
        summed = functional.embedding_bag(places.flatten(0, 1), self.table(rows), mode="sum")
        return summed.unflatten(0, ids.shape[:2])


class OneHotPos(nn.Module):
    def __init__(self, tags: int) -> None:
        super().__init__()
        self.size = tags + 1
        self.table = nn.Embedding.from_pretrained(torch.eye(self.size))

    def forward(self, batch: Batch) -> Tensor:
        return self.table(batch["pos"])


class LetterCnn(nn.Module):
    """30 filters over windows of 3 letters, and each filter's maximum."""

    size = 30

    def __init__(self, letters: int, width: int = 16) -> None:
        super().__init__()
        self.table = nn.Embedding(letters + 1, width, padding_idx=0)
        self.filters = nn.Linear(3 * width, self.size)

    def forward(self, batch: Batch) -> Tensor:
        ids = functional.pad(batch["letters"], (1, 0))  # [steps, sentences, letters + 1]
        windows = torch.stack([ids[..., :-2], ids[..., 1:-1], ids[..., 2:]], -1)
        return self.filters(self.table(windows).flatten(3)).max(2)[0]


class WordVectors(nn.Module):
    """Frozen vectors of the unit and its word and, given labels, DeepLML's prefix feature."""

    def __init__(self, vectors: Tensor, labels: int, prefix_size: int) -> None:
        super().__init__()
        width = vectors.shape[1]
        self.table = nn.Embedding.from_pretrained(functional.pad(vectors, (0, 0, 1, 0)))
        self.size = 2 * width
        # One tanh layer over [centres, word before], in two halves so that the centres are multiplied once a batch.
        self.prefix = nn.ModuleList(
            [nn.Linear(labels * width, prefix_size), nn.Linear(width, prefix_size)][: labels * 2]
        )
        if labels:
            self.size += prefix_size + labels * (1 + VALUES_PER_LABEL)

    def forward(self, batch: Batch) -> Tensor:
        own, word, before = (self.table(rows) for rows in batch["vectors"].unbind(-1))
        if not self.prefix:
            return torch.cat([own, word], -1)
        centres = batch["centres"]  # [labels, width], of length 1
        prefix = torch.tanh(self.prefix[0](centres.flatten()) + self.prefix[1](before))
        nearness = before @ centres.T / before.shape[-1] ** 0.5
        return torch.cat([own, word, prefix, nearness, batch["knowledge"]], -1)
