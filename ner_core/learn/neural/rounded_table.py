"""How embeddings are stored for tagging."""

import torch
from torch import Tensor, nn


class RoundedTable(nn.Module):
    """Embeddings in 8 bits, with a scale for each row."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.scales = nn.Buffer(table.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127)
        self.rows = nn.Buffer((table / self.scales).round_().to(torch.int8))

    def forward(self, ids: Tensor | slice) -> Tensor:
        return self.rows[ids].float() * self.scales[ids]
