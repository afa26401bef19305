"""What `best` costs on the relics: each learning stage, and a later night with a few new labels and pages."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import arguments
from benchmarks.learner import Learner
from benchmarks.running import Running, relic_documents
from benchmarks.tables import table
from benchmarks.usage import cpu_seconds, log
from ner_core.review.splits import piece_keys
from ner_core.stages.engine import Engine
from ner_core.store.files import remove

_NEW_LABELS, _NEW_PAGES = 20, 100


def night(learner: Learner) -> Counter[str]:
    """Each stage's CPU seconds, but for housekeeping, which would clear the kept work."""
    remove(learner.plan.track.paths.ledger / "candidate")  # a learner clears the registry, which that step fills
    engine, seconds = Engine(learner.plan), Counter[str]()
    for step in learner.plan.steps()[:-1]:
        began = cpu_seconds()
        engine.update(step)
        seconds[step.stage.name] += round(cpu_seconds() - began)
        log(f"{step} is done")
    return seconds


def later_night(running: Running, folder: Path) -> Counter[str]:
    """In a copy, since the new labels and pages are those of the running text."""
    data, documents = running.data, running.documents
    shutil.copytree(data.work, work := folder / data.work.name, symlinks=True)
    pages = [{"id": f"new-{number}", "text": one.text} for number, one in enumerate(documents[:_NEW_PAGES])]
    with (file := work / "documents.jsonl").open("a") as rows:
        rows.writelines(json.dumps(page) + "\n" for page in pages)
    labels = [one for one in data.sentences(documents[_NEW_PAGES:]) if one.spans][:_NEW_LABELS]
    # As in a project, where only dev is held out. A teacher that has read a held-out sentence would be tuned again.
    held_out = piece_keys(data.scored, data.lang)[0]
    data = replace(data, work=work, held_out=held_out, config={**data.config, "sources": [{"files": file}]})
    return night(data.learner("best", [*data.train, *labels]))


def main() -> None:
    running = relic_documents(arguments(__doc__).parse_args())
    learner = running.data.learner("best", running.data.train)
    learning = learner.seconds()
    first = {**night(learner), **{stage: round(seconds) for stage, seconds in learning.items()}}
    with TemporaryDirectory() as folder:
        later = later_night(running, Path(folder))
    rows = [(stage, seconds, later[stage]) for stage, seconds in first.items()]
    table("CPU seconds", ["stage", "first night", "later night"], [*rows, ("all", sum(first.values()), later.total())])


if __name__ == "__main__":
    main()
