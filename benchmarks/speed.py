"""The student's speed through each interface, beside CRFsuite in the same run. It needs two idle cores."""

import argparse
import gc
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import dagster as dg

from assets.adapter import track_assets
from benchmarks.best import best_arguments, best_learner
from benchmarks.contenders import crfsuite
from benchmarks.data import SPEED_CHARACTERS, DataSet, relics, vlsp
from benchmarks.tables import table
from ner_core import Tagger
from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.engine import Engine
from ner_core.stages.stage import Options
from ner_core.stages.track import Track
from ner_core.store.files import remove
from ner_core.store.paths import TrackPaths

_TIMES = 4  # the text is repeated, so that start-up counts for as little as on a real corpus
_ROUNDS = 5
_SENTENCES_A_PAGE = 20


def _seconds(work: Callable[[], object], cores: Sequence[int]) -> float:
    for thread in Path("/proc/self/task").iterdir():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), cores)
    gc.collect()  # or one run would pay for the objects that those before it made
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _ratio(slower: Sequence[float], quicker: Sequence[float]) -> str:
    """The median and range over the rounds. A shared machine's pace drifts, so only neighbours in time are compared."""
    ratios = [one / other for one, other in zip(slower, quicker, strict=True)]
    return f"{median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f})"


def _command(model: Path, texts: Sequence[str], folder: Path) -> Callable[[], object]:
    (source := folder / f"{len(texts)}.txt").write_text("\n".join(texts), "utf-8")
    command = [Path(sys.executable).with_name("evertag"), "tag", model, source]
    return lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def _asset(model: Path, texts: Sequence[str], data: DataSet, folder: Path) -> Callable[[], object]:
    (files := folder / "pages").mkdir()
    for first in range(0, len(texts), _SENTENCES_A_PAGE):
        (files / f"{first}.txt").write_text("\n".join(texts[first : first + _SENTENCES_A_PAGE]), "utf-8")
    config = TrackConfig.checked(language=data.lang, recipe="fast", sources={"files": files})
    track = Track(config, TrackPaths(folder, "timed"))
    (domain,), plan = track.domains, plan_of(track)
    track.registry.register(model, "best", {})
    track.registry.crown(model.name)
    for step in (plan.step("sentences", domain), plan.step("champion")):
        Engine(plan).update(step)
    entities = [asset for asset in track_assets(plan, Options().open_site) if asset.key.path[-1] == "entities"]

    def materialise() -> None:
        remove(track.paths.entities(domain))
        quiet = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}
        dg.materialize(entities, partition_key=domain, run_config=quiet)

    return materialise


def _column(options: argparse.Namespace, data: DataSet, folder: Path) -> dict[str, str]:
    model = best_learner(data, options, data.train).ensure("candidate").folder
    texts = data.unseen_text(SPEED_CHARACTERS[data.lang])
    kept = data.work / "peers" / "crfsuite-100"
    peer = crfsuite.load(kept, data.lang) if kept.exists() else crfsuite.trained(data.train, data.lang)
    many, cores = texts * _TIMES, sorted(os.sched_getaffinity(0))[:2]
    dev = [record.text for record in data.sentences(data.scored)]
    dev *= SPEED_CHARACTERS[data.lang] // 2 // sum(map(len, dev))
    taggers = {count: Tagger.load(model, count) for count in (1, 2)}
    interfaces = {
        "`Tagger.tag`": lambda: taggers[len(os.sched_getaffinity(0))].tag(many),
        "`evertag tag`": _command(model, many, folder),
        "`entities`": _asset(model, many, data, folder),
    }
    small = {
        "peer on dev": lambda: peer(dev),
        "dev": lambda: taggers[1].tag(dev),
        "1,000 sentences": lambda: [taggers[1].tag([text]) for text in texts[:1000]],
        "command": _command(model, texts[:1], folder),
    }
    took: defaultdict[object, list[float]] = defaultdict(list)
    for _ in range(_ROUNDS):
        for name, work in small.items():
            took[name].append(_seconds(work, cores[:1]))
        took["peer"].append(_TIMES * _seconds(lambda: peer(texts), cores[:1]))
        for name, work in interfaces.items():
            for count in (1, 2):
                took[name, count].append(_seconds(work, cores[:count]))

    def speed(name: object) -> str:
        return f"{sum(map(len, many)) / median(took[name]) / 1000:,.0f}k"

    column = {"CRFsuite": speed("peer")}
    column |= {f"{n}, one core": f"{speed((n, 1))}, {_ratio(took['peer'], took[n, 1])}" for n in interfaces}
    column["`Tagger.tag` on the dev set, one core"] = _ratio(took["peer on dev"], took["dev"])
    column |= {f"{n}, two cores": f"{speed((n, 2))}, {_ratio(took[n, 1], took[n, 2])}" for n in interfaces}
    return column | {
        "one sentence, in a loaded tagger": f"{median(took['1,000 sentences']):.1f} ms",
        "`evertag tag` on one sentence": f"{median(took['command']):.2f} s",
        "size, dictionary aside": f"{sum(file.stat().st_size for file in model.glob('*.*')) / 1e6:.0f} MB",
    }


def main() -> None:
    options, columns = best_arguments(__doc__).parse_args(), {}
    for load in (relics, vlsp) if options.vlsp else (relics,):
        with TemporaryDirectory() as folder:
            data = load(options)
            columns[data.name] = _column(options, data, Path(folder))
    rows = ([name, *(column[name] for column in columns.values())] for name in columns["relics"])
    table("Characters a second; one core against CRFsuite, and two cores against one", ["", *columns], rows)


if __name__ == "__main__":
    main()
