"""Tagging speed beside CRFsuite, in one run on one core, on unlabelled text that neither was trained on."""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.crfsuite import Crfsuite
from benchmarks.data import DataSet, arguments, relics, vlsp
from benchmarks.tables import table
from ner_core import Tagger
from ner_core.tables import read_records

_CHARACTERS = {"zh": 1_000_000, "vi": 2_500_000}


def _cpu_seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = used()
    work()
    return used() - start


def _command(model: Path, texts: Sequence[str]) -> float:
    with TemporaryDirectory() as folder:
        source = Path(folder) / "texts.txt"
        source.write_text("\n".join(texts), "utf-8")
        command = [Path(sys.executable).with_name("evertag"), "tag", model, source, "--threads", "1"]
        return _cpu_seconds(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))


def _row(data: DataSet) -> Sequence[object]:
    texts, size = [], 0
    for record in read_records(next(iter(data.inputs.pools.values()))):
        if size < _CHARACTERS[data.lang]:
            texts.append(record.text)
            size += len(record.text)
    model = data.learner("fast", data.train).ensure("candidate").folder
    tagger, peer = Tagger.load(model, threads=1), Crfsuite(data.train, data.lang)
    seconds = _cpu_seconds(lambda: peer.tag(texts)), _cpu_seconds(lambda: tagger.tag(texts)), _command(model, texts)
    one = _cpu_seconds(lambda: [tagger.tag([text]) for text in texts[:500]]) / 500
    megabytes = sum(file.stat().st_size for file in model.glob("*.*")) / 1e6
    speeds = (f"{size / taken / 1000:,.0f}k" for taken in seconds)
    return data.name, *speeds, f"{1000 * one:.1f} ms", f"{_command(model, texts[:1]):.2f} s", f"{megabytes:.0f} MB"


def _rows(options: argparse.Namespace) -> Iterator[Sequence[object]]:
    yield _row(relics(options))
    if options.vlsp and options.dantri:
        yield _row(vlsp(options))


if __name__ == "__main__":
    head = ["model", "CRFsuite", "`Tagger.tag`", "`evertag tag`", "one sentence", "command on one sentence", "size"]
    table("Characters a CPU second", head, _rows(arguments(__doc__).parse_args()))
