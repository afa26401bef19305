"""What a night has changed, in a line for each track."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ner_core.errors import DamagedError
from ner_core.stages.documents import DocumentsResult
from ner_core.stages.entities import EntitiesResult
from ner_core.stages.findings import Finding
from ner_core.stages.gate import ChampionResult
from ner_core.stages.ledger import Ledger
from ner_core.stages.plan import Plan


class NightTally(NamedTuple):
    documents: int
    mentions: int
    candidate: str | None
    champion: str | None

    @classmethod
    def of(cls, plan: Plan) -> NightTally:
        steps = plan.steps(plan.by_name["documents"], plan.by_name["entities"])
        results = list(map(Ledger(plan.track.paths).result, steps))
        documents = sum(one.documents for one in results if isinstance(one, DocumentsResult))
        mentions = sum(one.mentions for one in results if isinstance(one, EntitiesResult))
        with suppress(DamagedError):  # which the stage `champion` reports
            return cls(documents, mentions, plan.track.registry.candidate, plan.track.registry.champion)
        return cls(documents, mentions, None, None)


def _model_news(plan: Plan, before: NightTally, now: NightTally) -> str:
    chosen = Ledger(plan.track.paths).result(plan.step("champion"))
    decision = chosen.decision if isinstance(chosen, ChampionResult) else ""
    if now.champion != before.champion:
        return f"Model {now.champion} was promoted. {decision}"
    if now.candidate != before.candidate:
        return f"Model {now.candidate} was not promoted, and {now.champion} stays. {decision}"
    return f"No new model; {now.champion} stays." if now.champion else "There is no model yet."


def summary_of(plan: Plan, before: NightTally, findings: Sequence[Finding]) -> str:
    now, name = NightTally.of(plan), plan.track.name
    levels = Counter(finding.level for finding in findings if finding.track == name)
    found = ", ".join(f"{count} {level}{'s' * (count > 1)}" for level, count in levels.items()) or "none"
    return (
        f"{name}: {now.documents:,} pages or rows ({now.documents - before.documents:+,}), "
        f"{now.mentions:,} mentions ({now.mentions - before.mentions:+,}). "
        f"{_model_news(plan, before, now)} Findings: {found}."
    )
