"""The `prefix_kb` stage: DeepLML-NER's Algorithm 1 on one more domain, with the model frozen."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from safetensors.numpy import save_file

from ner_core.corpus.units import CAPITALISED
from ner_core.learn.evaluation import evaluate
from ner_core.learn.evidence import FACT, count_mentions, count_occurrences, gold_evidence, knowledge_of, summed
from ner_core.learn.job import Job
from ner_core.learn.outcomes import Snapshot
from ner_core.learn.vectors import load_vectors
from ner_core.store.parquet import read_table, write_table
from ner_core.tagging.features import KNOWLEDGE
from ner_core.tagging.knowledge import NAME
from ner_core.tagging.sentences import Sentences
from ner_core.tagging.tagger import Tagger

SNAPSHOT = "snapshot.parquet"  # K
GOLD_FACTS = "gold.parquet"  # Kt
_STORE, _OCCURRENCES = "store.parquet", "occurrences.parquet"  # S
_SHOWN = 20
_SETTLED_SCORE = 0.9


def read_frame(path: Path) -> pd.DataFrame:
    return read_table(path).to_pandas()


def _absent_from(facts: pd.DataFrame, known: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return facts[facts[columns].merge(known[columns].drop_duplicates().assign(hit=1), "left")["hit"].isna().to_numpy()]


def _worth_tagging(sentences: Sentences, gold: pd.DataFrame) -> list[int]:
    """All of them or, where names are nearly always capitalised, those with a capital past their first unit."""
    names, units = gold[gold["kind"] == NAME]["phrase"], sentences.units
    if not len(names) or (names != names.str.lower()).mean() < 0.95:
        return list(range(len(sentences.records)))
    return np.unique(units.owners[(units.shapes & CAPITALISED > 0) & (units.places > 0)]).tolist()


def _reliable(store: pd.DataFrame, occurrences: pd.Series, gold: pd.DataFrame, min_count: int) -> pd.DataFrame:
    """K: Kt, and what was mined at least λ times of phrases that the labels say nothing of."""
    often = store.groupby(FACT)["count"].transform("sum") >= min_count
    mined = _absent_from(summed(store[often], occurrences), gold, ["key", "kind"])
    # A name keeps only its commonest label. The model misses a name in many of its contexts, which labels would
    # not, so the share found understates it.
    names = mined[mined["kind"] == NAME].sort_values("count", kind="stable").drop_duplicates("key", keep="last")
    names = names.assign(reliability=names["reliability"] ** 0.5)
    return pd.concat([gold, mined[mined["kind"] != NAME], names], ignore_index=True)


def _preview(facts: pd.DataFrame) -> str:
    def as_text(value: str) -> str:
        return "".join(char if char.isalnum() or char == " " else f"&#{ord(char)};" for char in value)

    weightiest = facts.assign(weight=facts["count"] * facts["reliability"]).nlargest(_SHOWN, "weight")
    rows = [
        f"| {as_text(fact['phrase'])} | {fact['kind']} | {as_text(fact['label'])} | {fact['count']} of {fact['seen']} |"
        for fact in weightiest.to_dict("records")
    ]
    return "\n".join(["| phrase | kind | label | times |", "|---|---|---|---:|", *rows])


def absorb_domain(job: Job) -> Snapshot:
    inputs, settings, domain, base = job.inputs, job.recipe.knowledge, job.partition, job.upstream["base_model"]
    frozen, vectors = Tagger.load(base.folder), load_vectors(job.upstream["word_vectors"].folder)
    featurizer = frozen.featurizer
    sentences = featurizer.sentences(inputs.read(inputs.pools[domain])[: settings.sentences])
    if job.earlier:
        gold, before, past = (read_frame(job.earlier.folder / name) for name in (GOLD_FACTS, SNAPSHOT, _STORE))
        past_occurrences = read_frame(job.earlier.folder / _OCCURRENCES).set_index("key")["seen"]
    else:
        gold = before = gold_evidence(featurizer.sentences(inputs.gold).records, job)
        past = count_mentions(Sentences([], inputs.lang), domain, names=False)
        past_occurrences = count_occurrences([], sentences)

    facts, passes, settled = before, 0, False
    tagger = frozen.with_knowledge(knowledge_of(facts, frozen.labels, vectors, inputs.lang))
    tagged, doubted = list(sentences.records), _worth_tagging(sentences, gold)
    while not settled and passes < settings.max_passes:
        for place, record in zip(doubted, tagger.stream([tagged[place] for place in doubted]), strict=True):
            tagged[place] = record
        doubted = [place for place in doubted if any((s.score or 0) < _SETTLED_SCORE for s in tagged[place].spans)]
        # Each pass replaces this domain's part of the store, so nothing is counted twice.
        own = count_mentions(sentences, domain, job.recipe.training.names, [record.spans for record in tagged])
        store = pd.concat([past, own], ignore_index=True)
        here = count_occurrences(store.drop_duplicates("key")["phrase"].tolist(), sentences)
        occurrences = here + past_occurrences.reindex(here.index, fill_value=0)
        grown = _reliable(store, occurrences, gold, settings.min_count)
        settled = len(grown) == len(facts) and _absent_from(grown, facts, FACT).empty
        facts, passes = grown, passes + 1
        knowledge = knowledge_of(facts, frozen.labels, vectors, inputs.lang)
        tagger = frozen.with_knowledge(knowledge)

    seen = occurrences.rename_axis("key").reset_index(name="seen")
    for name, frame in {SNAPSHOT: facts, GOLD_FACTS: gold, _STORE: store, _OCCURRENCES: seen}.items():
        write_table(job.folder / name, pa.Table.from_pandas(frame, preserve_index=False))
    save_file(knowledge._asdict(), job.folder / KNOWLEDGE)
    added = _absent_from(facts, before, FACT)
    job.run.progress(f"{len(added):,} facts added in {passes} passes over {len(tagged):,} sentences")
    known_names, added_names = (int((frame["kind"] == NAME).sum()) for frame in (facts, added))
    details = {"sentences": len(tagged), "passes": passes, "settled": settled, "added": _preview(added)}
    return Snapshot(
        scores=evaluate(tagger, inputs.held_out) if inputs.held_out else None,
        best_model=f"base_model/{base.version}",
        details=details | {"added_prefixes": len(added) - added_names, "added_names": added_names},
        known_prefixes=len(facts) - known_names,
        known_names=known_names,
    )
