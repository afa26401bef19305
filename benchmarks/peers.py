"""Trains and times evertag, python-crfsuite, LTP, spaCy and Flair on the same data, in turn on one core.

`make peers` installs them. Trained models are kept, so a second call only times them again.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.best import best_arguments, best_learner
from benchmarks.contenders import records_of
from benchmarks.data import SPEED_CHARACTERS, DataSet, relics, vlsp
from benchmarks.tables import table
from ner_core import Record
from ner_core.learn.evaluation import score

_EPOCHS = {
    "relics": {"crfsuite": 100, "ltp": 10, "spacy": 20, "flair": 20},
    "vlsp": {"crfsuite": 100, "ltp": 10, "spacy": 6, "flair": 8},
}


def _ask(options: argparse.Namespace, name: str, action: str, model: Path, out: Path, **job: Any) -> None:
    python = options.peers_python if name in ("spacy", "flair") else sys.executable
    subprocess.run(
        [python, "-m", "benchmarks.contenders", name, action, model],
        input=json.dumps(job | {"out": str(out)}, default=Record.to_json).encode(),
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        stdout=sys.stderr,
        check=True,
    )


def _trained(options: argparse.Namespace, data: DataSet) -> Iterator[tuple[str, str, Path, float | None]]:
    """Each system's title, module, model and training time."""
    for name, epochs in _EPOCHS[data.name].items():
        model, note = (data.work / "peers" / f"{name}-{epochs}{suffix}" for suffix in (".bin", ".json"))
        if not note.exists():
            model.parent.mkdir(parents=True, exist_ok=True)
            labels = {"train": data.sentences(data.train), "dev": data.sentences(data.scored)}
            _ask(options, name, "train", model, note, lang=data.lang, epochs=epochs, **labels)
        yield name, name, model, json.loads(note.read_bytes())["seconds"]
    yield "base-size transformer", "transformer", Path(), None
    for recipe, learner in {
        "fast": data.learner("fast", data.train),
        "best": best_learner(data, options, data.train),
    }.items():
        seconds = learner.seconds()
        own = seconds["teacher"] + seconds["student"] if recipe == "best" else sum(seconds.values())
        yield f"evertag `{recipe}`", "evertag", learner.ensure("candidate").folder, own


def _rows(options: argparse.Namespace, data: DataSet) -> Iterator[Sequence[object]]:
    texts, scored = data.unseen_text(SPEED_CHARACTERS[data.lang]), data.sentences(data.scored)
    out = data.work / "peers" / "timed.json"
    for title, name, model, seconds in list(_trained(options, data)):
        asked = [record.text for record in scored] if seconds else []
        _ask(options, name, "time", model, out, lang=data.lang, scored=asked, texts=texts)
        timed = json.loads(out.read_bytes())
        found = records_of(timed["found"])
        trained = (score(scored, found).f1, f"{seconds:,.0f}") if seconds else ("", "")
        yield title, *trained, f"{timed['speed']:,.0f}", timed["megabytes"]


def main() -> None:
    parser = best_arguments(__doc__)
    parser.add_argument("--peers-python", default=".venv-peers/bin/python")
    parser.add_argument("--sets", nargs="+", choices=_EPOCHS, default=list(_EPOCHS))
    options = parser.parse_args()
    for name in options.sets:
        data = {"relics": relics, "vlsp": vlsp}[name](options)
        table(name, ["system", "F1", "training, CPU s", "characters a CPU s", "tagging, MB"], _rows(options, data))


if __name__ == "__main__":
    main()
