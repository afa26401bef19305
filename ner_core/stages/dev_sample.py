"""`dev_sample`: whether the track needs a random sample of its own text to be scored on."""

from collections.abc import Sequence

from ner_core.stages.gate import ChampionResult
from ner_core.stages.labels import LabelsResult
from ner_core.stages.pools import pool_sample
from ner_core.stages.result import Check, Result
from ner_core.stages.stage import CheckKind, Work, stage
from ner_core.store.files import fingerprint
from ner_core.store.parquet import read_table
from ner_core.tagging.tagger import Tagger

_SENTENCES = 2000  # of the dev set, and of the pools, that the champion reads
_RICHER = 2
_ENOUGH_MENTIONS = 50


class DevSampleResult(Result):
    wanted: int  # sentences that are still to be labelled


def _richness(tagger: Tagger, dev: Sequence[str], text: Sequence[str]) -> float:
    """Dev's mentions a character over the text's. The model counts both, so that its own misses cancel out."""
    in_dev, in_text = (sum(len(record.spans) for record in tagger.tag(texts)) for texts in (dev, text))
    expected = in_dev * sum(map(len, text)) / sum(map(len, dev))
    return expected / max(in_text, 1) if min(in_dev, expected) >= _ENOUGH_MENTIONS else 1


def _warning(work: Work, labels: LabelsResult) -> str:
    champion = work.find(ChampionResult)
    if not (champion and labels.dev_file and (text := pool_sample(work.track, _SENTENCES))):
        return ""
    dev = read_table(labels.dev_file, ["text"])["text"].to_pylist()
    tagger = Tagger.load(work.track.registry.folder(champion.version))
    if (richness := _richness(tagger, dev[:: len(dev) // _SENTENCES + 1], text)) < _RICHER:
        return ""
    return (
        f"The dev set is {richness:.1f} times as rich in mentions as the track's text, so its scores hide false "
        "mentions. The review queue starts with a random sample to add to it."
    )


@stage(
    "gate",
    code=1,
    needs=["labels"],
    uses=["pool", "champion"],
    settings=lambda track: track.config.review.dev_size,
    checks={"dev_is_typical": CheckKind("The dev set has about as many mentions as the track's text.", "notice")},
)
def dev_sample(work: Work) -> DevSampleResult:
    """How many random sentences to queue for the dev set: some if there is none, or if it is unlike the text."""
    labels = work.need(LabelsResult)
    wanted = max(work.track.config.review.dev_size - labels.dev_from_queue, 0)
    has_own = labels.dev > labels.dev_from_queue
    warning = _warning(work, labels) if wanted and has_own else ""
    wanted = 0 if has_own and not warning else wanted
    summary = f"{wanted:,} random sentences are wanted for the dev set" if wanted else "No dev sample is wanted."
    checks = {"dev_is_typical": Check(not warning, warning or summary)}
    return DevSampleResult(version=fingerprint(wanted, warning), summary=summary, checks=checks, wanted=wanted)
