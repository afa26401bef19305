"""A module's weights as safetensors."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import save_file
from torch import Tensor, nn


def learned_weights(module: nn.Module) -> dict[str, Tensor]:
    """The parameters that training changes."""
    return {name: weights.detach() for name, weights in module.named_parameters() if weights.requires_grad}


def save_tensors(tensors: Mapping[str, Tensor], path: Path) -> None:
    # On a GPU, an LSTM's weights are views of one block, which safetensors refuses.
    save_file({name: tensor.detach().cpu() for name, tensor in tensors.items()}, path)
