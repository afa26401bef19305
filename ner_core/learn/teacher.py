"""The `teacher` stage: fine-tune a pretrained encoder, and store it in a form that needs neither torch nor the hub."""

from dataclasses import replace

from ner_core.corpus.record_tables import write_records
from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.learn.corrections import LEARNED
from ner_core.learn.encoders import encoder_name, is_at_hand, is_folder, why_unavailable
from ner_core.learn.job import Job, NoEncoderError
from ner_core.learn.lesson import Lesson
from ner_core.learn.neural.network import Pretrained
from ner_core.learn.neural.settings import NetworkSettings
from ner_core.learn.neural.transformer import Transformer
from ner_core.learn.outcomes import Outcome
from ner_core.learn.recipes import Teacher
from ner_core.learn.supervised import design_for, scored
from ner_core.learn.swapping import Swapper
from ner_core.learn.training import train

_NETWORK = NetworkSettings(("transformer",), width=128, hidden=0, window=0, dropout=0.1)
_MOST_DULL = 0.8  # sentences with no mention, for each that has one
_LONG_RUN = 1600  # steps; half as many of twice the size take a third less time, since each moves every weight
_SAMPLES = 24  # the sentences that its 8 bits are scaled to


def load_encoder(settings: Teacher, lang: Lang) -> Transformer:
    name = encoder_name(settings, lang)
    if reason := why_unavailable(name):
        raise NoEncoderError(reason)
    at_hand = is_at_hand(name)
    try:
        return Transformer(name, settings.layers, settings.frozen_share, offline=at_hand)
    except Exception as error:  # from the hub client, torch, safetensors or a tokenizer, which share no base class
        if is_folder(name) or is_at_hand(name):
            raise EvertagError(f"The teacher {name} cannot be loaded as a text encoder: {error}") from error
        raise NoEncoderError(f"the hub did not give all of {name} ({type(error).__name__})") from error


def _lessons(job: Job) -> list[Lesson]:
    """Each share is a number of sentences an epoch."""
    inputs, settings = job.inputs, job.recipe.teacher
    rich = [record for record in inputs.gold if record.spans]
    dull = [record for record in inputs.gold if not record.spans]
    # Labels hold too few dull sentences, so those count for more. But time is short, and they teach little else.
    dull_share = min(settings.empty_weight * len(dull), _MOST_DULL * len(rich))
    lessons = [Lesson(rich, len(rich)), Lesson(dull, dull_share)]
    if inputs.entries:  # this is how it learns what the dictionary's names look like
        share = (len(rich) + dull_share) * settings.swapped_share / (1 - settings.swapped_share)
        count = min(round(share * settings.epochs), settings.max_swapped)
        lessons.append(Lesson(Swapper(rich, inputs.entries, inputs.lang).swapped(rich, count, job.run.seed), share))
    return lessons


def fine_tune(job: Job) -> Outcome:
    inputs, settings = job.inputs, job.recipe.teacher
    encoder, design = load_encoder(settings, inputs.lang), design_for(job, _NETWORK)
    featurizer = replace(design.featurizer, pieces=encoder.pieces, dictionary=None)
    design = replace(design, featurizer=featurizer, given=Pretrained(transformer=encoder))
    lessons = _lessons(job)
    steps = settings.steps(round(sum(lesson.share for lesson in lessons)))
    if steps >= _LONG_RUN:
        settings, steps = replace(settings, batch_size=2 * settings.batch_size), steps // 2
    model, _ = train(design, lessons, steps, inputs.held_out, settings, job.run)
    outcome = Outcome(
        scores=scored(model, job), details={"encoder": encoder_name(settings, inputs.lang), "steps": steps}
    )
    samples = [record.text for record in inputs.gold[:: len(inputs.gold) // _SAMPLES + 1]]
    model.save_transformer(job.folder, job.card, samples)
    write_records(job.folder / LEARNED, inputs.gold)
    return outcome
