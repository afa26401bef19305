"""A tuned transformer as an ONNX file that multiplies in 8 bits: a quarter of the size, and thrice the speed."""

import logging
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

_EVENING = 0.7  # the power of a channel's usual size that moves into the weights


class _EvenedInputs:
    """A hook that shrinks a layer's outsized input channels, and enlarges their weights to match, as in SmoothQuant.

    A few of XLM-R's channels dwarf the rest, which 8 bits would round away. Its first input sets the sizes.
    """

    shrinking: Tensor | None = None

    def __call__(self, layer: nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
        if self.shrinking is None:
            sizes = inputs[0].flatten(0, -2).square().mean(0).sqrt()
            self.shrinking = sizes.clamp(min=max(sizes.median().item(), 1e-3)) ** -_EVENING
            layer.get_parameter("weight").data /= self.shrinking
        return inputs[0] * self.shrinking


class _RoundedTable(nn.Module):
    """Embeddings in 8 bits, with a scale for each row."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.scales = nn.Buffer(table.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127)
        self.rows = nn.Buffer((table / self.scales).round_().to(torch.int8))

    def forward(self, ids: Tensor) -> Tensor:
        return self.rows[ids].float() * self.scales[ids]


class _PieceScores(nn.Module):
    def __init__(self, encoder: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.encoder(ids).last_hidden_state)


@torch.no_grad()
def export_in_eight_bits(encoder: nn.Module, head: nn.Module, sample: Tensor, path: Path) -> None:
    """`sample` is [1, pieces] ids of ordinary text. The modules are changed, and of no further use."""
    graph = _PieceScores(encoder, head).cpu().eval()
    encoder.set_attn_implementation("eager")  # type: ignore[operator]
    encoder.set_input_embeddings(_RoundedTable(encoder.get_input_embeddings().weight))  # type: ignore[operator]
    for layer in graph.modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_pre_hook(_EvenedInputs())
    graph(sample)
    with TemporaryDirectory(dir=path.parent) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the tracing exporter is deprecated; the new one needs onnxscript
        exact, axes = Path(scratch) / path.name, {"ids": {1: "pieces"}}
        torch.onnx.export(
            graph, (sample,), str(exact), input_names=["ids"], dynamic_axes=axes, opset_version=20, dynamo=False
        )
        logging.disable(logging.WARNING)  # it advises a step that adds nothing here
        try:
            # Weights take 7 bits, or sums would overflow on processors without VNNI.
            quantize_dynamic(exact, path, ["MatMul"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
