"""A tuned transformer as an ONNX file that multiplies in 8 bits: a quarter of the size, and thrice the speed."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from ner_core.corpus.hashing import Array
from ner_core.learn.neural.rounded_table import RoundedTable
from ner_core.tagging.stored_network import open_session

_EVENING = 0.7  # the power of a channel's usual size that moves into the weights
_CLIPPED = 0.1  # the share of sentences in which a layer's largest input may be cut short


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


class _PieceScores(nn.Module):
    def __init__(self, encoder: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.encoder(ids).last_hidden_state)


def _fix_scales(path: Path, samples: Sequence[Array]) -> None:
    """Scaled to each call's own input, a sentence's scores would depend on the others in its batch."""
    model = onnx.load(path)
    roundings = [node for node in model.graph.node if node.op_type == "DynamicQuantizeLinear"]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for node in roundings for name in node.output[1:])
    session = open_session(model.SerializeToString())
    del model.graph.output[1:]
    chosen = np.array([session.run(None, {"ids": sample[None]})[1:] for sample in samples], float)
    steps, zeros = chosen[:, ::2], chosen[:, 1::2]  # [samples, roundings]
    lows, highs = np.quantile(-steps * zeros, _CLIPPED, 0), np.quantile(steps * (255 - zeros), 1 - _CLIPPED, 0)
    for node, low, step in zip(roundings, lows, (highs - lows) / 255, strict=True):
        rounded, *names = node.output
        values: list[Array] = [np.array(step, np.float32), np.array(round(-low / step), np.uint8)]
        model.graph.initializer.extend(map(onnx.numpy_helper.from_array, values, names, strict=True))
        node.CopyFrom(onnx.helper.make_node("QuantizeLinear", [node.input[0], *names], [rounded]))
    onnx.save(model, path)


@torch.no_grad()
def export_in_eight_bits(
    encoder: nn.Module, head: nn.Module, passage: Array, samples: Sequence[Array], path: Path
) -> None:
    """`samples` are the ids of ordinary sentences, and `passage` those of many as one text.

    The modules are changed, and of no further use.
    """
    graph = _PieceScores(encoder, head).cpu().float().eval()
    encoder.set_attn_implementation("eager")  # type: ignore[operator]
    table = RoundedTable(encoder.get_input_embeddings().weight, by_row=True)  # type: ignore[operator]
    encoder.set_input_embeddings(table)  # type: ignore[operator]
    for layer in graph.modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_pre_hook(_EvenedInputs())
    graph(example := torch.from_numpy(passage)[None])
    with TemporaryDirectory(dir=path.parent) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the tracing exporter is deprecated; the new one needs onnxscript
        exact, axes = Path(scratch) / path.name, {"ids": {0: "blocks", 1: "pieces"}}
        torch.onnx.export(
            graph, (example,), str(exact), input_names=["ids"], dynamic_axes=axes, opset_version=20, dynamo=False
        )
        logging.disable(logging.WARNING)  # it advises a step that adds nothing here
        try:
            # Weights take 7 bits, or sums would overflow on processors without VNNI.
            quantize_dynamic(exact, path, ["MatMul"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
    _fix_scales(path, samples)
