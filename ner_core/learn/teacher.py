"""The `teacher` stage: fine-tune a pretrained encoder, and keep what it says of each unlabelled sentence."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ner_core.corpus.record_tables import read_records, write_records
from ner_core.corpus.records import Lang, Record
from ner_core.errors import EvertagError
from ner_core.learn.encoders import encoder_depth, encoder_name, why_unavailable
from ner_core.learn.job import Inputs, Job, UnavailableError
from ner_core.learn.loop import device_for, seeded
from ner_core.learn.neural.model import Model
from ner_core.learn.neural.network import Pretrained
from ner_core.learn.neural.settings import NetworkSettings
from ner_core.learn.neural.transformer import Transformer
from ner_core.learn.outcomes import Outcome
from ner_core.learn.recipes import Teacher
from ner_core.learn.selection import guesses
from ner_core.learn.supervised import design_for, scored
from ner_core.learn.training import Lesson, train
from ner_core.tagging.tagger import Tagger

_NETWORK = NetworkSettings(("transformer",), width=128, hidden=0, window=0, dropout=0.1)
_SAVE_EVERY = 1000


def _encoder(settings: Teacher, lang: Lang) -> Transformer:
    name = encoder_name(settings, lang)
    try:
        return Transformer(name, encoder_depth(settings, lang), settings.frozen_share)
    except (OSError, ValueError) as error:
        raise EvertagError(f"The teacher {name} cannot be loaded as a text encoder: {error}") from error


def fine_tune(job: Job) -> Outcome:
    inputs, settings = job.inputs, job.recipe.teacher
    name = encoder_name(settings, inputs.lang)
    if reason := why_unavailable(name):
        raise UnavailableError(reason)
    encoder, design = _encoder(settings, inputs.lang), design_for(job, _NETWORK)
    featurizer = replace(design.featurizer, pieces=encoder.pieces, dictionary=None)
    design = replace(design, featurizer=featurizer, given=Pretrained(transformer=encoder))
    # Sentences with no mention cost as much as the others and teach less.
    empty = [record for record in inputs.gold if not record.spans]
    rich = [record for record in inputs.gold if record.spans]
    lessons = [Lesson(rich, len(rich)), Lesson(empty, settings.empty_weight * len(empty))]
    steps = settings.steps(round(sum(lesson.share for lesson in lessons)))
    model, _ = train(design, lessons, steps, inputs.held_out, settings, job.run)
    model.save(job.folder, job.card)
    return Outcome(scores=scored(model, job), details={"encoder": name, "steps": steps})


def teacher_tagger(folder: Path, settings: Teacher, inputs: Inputs) -> Tagger:
    encoder, device = _encoder(settings, inputs.lang), device_for(settings)
    tagger = replace(Model.load(folder, Pretrained(transformer=encoder), device).tagger(), network_units=1024)
    if device.type == "cpu":
        sample = " ".join(record.text for record in inputs.gold[:: len(inputs.gold) // 8 + 1])[:1000]
        encoder.quantise(lambda: tagger.read(tagger.featurizer.sentences([Record(sample)])))
    return tagger


def lessons_file(teacher: Path, temperature: float) -> Path:
    return teacher.with_name(f"{teacher.name}.at-{temperature:g}.parquet")


def labelled_by_teacher(job: Job, wanted: Sequence[Record]) -> list[Record]:
    """All that the teacher has labelled, after it has labelled those of `wanted` that are new to it."""
    folder, temperature = job.upstream["teacher"].folder, job.recipe.student.temperature
    kept = lessons_file(folder, temperature)
    known = read_records(kept) if kept.exists() else []
    texts = {record.text for record in known}
    if new := [Record(record.text) for record in wanted if record.text not in texts]:
        tagger = replace(teacher_tagger(folder, job.recipe.teacher, job.inputs), temperature=temperature)
        for first in range(0, len(new), _SAVE_EVERY):
            with seeded(job.run.seed, job.recipe.teacher.threads):
                known += [guess.soft for guess in guesses(tagger, new[first : first + _SAVE_EVERY])]
            write_records(kept, known)
            job.run.progress(
                f"the teacher has labelled {min(first + _SAVE_EVERY, len(new)):,} of {len(new):,} sentences"
            )
    return known
