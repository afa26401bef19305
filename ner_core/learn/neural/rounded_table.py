"""How embeddings are stored for tagging."""

import torch
from torch import Tensor, nn


class RoundedTable(nn.Module):
    """Embeddings in 8 bits. A scale for each row is more exact, and one for all is quicker."""

    def __init__(self, table: Tensor, by_row: bool = False) -> None:
        super().__init__()
        largest = table.abs().amax(1, keepdim=True) if by_row else table.abs().max()
        self.scales = nn.Buffer(largest.clamp(min=1e-8) / 127)
        self.rows = nn.Buffer((table / self.scales).round_().to(torch.int8))

    def forward(self, ids: Tensor | slice) -> Tensor:
        return self.rows[ids].float() * (self.scales[ids] if self.scales.dim() else self.scales)
