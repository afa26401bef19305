"""pytorch-crf's CRF, limited to legal tag sequences and with a loss for partly labelled sentences."""

import math
from typing import Any

import numpy as np
import torch
import torchcrf
from torch import Tensor
from torch.nn import functional

from ner_core.tagging.lattice import IMPOSSIBLE, Lattice
from ner_core.tagging.tags import FREE, OUTSIDE, Tagset


class _LogPartition(torch.autograd.Function):
    """The gradient is the lattice's marginals, which costs far less than differentiating a loop over steps."""

    @staticmethod
    def forward(context: Any, emissions: Tensor, lengths: Tensor, transitions: Tensor) -> Tensor:
        context.lattice = Lattice(*(tensor.numpy(force=True) for tensor in (emissions, lengths, transitions)))
        return torch.from_numpy(context.lattice.log_partition()).to(emissions.device)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, Tensor]:
        weights, device = gradients[0].numpy(force=True), gradients[0].device
        marginals = (context.lattice.marginals()[:-1, :-1] * weights).transpose(0, 2, 1)
        moves = context.lattice.expected_moves(weights)
        of_emissions, of_moves = (np.ascontiguousarray(array, np.float32) for array in (marginals, moves))
        return torch.from_numpy(of_emissions).to(device), None, torch.from_numpy(of_moves).to(device)


class Crf(torchcrf.CRF):
    def __init__(self, tagset: Tagset) -> None:
        super().__init__(len(tagset))
        legal = np.block([[tagset.legal_steps(), tagset.closes[:, None]], [tagset.opens, True]])
        self.register_buffer("legal", torch.from_numpy(legal), persistent=False)
        self.register_buffer("begins", torch.from_numpy(tagset.opens & (tagset.roles != OUTSIDE)), persistent=False)
        self.legal: Tensor
        self.begins: Tensor

    def moves(self) -> Tensor:
        """[tags + 1, tags + 1]: the transitions of a `Lattice`."""
        from_tags = torch.cat([self.transitions, self.end_transitions[:, None]], 1)
        from_edge = functional.pad(self.start_transitions, (0, 1))
        return torch.cat([from_tags, from_edge[None]]).masked_fill(~self.legal, IMPOSSIBLE)

    def allowed(self, tags: Tensor, uncovered: Tensor | bool = False) -> Tensor:
        """[steps, sentences, tags]: a unit's own tag, any tag if it is FREE, and the `uncovered` ones if it is O."""
        own = tags[..., None]
        every_tag = torch.arange(self.num_tags, device=tags.device)
        return (own == every_tag) | (own == FREE) | ((own == OUTSIDE) & uncovered)

    def loss(
        self, emissions: Tensor, lengths: Tensor, tags: Tensor, missed: float = 1.0, uncovered: Tensor | bool = False
    ) -> Tensor:
        """For each sentence, minus the log-probability of all the paths that are `allowed`.

        `missed` is the chance that a mention goes unlabelled. Under 1, a FREE stretch is a little evidence for O.
        """
        ruled_out = ~self.allowed(tags, uncovered)
        unlabelled = ((tags == FREE) | (tags == OUTSIDE))[..., None] & self.begins
        both = torch.cat([emissions, emissions.masked_fill(ruled_out, IMPOSSIBLE) + unlabelled * math.log(missed)], 1)
        free, agreeing = _LogPartition.apply(both, lengths.repeat(2), self.moves()).chunk(2)
        return (free - agreeing).float()

    def soft_loss(self, emissions: Tensor, lengths: Tensor, marginals: Tensor) -> Tensor:
        """Cross-entropy against a teacher with these marginals, but for the transitions, which learn from gold."""
        real = torch.arange(len(emissions), device=emissions.device)[:, None] < lengths
        expected = ((emissions * marginals).sum(2) * real).sum(0)
        # An estimate of the transitions' part. It has no gradient, and keeps the logged loss from drifting with them.
        moved = ((marginals[:-1] @ self.transitions.detach() * marginals[1:]).sum(2) * real[1:]).sum(0)
        return _LogPartition.apply(emissions, lengths, self.moves().detach()).float() - expected - moved
