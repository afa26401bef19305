"""A pretrained encoder as an input layer."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from ner_core.learn.neural.inputs import Batch
from ner_core.tagging.pieces import NO_PIECE, Pieces

_EVENING = 0.7  # the power of a channel's usual size that moves into the weights


class _EvenedInputs:
    """A hook that shrinks a layer's outsized input channels, and enlarges their weights to match, as in SmoothQuant.

    A few of XLM-R's channels dwarf the rest, which 8 bits would round away. Its first input sets the sizes.
    """

    scales: Tensor | None = None

    def __call__(self, layer: nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
        if self.scales is None:
            sizes = inputs[0].flatten(0, -2).square().mean(0).sqrt()
            self.scales = sizes.clamp(min=max(sizes.median().item(), 1e-3)) ** _EVENING
            layer.get_parameter("weight").data *= self.scales
        return inputs[0] / self.scales


class Transformer(nn.Module):
    """Each unit gets the state of its first piece."""

    def __init__(self, name: str, depth: int | None, frozen_share: float) -> None:
        super().__init__()
        tokenizer = AutoTokenizer.from_pretrained(name)
        self.pieces = Pieces(tokenizer.backend_tokenizer)
        self.pieces.tokenizer.no_padding()
        self.opening, self.closing = tokenizer("")["input_ids"]
        self.padding = tokenizer.pad_token_id
        self.pretrained = AutoModel.from_pretrained(name, use_safetensors=True, dtype=torch.float32)
        self.size = self.pretrained.config.hidden_size
        self.block = min(self.pretrained.config.max_position_embeddings, 512) - 4
        layers = next(one for one in self.pretrained.modules() if isinstance(one, nn.ModuleList))
        del layers[depth or len(layers) :]
        # The embeddings and lowest layers need no tuning, and leaving them saves much of the backward pass.
        self.pretrained.requires_grad_(False)
        layers[int(frozen_share * len(layers)) :].requires_grad_(True)

    def quantise(self, read_sample: Callable[[], object]) -> None:
        """Multiply in 8 bits from now on, which a CPU does nearly twice as fast. It can no longer be trained."""
        for layer in self.pretrained.modules():
            if isinstance(layer, nn.Linear):
                layer.register_forward_pre_hook(_EvenedInputs())
        read_sample()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # deprecated in favour of torchao, which would be one more dependency
            scheme = torch.ao.quantization.per_channel_dynamic_qconfig
            torch.ao.quantization.quantize_dynamic(self.pretrained, {nn.Linear: scheme}, inplace=True)

    def forward(self, batch: Batch) -> Tensor:
        pieces = batch["pieces"].transpose(0, 1)  # [sentences, steps, pieces]
        steps = torch.arange(pieces.shape[1], device=pieces.device)
        real = ((pieces != NO_PIECE) & (steps < batch["lengths"][:, None])[..., None]).flatten(1)
        ids = nn.utils.rnn.pad_sequence(
            [row[kept] for row, kept in zip(pieces.flatten(1), real, strict=True)], True, NO_PIECE
        )
        ids = nn.functional.pad(ids, (0, int(not ids.shape[1])), value=NO_PIECE)
        states = torch.cat([self._read(block) for block in ids.split(self.block, 1)], 1)
        firsts = (real.cumsum(1) - real.long())[:, :: pieces.shape[2]].clamp(max=states.shape[1] - 1)
        return states.gather(1, firsts[..., None].expand(-1, -1, self.size)).transpose(0, 1)

    def _read(self, block: Tensor) -> Tensor:
        ids = nn.functional.pad(block, (1, 1), value=NO_PIECE)
        ids[:, 0] = self.opening
        ids.scatter_(1, (ids != NO_PIECE).sum(1, keepdim=True), self.closing)
        real = ids != NO_PIECE
        return self.pretrained(ids.where(real, self.padding), attention_mask=real).last_hidden_state[:, 1:-1]
