"""The `prefix_kb` stage: one more domain is mined, and what it taught is kept unless dev says that it hurts."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
from safetensors.numpy import save_file

from ner_core.corpus.records import Record
from ner_core.learn.evaluation import evaluate, paired_interval, score
from ner_core.learn.evidence import FACT
from ner_core.learn.job import Job
from ner_core.learn.mining import Memory, Miner, absent_from
from ner_core.learn.outcomes import Snapshot
from ner_core.learn.vectors import load_vectors
from ner_core.store.parquet import read_table, write_table
from ner_core.tagging.features import KNOWLEDGE
from ner_core.tagging.knowledge import NAME
from ner_core.tagging.tagger import Tagger

SNAPSHOT = "snapshot.parquet"
_FILES = SNAPSHOT, "store.parquet", "occurrences.parquet"  # the fields of a `Memory`
_SHOWN = 20


def read_frame(path: Path) -> pd.DataFrame:
    return read_table(path).to_pandas()


def _preview(facts: pd.DataFrame) -> str:
    def as_text(value: str) -> str:
        return "".join(char if char.isalnum() or char == " " else f"&#{ord(char)};" for char in value)

    weightiest = facts.assign(weight=facts["count"] * facts["reliability"]).nlargest(_SHOWN, "weight")
    rows = [
        f"| {as_text(fact['phrase'])} | {fact['kind']} | {as_text(fact['label'])} | {fact['count']} of {fact['seen']} |"
        for fact in weightiest.to_dict("records")
    ]
    return "\n".join(["| phrase | kind | label | times |", "|---|---|---|---:|", *rows])


def hurts(dev: Sequence[Record], unmined: Sequence[Record], before: Sequence[Record], after: Sequence[Record]) -> bool:
    """Given dev as tagged with the labels' knowledge alone, and before and after a domain was mined.

    Any fall below the labels' own score counts. Above it only a clear fall does: dev is mostly like the labels, so it
    cannot see what a new domain gains, and chance would throw out every other one.
    """
    return score(dev, after).f1 < score(dev, unmined).f1 or paired_interval(dev, before, after).high < 0


def absorb_domain(job: Job) -> Snapshot:
    inputs, settings, domain, base = job.inputs, job.recipe.knowledge, job.partition, job.upstream["base_model"]
    vectors = load_vectors(job.upstream["word_vectors"].folder)
    miner = Miner(Tagger.load(base.folder), vectors, inputs.gold, settings, job.recipe.training.names)
    before = Memory(*(read_frame(job.earlier.folder / name) for name in _FILES)) if job.earlier else miner.unmined()
    records = inputs.read(inputs.pools[domain])[: settings.sentences]
    memory, passes, settled = miner.absorb(before, records, domain)

    dev, left_out = inputs.held_out, False
    if dev:
        readings = (list(miner.tagger(facts).stream(dev)) for facts in (miner.gold, before.facts, memory.facts))
        if left_out := hurts(dev, *readings):
            job.run.progress("what was mined here lowers dev F1, so it is left out")
            memory = before

    for name, frame in zip(_FILES, memory, strict=True):
        write_table(job.folder / name, pa.Table.from_pandas(frame, preserve_index=False))
    save_file(miner.knowledge(memory.facts)._asdict(), job.folder / KNOWLEDGE)
    added = absent_from(memory.facts, before.facts, FACT)
    job.run.progress(f"{len(added):,} facts added in {passes} passes over {len(records):,} sentences")
    known_names, added_names = (int((frame["kind"] == NAME).sum()) for frame in (memory.facts, added))
    details = {"sentences": len(records), "passes": passes, "settled": settled, "added": _preview(added)}
    return Snapshot(
        scores=evaluate(miner.tagger(memory.facts), dev) if dev else None,
        best_model=f"base_model/{base.version}",
        details=details | {"added_prefixes": len(added) - added_names, "added_names": added_names},
        known_prefixes=len(memory.facts) - known_names,
        known_names=known_names,
        left_out=left_out,
    )
