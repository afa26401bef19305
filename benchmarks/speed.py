"""The student's speed through each interface, beside CRFsuite in the same run. It needs two idle cores."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import dagster as dg

from assets.serving import serving_assets
from benchmarks.best import best_arguments, best_learner
from benchmarks.contenders import crfsuite
from benchmarks.data import SPEED_CHARACTERS, DataSet, relics, vlsp
from benchmarks.tables import table
from ner_core import Tagger
from ner_core.track.config import TrackConfig
from ner_core.track.documents import update_documents
from ner_core.track.entities import entities_table
from ner_core.track.paths import TrackPaths
from ner_core.track.registry import Registry
from ner_core.track.sentences import update_sentences
from ner_core.track.track import Track

_TIMES = 4  # the text is repeated, so that start-up counts for as little as on a real corpus
_SENTENCES_A_PAGE = 20


def _seconds(work: Callable[[], object], tries: int = 2) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return min(once() for _ in range(tries))


def _command(model: Path, texts: Sequence[str], folder: Path, threads: int) -> Callable[[], object]:
    (source := folder / f"{len(texts)}.txt").write_text("\n".join(texts), "utf-8")
    command = [Path(sys.executable).with_name("evertag"), "tag", model, source, "--threads", str(threads)]
    return lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def _asset(model: Path, texts: Sequence[str], data: DataSet, folder: Path) -> Callable[[], object]:
    (files := folder / "pages").mkdir()
    for first in range(0, len(texts), _SENTENCES_A_PAGE):
        (files / f"{first}.txt").write_text("\n".join(texts[first : first + _SENTENCES_A_PAGE]), "utf-8")
    config = TrackConfig.checked(language=data.lang, recipe="fast", sources={"files": files})
    track = Track(config, TrackPaths(folder, "timed"))
    (domain,), registry = track.domains, Registry(track.paths)
    update_documents(track, domain)
    update_sentences(track, domain, segment=False)
    registry.crown(registry.register(model, "best", {}))
    entities = [asset for asset in serving_assets(track) if asset.key.path[-1] == "entities"]

    def materialise() -> None:
        for file in entities_table(track, domain).folder.glob("*"):
            file.unlink()
        quiet = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}
        dg.materialize(entities, partition_key=domain, run_config=quiet)

    return materialise


def _column(options: argparse.Namespace, data: DataSet, folder: Path) -> dict[str, str]:
    model = best_learner(data, options, data.train).ensure("candidate").folder
    texts = data.unseen_text(SPEED_CHARACTERS[data.lang])
    kept = data.work / "peers" / "crfsuite-100"
    peer = crfsuite.load(kept, data.lang) if kept.exists() else crfsuite.trained(data.train, data.lang)
    many, cores, speeds = texts * _TIMES, sorted(os.sched_getaffinity(0)), {}
    size, asset = sum(map(len, many)), _asset(model, many, data, folder)
    dev = [record.text for record in data.sentences(data.scored)]
    dev *= SPEED_CHARACTERS[data.lang] // 2 // sum(map(len, dev))
    for count in (1, 2):
        os.sched_setaffinity(0, cores[:count])
        tagger = Tagger.load(model, count)
        speeds[f"`Tagger.tag`, cores: {count}"] = size / _seconds(lambda: tagger.tag(many))  # noqa: B023
        speeds[f"`evertag tag`, cores: {count}"] = size / _seconds(_command(model, many, folder, count))
        speeds[f"`entities`, cores: {count}"] = size / _seconds(asset)
        if count == 1:
            theirs = size / _TIMES / _seconds(lambda: peer(texts))
            on_dev = _seconds(lambda: peer(dev)) / _seconds(lambda: tagger.tag(dev))  # noqa: B023
    os.sched_setaffinity(0, cores)
    return {
        "CRFsuite": f"{theirs / 1000:,.0f}k",
        **{name: f"{speed / 1000:,.0f}k ({speed / theirs:.1f}×)" for name, speed in speeds.items()},
        "`Tagger.tag` on the dev set, cores: 1": f"{on_dev:.1f}×",
        "one sentence": f"{_seconds(lambda: [tagger.tag([text]) for text in texts[:1000]]):.1f} ms",
        "`evertag tag` on one sentence": f"{_seconds(_command(model, texts[:1], folder, 1)):.2f} s",
        "size, dictionary aside": f"{sum(file.stat().st_size for file in model.glob('*.*')) / 1e6:.0f} MB",
    }


def main() -> None:
    options, columns = best_arguments(__doc__).parse_args(), {}
    for load in (relics, vlsp) if options.vlsp else (relics,):
        with TemporaryDirectory() as folder:
            data = load(options)
            columns[data.name] = _column(options, data, Path(folder))
    rows = ([name, *(column[name] for column in columns.values())] for name in columns["relics"])
    table("Characters a second, by the wall clock", ["", *columns], rows)


if __name__ == "__main__":
    main()
