"""The `prefix_kb` stage: DeepLML-NER's Algorithm 1 on one more domain, with the model frozen."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
from safetensors.numpy import save_file

from ner_core.learn.evaluation import dev_report, evaluate
from ner_core.learn.evidence import FACT, count_mentions, count_occurrences, gold_evidence, knowledge_of, summed
from ner_core.learn.job import Job, Report
from ner_core.learn.vectors import load_vectors
from ner_core.model.features import KNOWLEDGE
from ner_core.model.knowledge import KINDS
from ner_core.model.sentences import Sentences
from ner_core.model.tagger import Tagger
from ner_core.tables import read_records, read_table, write_table

SNAPSHOT = "snapshot.parquet"  # K
_STORE, _OCCURRENCES, _GOLD = "store.parquet", "occurrences.parquet", "gold.parquet"  # S, and Kt
_SHOWN = 20


def read_frame(path: Path) -> pd.DataFrame:
    return read_table(path).to_pandas()


def _write(path: Path, frame: pd.DataFrame) -> None:
    write_table(path, pa.Table.from_pandas(frame, preserve_index=False))


def _absent_from(facts: pd.DataFrame, known: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return facts[~pd.MultiIndex.from_frame(facts[columns]).isin(pd.MultiIndex.from_frame(known[columns]))]


def _preview(facts: pd.DataFrame) -> str:
    def as_text(value: str) -> str:
        return "".join(char if char.isalnum() or char == " " else f"&#{ord(char)};" for char in value)

    rows = [
        f"| {as_text(fact['phrase'])} | {fact['kind']} | {as_text(fact['label'])} | {fact['count']} of {fact['seen']} |"
        for fact in facts.assign(weight=facts["count"] * facts["reliability"])
        .nlargest(_SHOWN, "weight")
        .to_dict("records")
    ]
    return "\n".join(["| phrase | kind | label | times |", "|---|---|---|---:|", *rows])


def absorb_domain(job: Job) -> Report:
    inputs, settings, domain, base = job.inputs, job.recipe.knowledge, job.partition or "", job.upstream["base_model"]
    frozen, vectors = Tagger.load(base.folder), load_vectors(job.upstream["word_vectors"].folder)
    featurizer = frozen.featurizer
    sentences = featurizer.sentences(read_records(inputs.pools[domain])[: settings.sentences])
    if job.earlier:
        gold, before, past = (read_frame(job.earlier / name) for name in (_GOLD, SNAPSHOT, _STORE))
        past_occurrences = read_frame(job.earlier / _OCCURRENCES).set_index("key")["seen"]
    else:
        gold = before = gold_evidence(featurizer.sentences(inputs.gold).records, job)
        past = count_mentions(Sentences([], inputs.lang), domain, names=False)
        past_occurrences = count_occurrences([], sentences)

    def tagger_with(facts: pd.DataFrame) -> Tagger:
        knowledge = knowledge_of(facts, frozen.labels, vectors, inputs.lang)
        return replace(frozen, featurizer=replace(featurizer, knowledge=knowledge))

    facts, passes, settled = before, 0, False
    while not settled and passes < settings.max_passes:
        tagged = [
            replace(record, spans=[span for span in record.spans if (span.score or 0) >= settings.min_score])
            for record in tagger_with(facts).stream(sentences.records)
        ]
        # Each pass replaces this domain's part of the store, so nothing is counted twice.
        own = count_mentions(Sentences(tagged, inputs.lang), domain, settings.names and job.recipe.training.names)
        store = pd.concat([past, own], ignore_index=True)
        here = count_occurrences(store.drop_duplicates("key")["phrase"].tolist(), sentences)
        occurrences = here + past_occurrences.reindex(here.index, fill_value=0)
        mined = summed(store, occurrences)
        # What the labels say of a phrase is never overruled by what the model guesses.
        mined = _absent_from(mined[mined["count"] >= settings.min_count], gold, ["key", "kind"])
        grown = pd.concat([gold, mined], ignore_index=True)
        settled = len(grown) == len(facts) and _absent_from(grown, facts, FACT).empty
        facts, passes = grown, passes + 1

    tables = {SNAPSHOT: facts, _STORE: store, _GOLD: gold}
    for name, frame in (tables | {_OCCURRENCES: occurrences.rename_axis("key").reset_index(name="seen")}).items():
        _write(job.folder / name, frame)
    save_file(knowledge_of(facts, frozen.labels, vectors, inputs.lang)._asdict(), job.folder / KNOWLEDGE)
    added = _absent_from(facts, before, FACT)
    job.run.progress(f"{len(added):,} facts added in {passes} passes over {len(sentences.records):,} sentences")
    report: Report = {"sentences": len(sentences.records), "passes": passes, "settled": str(settled).lower()}
    for prefix, frame in (("known", facts), ("added", added)):
        names = int((frame["kind"] == KINDS[2]).sum())
        report |= {f"{prefix}_prefixes": len(frame) - names, f"{prefix}_names": names}
    report |= dev_report(evaluate(tagger_with(facts), inputs.held_out) if inputs.held_out else None)
    return report | {"added": _preview(added), "best_model": f"base_model/{base.version}"}
