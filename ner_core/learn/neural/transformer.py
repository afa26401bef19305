"""A pretrained encoder as an input layer."""

from typing import Any

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from ner_core.learn.neural.inputs import Batch
from ner_core.tagging.pieces import Pieces

_WORD_END = "</w>"


def _portable(tokenizer: Any) -> Tokenizer:
    """A tokenizer that can be stored and run without transformers. PhoBERT's is written in Python, so it is rebuilt."""
    if tokenizer.is_fast:
        return tokenizer.backend_tokenizer
    if not hasattr(tokenizer, "bpe_ranks"):
        raise ValueError(f"its {type(tokenizer).__name__} has no form that the tokenizers library can run")
    # Its vocabulary marks the pieces that do not end a word, and its merges those that do.
    ids = {
        piece.removesuffix("@@") if piece.endswith("@@") else piece + _WORD_END: number
        for piece, number in tokenizer.get_vocab().items()
    }
    merges = [merge for merge in tokenizer.bpe_ranks if len(merge) == 2]
    halfway = sorted({piece for merge in merges for piece in (*merge, "".join(merge))} - ids.keys())
    ids |= {piece: number for number, piece in enumerate(halfway, len(tokenizer))}
    rebuilt = Tokenizer(
        models.BPE(ids, merges, unk_token=tokenizer.unk_token + _WORD_END, end_of_word_suffix=_WORD_END)
    )
    rebuilt.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return rebuilt


def _multiplies_halves(device: torch.device) -> bool:
    """Whether the hardware has bfloat16, in which tuning is over twice as quick. Emulated, it is slower."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Transformer(nn.Module):
    """Each unit gets the state of its first piece."""

    def __init__(self, name: str, depth: int | None, frozen_share: float, offline: bool = False) -> None:
        super().__init__()
        tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=offline)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("it has no tokenizer files")
        self.pretrained = AutoModel.from_pretrained(
            name, local_files_only=offline, weights_only=True, dtype=torch.float32
        )
        self.size, self.padding = self.pretrained.config.hidden_size, tokenizer.pad_token_id
        opening, closing = tokenizer("")["input_ids"]
        block = min(self.pretrained.config.max_position_embeddings, 512) - 4
        self.pieces = Pieces(_portable(tokenizer), opening, closing, tokenizer.unk_token_id, len(tokenizer), block)
        self.pieces.tokenizer.no_padding()
        layers = next(one for one in self.pretrained.modules() if isinstance(one, nn.ModuleList))
        del layers[depth or len(layers) :]
        # The embeddings and lowest layers need no tuning, and leaving them saves much of the backward pass.
        self.pretrained.requires_grad_(False)
        layers[int(frozen_share * len(layers)) :].requires_grad_(True)
        products = (one for one in layers.modules() if isinstance(one, nn.Linear))
        self._frozen_products = [one for one in products if not one.weight.requires_grad]

    def forward(self, batch: Batch) -> Tensor:
        pieces, device = batch["pieces"].numpy(force=True), batch["pieces"].device  # [steps, sentences, pieces]
        cut = [self.pieces.blocks(pieces[:length, number]) for number, length in enumerate(batch["lengths"].tolist())]
        blocks = [torch.from_numpy(block).to(device) for own, _ in cut for block in own]
        ids = nn.utils.rnn.pad_sequence(blocks, batch_first=True, padding_value=self.padding)  # [blocks, pieces]
        sizes = torch.tensor([len(block) for block in blocks], device=device)[:, None]
        places = torch.arange(ids.shape[1], device=device)
        if halved := _multiplies_halves(device):
            for layer in self._frozen_products:  # once, where autocast would convert them at every step
                layer.bfloat16()
        with torch.autocast(device.type, torch.bfloat16, enabled=halved):
            states = self.pretrained(ids, attention_mask=places < sizes).last_hidden_state
        inner = states[(places > 0) & (places < sizes - 1)].float()  # [all the sentences' pieces, size]
        by_sentence = inner.split([sum(len(block) - 2 for block in own) for own, _ in cut])
        return nn.utils.rnn.pad_sequence([own[firsts] for own, (_, firsts) in zip(by_sentence, cut, strict=True)])
