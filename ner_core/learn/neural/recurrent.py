"""LSTMs over padded batches of [steps, sentences, size]."""

import torch
from torch import Tensor, nn


def reverse(values: Tensor, lengths: Tensor) -> Tensor:
    """Each sentence backwards, with its padding still last. Doing it twice gives the sentences back."""
    steps, sentences = values.shape[0], values.shape[1]
    mirrored = (lengths - 1 - torch.arange(steps, device=values.device)[:, None]).clamp(min=0)
    cells = mirrored * sentences + torch.arange(sentences, device=values.device)
    return nn.functional.embedding(cells, values.flatten(0, 1))


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """Several times faster on a CPU than torch's own, which draws each Bernoulli value by itself."""
    if not training or not rate:
        return values
    dice = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
    threshold = round(rate * 256)
    kept = dice.view(torch.uint8)[: values.numel()].view(values.shape) >= threshold
    return values * (kept * (256 / (256 - threshold)))


class BiLstm(nn.Module):
    """Two plain LSTMs: padding then never reaches a real unit, and no slow packed sequence is needed."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.onward, self.backward = nn.LSTM(inputs, hidden), nn.LSTM(inputs, hidden)

    def forward(self, values: Tensor, lengths: Tensor) -> Tensor:
        backward = reverse(self.backward(reverse(values, lengths))[0], lengths)
        return torch.cat([self.onward(values)[0], backward], -1)
