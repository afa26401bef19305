"""The `elmo` stage: pretrain the language model on the pool, or go on from its last version."""

import math
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from ner_core.corpus.hashing import Array, rows_of, run_keys
from ner_core.corpus.units import Units, units_of
from ner_core.learn.job import Job
from ner_core.learn.loop import device_for, optimise, seeded
from ner_core.learn.neural.elmo import LanguageModel
from ner_core.learn.outcomes import Outcome
from ner_core.tagging.sentences import Encoded

_HELD_OUT_ONE_IN = 100
_MAX_HELD_OUT = 500
_MAX_UNKNOWN = (
    0.05  # if its vocabulary lacks more of the text than a new one would, an old model is not worth going on from
)
_CONTINUING_STEPS = 0.5


def _untrained(units: Units, job: Job) -> tuple[LanguageModel, Array]:
    keys, counts = np.unique(units.keys, return_counts=True)
    common = np.argsort(-counts, kind="stable")[: min(job.recipe.elmo.max_tokens, max((counts > 1).sum(), 8))]
    vocabulary = np.sort(keys[common])
    with seeded(job.run.seed, 1):
        model = LanguageModel(len(vocabulary), job.recipe.elmo.size)
    sightings = np.bincount(rows_of(vocabulary, units.keys), minlength=len(vocabulary) + 1)
    model.ranks.copy_(torch.from_numpy(np.argsort(np.argsort(-sightings, kind="stable")) + 1))
    return model, vocabulary


def pretrain(job: Job) -> Outcome:
    settings = job.recipe.elmo
    units = units_of([record.text for record in job.inputs.raw_text], job.inputs.lang)
    earlier = LanguageModel.load(job.earlier.folder) if job.earlier else None
    fresh = _untrained(units, job)
    if earlier and np.isin(units.keys, np.setdiff1d(fresh[1], earlier[1])).mean() > _MAX_UNKNOWN:
        earlier = None
    model, vocabulary = earlier or fresh
    device = device_for(settings)
    model.to(device)

    # Chosen by content, so that a sentence stays held out as the pool grows.
    aside = run_keys(units.keys, units.bounds) % _HELD_OUT_ONE_IN == 0
    aside &= ~aside.all()
    encoded = Encoded(units.bounds, {"ids": rows_of(vocabulary, units.keys)}, {})
    held_out = aside.nonzero()[0][:_MAX_HELD_OUT]
    held_out = held_out[np.argsort(-units.lengths[held_out], kind="stable")]
    steps = math.ceil(settings.steps(len(aside)) * (_CONTINUING_STEPS if earlier else 1))
    stream = encoded.shuffled(np.flatnonzero(~aside), settings.batch_size, np.random.default_rng(job.run.seed))
    batches = list(islice(stream, steps))

    def loss_of(batch: Array) -> Tensor:
        inputs = encoded.padded(batch)[0]
        return model.loss(*(torch.from_numpy(inputs[name]).to(device) for name in ("ids", "lengths")))

    @torch.no_grad()
    def log_likelihood() -> float:
        total = sum(loss_of(one).item() * units.lengths[one].sum() for one in encoded.batches(held_out, 64, 4096))
        return -float(total / units.lengths[held_out].sum())

    history = optimise(model, batches, loss_of, log_likelihood if len(held_out) else None, settings, job.run)
    model.save(job.folder, vocabulary)
    details: dict[str, object] = {
        "sentences": len(aside),
        "units": len(units),
        "vocabulary": len(vocabulary),
        "steps": steps,
    }
    details["continued_from"] = job.earlier.version if earlier and job.earlier else "nothing"
    if history:
        details["held_out_perplexity"] = round(math.exp(-max(score for _, score in history)), 1)
        details["held_out_sentences"] = len(held_out)
    return Outcome(details=details)
