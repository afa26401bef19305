"""The one training loop: seeded, resumable, and stopped early when the held-out score stops rising."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ner_core.errors import EvertagError
from ner_core.learn.job import Run
from ner_core.learn.neural.weights import learned_weights, save_tensors
from ner_core.learn.recipes import Optimiser
from ner_core.store.files import whole_file
from ner_core.tagging.helpers import cores

_WARM_UP = 0.05


@contextmanager
def seeded(seed: int, threads: int) -> Iterator[None]:
    """Fix torch's random numbers and thread count for the block, and give the caller's back after it."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads or min(before, cores()))
    torch.set_flush_denormal(True)  # gradients of settled examples are tiny, and denormals are slow
    try:
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(False)


def device_for(settings: Optimiser) -> torch.device:
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise EvertagError("The recipe asks for device cuda, and torch finds no GPU. Set it to auto or cpu.")
    return torch.device("cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu")


class _Weights:
    """A module's learned weights with their optimiser: AdamW, and Adagrad on the used rows of sparse tables."""

    def __init__(self, module: nn.Module, settings: Optimiser) -> None:
        self.settings, self.now = settings, learned_weights(module)
        self.tables = [one.weight for one in module.modules() if isinstance(one, nn.Embedding) and one.sparse]
        self.squares = [
            torch.full((len(table), 1), settings.sparse_damping, device=table.device) for table in self.tables
        ]
        groups: dict[float, list[Tensor]] = {}
        for name, weights in module.named_parameters():
            if weights.requires_grad and not any(weights is table for table in self.tables):
                rate = settings.pretrained_rate if ".pretrained." in name else settings.learning_rate
                groups.setdefault(rate, []).append(weights)
        self.dense = [weights for group in groups.values() for weights in group]
        self.adam = torch.optim.AdamW(
            [{"params": group, "peak": rate} for rate, group in groups.items()],
            betas=(0.9, 0.98),
            weight_decay=settings.weight_decay,
            fused=True,
        )

    @torch.no_grad()
    def step(self, pace: float) -> None:
        for group in self.adam.param_groups:
            group["lr"] = group["peak"] * pace
        nn.utils.clip_grad_norm_(self.dense, self.settings.clip, foreach=True)
        self.adam.step()
        self.adam.zero_grad()
        for table, squares in zip(self.tables, self.squares, strict=True):
            if table.grad is not None:
                gradient = table.grad.coalesce()
                rows, values = gradient.indices()[0], gradient.values()
                squares.index_add_(0, rows, values.square().mean(1, keepdim=True))
                table.index_add_(0, rows, values * squares[rows].rsqrt(), alpha=-self.settings.sparse_rate * pace)
                table.grad = None

    def state(self) -> dict[str, Tensor]:
        moments = self.adam.state_dict()["state"]
        return {
            **{f"now/{name}": weights for name, weights in self.now.items()},
            **{f"squares/{number}": squares for number, squares in enumerate(self.squares)},
            **{f"adam/{number}/{name}": value for number, own in moments.items() for name, value in own.items()},
        }

    def restore(self, saved: dict[str, Tensor]) -> None:
        for name, tensor in self.state().items():
            tensor.copy_(saved[name])
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in _section(saved, "adam/").items():
            number, name = key.split("/")
            moments.setdefault(int(number), {})[name] = value
        self.adam.load_state_dict(self.adam.state_dict() | {"state": moments})


def _section(saved: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in saved.items() if name.startswith(prefix)}


def optimise(
    module: nn.Module,
    batches: Sequence[Any],
    loss_of: Callable[[Any], Tensor],
    held_out_score: Callable[[], float] | None,
    settings: Optimiser,
    run: Run,
    subject: str = "",
) -> list[tuple[int, float]]:
    """Take a step on each batch, and leave the module with the weights that scored best. Returns (step, score)s.

    The rate rises, then falls to nothing. A run that resumes from its checkpoint ends as an unbroken one does.
    A checkpoint that was saved for another `subject` is passed over.
    """
    weights, steps = _Weights(module, settings), len(batches)
    ends = sorted({round(steps * (check + 1) / settings.checks) for check in range(settings.checks)} - {0})
    scores: list[float] = []
    best: dict[str, Tensor] = {}
    saved = load_file(run.checkpoint) if run.checkpoint and run.checkpoint.exists() else {}
    if (mark := f"subject/{subject}") in saved:
        weights.restore(saved)
        scores, best = saved["scores"].tolist(), _section(saved, "best/")
        run.progress(f"resuming at step {ends[len(scores) - 1]} of {steps}")

    while len(scores) < len(ends) and not _stalled(scores, settings.patience):
        start, end = [0, *ends][len(scores)], ends[len(scores)]
        module.train()
        total = 0.0
        with seeded(run.seed * 1000 + len(scores), settings.threads):
            for step in range(start, end):
                loss = loss_of(batches[step])
                loss.backward()
                weights.step(min((step + 1) / (_WARM_UP * steps), (steps - step) / (settings.decay * steps), 1))
                total += loss.item()
            module.eval()
            scores.append(held_out_score() if held_out_score else 0.0)
        held_out = f", held-out score {scores[-1]:.4g}" if held_out_score else ""
        run.progress(f"step {end} of {steps}: loss {total / (end - start):.3f}{held_out}")
        if held_out_score and scores[-1] == max(scores):
            best = {name: tensor.clone() for name, tensor in weights.now.items()}
        if run.checkpoint and end < steps:
            state = weights.state() | {f"best/{name}": tensor for name, tensor in best.items()}
            with whole_file(run.checkpoint) as draft:
                save_tensors(
                    {**state, mark: torch.zeros(1), "scores": torch.tensor(scores, dtype=torch.float64)}, draft
                )

    module.load_state_dict(best, strict=False)
    return list(zip(ends, scores, strict=False)) if held_out_score else []


def _stalled(scores: Sequence[float], patience: int) -> bool:
    return len(scores) > patience and max(scores[-patience:]) < max(scores)
