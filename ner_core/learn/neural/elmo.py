"""ELMo (Peters et al. 2018): a two-layer bidirectional language model, and a learned mix of its frozen layers."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ner_core.corpus.hashing import Array
from ner_core.learn.neural.recurrent import dropout, reverse
from ner_core.learn.neural.weights import save_tensors

CACHE_BYTES = 2**30
_DROPOUT = 0.1


class _Direction(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.lower, self.upper = nn.LSTM(size, size), nn.LSTM(size, size)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        lower = self.lower(tokens)[0]
        return lower, lower + self.upper(dropout(lower, _DROPOUT, self.training))[0]


class LanguageModel(nn.Module):
    """The directions have their own LSTMs and share the token and softmax layers. Token 0 is any unknown unit.

    Every sentence starts from a zero state, so its vectors depend on nothing else.
    """

    def __init__(self, tokens: int, size: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(tokens + 1, size)
        nn.init.normal_(self.tokens.weight, std=0.3)
        self.onward, self.backward = _Direction(size), _Direction(size)
        self.norm = nn.LayerNorm(size)
        classes = tokens + 2  # the sentence's edge too
        self.softmax = nn.AdaptiveLogSoftmaxWithLoss(size, classes, [classes // 6 + 1, classes // 2 + 1], div_value=2)
        # The adaptive softmax wants its classes commonest first; the edge is class 0.
        self.register_buffer("ranks", torch.arange(tokens + 1) + 1)
        self.ranks: Tensor

    def layers(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """[steps, sentences, 2, 2 * size]: the two LSTM layers, each with both directions."""
        tokens = self.tokens(ids)
        onward, backward = self.onward(tokens), self.backward(reverse(tokens, lengths))
        both = [torch.cat([one, reverse(other, lengths)], -1) for one, other in zip(onward, backward, strict=True)]
        return torch.stack(both, 2)

    def loss(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """The mean negative log-likelihood of each unit's neighbour, over both directions."""
        steps = torch.arange(len(ids), device=ids.device)[:, None]
        real = steps < lengths
        mirrored = ids.gather(0, (lengths - 1 - steps).clamp(min=0))
        states, targets = [], []
        for direction, read in ((self.onward, ids), (self.backward, mirrored)):
            states.append(direction(self.tokens(read))[1][real])
            targets.append((self.ranks[read.roll(-1, 0)] * (steps < lengths - 1))[real])
        return self.softmax(dropout(self.norm(torch.cat(states)), _DROPOUT, self.training), torch.cat(targets)).loss

    def save(self, folder: Path, vocabulary: Array) -> None:
        save_tensors({**self.state_dict(), "vocabulary": torch.from_numpy(vocabulary)}, folder / "elmo.safetensors")

    @classmethod
    def load(cls, folder: Path) -> tuple[LanguageModel, Array]:
        weights = load_file(folder / "elmo.safetensors")
        vocabulary = weights.pop("vocabulary").numpy()
        model = cls(len(vocabulary), weights["tokens.weight"].shape[1])
        model.load_state_dict(weights)
        return model, vocabulary


class FrozenLayers:
    """A language model's layers, computed once for each sentence until the cache is full."""

    def __init__(self, model: LanguageModel, capacity: int = CACHE_BYTES) -> None:
        self.model = model.eval().requires_grad_(False)
        self.room = capacity
        self.known: dict[bytes, Tensor] = {}

    def __call__(self, ids: Tensor, lengths: Tensor) -> Tensor:
        sizes = lengths.tolist()
        keys = [row[:size].tobytes() for row, size in zip(ids.numpy(force=True).T, sizes, strict=True)]
        found = [self.known.get(key) for key in keys]
        if new := [row for row, layers in enumerate(found) if layers is None]:
            # Halves are kept to double the room, and used even the first time, so that a full cache changes nothing.
            fresh = self.model.layers(ids[:, new], lengths[new]).half()
            for place, row in enumerate(new):
                found[row] = layers = fresh[: sizes[row], place].clone()
                if layers.nbytes <= self.room:
                    self.known[keys[row]] = layers
                    self.room -= layers.nbytes
        return nn.utils.rnn.pad_sequence([layers for layers in found if layers is not None]).float()


class Elmo(nn.Module):
    """γ times a softmax-weighted sum of the token layer and the two LSTM layers."""

    def __init__(self, layers: FrozenLayers) -> None:
        super().__init__()
        self.language_model = layers.model
        self.cached_layers = layers
        self.shares = nn.Parameter(torch.zeros(3))
        self.gamma = nn.Parameter(torch.ones(()))
        self.size = 2 * layers.model.tokens.embedding_dim

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        self.language_model.eval()
        layers = (self.language_model.layers if torch.jit.is_tracing() else self.cached_layers)(ids, lengths)
        shares = self.gamma * self.shares.softmax(0)
        tokens = self.language_model.tokens(ids) * shares[0]
        return torch.cat([tokens, tokens], -1) + layers[:, :, 0] * shares[1] + layers[:, :, 1] * shares[2]
