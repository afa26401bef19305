"""Time and peak memory of each command, from start to exit, on a small and a large project of relic sentences.

The sentences are labelled by `fast`. Training is cut to a few steps, since its budget is fixed.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
import yaml

from benchmarks.data import arguments, relics
from benchmarks.tables import table
from benchmarks.usage import log
from ner_core import Record, Tagger
from ner_core.learn.selection import sample_pool
from ner_core.store.registry import Registry
from pipelines.project import CONFIG_NAME, load_project

_STEPS = {"max_steps": 100, "checks": 1}
_LEARN = ["--lang", "zh", "--recipe", "fast", "--train", "train.jsonl", "--dev", "dev.jsonl"]
_LEARN += [f"--set=training.{name}={value}" for name, value in _STEPS.items()]
# A process's peak memory starts at its parent's, so a small one stands between.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], "wb"), check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""

Cost = tuple[float, int]


def _cost(folder: Path, *words: str | Path, out: str = os.devnull) -> Cost:
    """CPU seconds, with those of any child, and peak megabytes."""
    command = [sys.executable, "-c", _METER, out, Path(sys.executable).with_name("evertag"), *words]
    seconds, peak = map(float, subprocess.check_output(command, cwd=folder).split())
    log(f"{words[0]}: {seconds:.1f} s")
    return seconds, int(peak) >> (20 if sys.platform == "darwin" else 10)


def _configure(project: Path, seed: int) -> None:
    track = {"language": "zh", "recipe": "fast", "seed": seed, "settings": {"training": _STEPS}}
    track |= {"sources": [{"files": "train.jsonl"}], "labels": {"train": "train.jsonl", "dev": "dev.jsonl"}}
    (project / CONFIG_NAME).write_text(yaml.safe_dump({"tracks": {"relics": track}}), "utf-8")


def _costs(project: Path, labelled: Sequence[Record], page: Path) -> Iterator[tuple[str, Cost]]:
    yield "`init`", _cost(project.parent, "init", project)
    rows = [orjson.dumps(record.to_json() | {"domain": "ab"[n % 2]}) for n, record in enumerate(labelled)]
    (project / "train.jsonl").write_bytes(b"\n".join(rows[len(rows) // 5 :]))
    (project / "dev.jsonl").write_bytes(b"\n".join(rows[: len(rows) // 5]))
    _configure(project, 0)
    yield "`check`", _cost(project, "check")
    yield "`convert` to BIO", _cost(project, "convert", "--lang=zh", "--to=bio", "train.jsonl", out="train.bio")
    yield "`convert` from BIO", _cost(project, "convert", "--lang=zh", "train.bio")
    yield "`train`", _cost(project, "train", *_LEARN, "--out", "model")
    yield "`cross-domain`, two domains", _cost(project, "cross-domain", *_LEARN)
    yield "`tag`", _cost(project, "tag", "model", "train.jsonl")
    yield "`evaluate`", _cost(project, "evaluate", "model", "train.jsonl")
    yield "`run`, first", _cost(project, "run")
    yield "`run`, unchanged", _cost(project, "run")
    _configure(project, 1)
    _cost(project, "run")
    versions = [model.version for model in Registry(load_project(project).tracks["relics"].paths).models()]
    yield "`models`", _cost(project, "models")
    yield "`compare`", _cost(project, "compare", *versions)
    yield "`promote`", _cost(project, "promote", versions[-1])
    yield "`extract`, one page", _cost(project, "extract", "--site=chnmuseum", page)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sentences", type=int, nargs=2, default=[500, 50_000])
    options = parser.parse_args()
    data, page = relics(options), min((options.data.resolve() / "pages/chnmuseum").glob("*.*html"))
    tagger = Tagger.load(data.learner("fast", data.train).ensure("candidate").folder)
    labelled = tagger.tag(record.text for record in sample_pool(data.inputs, max(options.sentences)))
    labelled = [replace(one, spans=[span._replace(score=None) for span in one.spans]) for one in labelled]
    with TemporaryDirectory() as folder:
        small, large = (dict(_costs(Path(folder) / str(n), labelled[:n], page)) for n in options.sentences)
    head = ["command", *(f"CPU s, {size:,} sentences" for size in options.sentences), "peak MB, the larger"]
    table("Commands", head, ((n, f"{small[n][0]:.1f}", f"{large[n][0]:.1f}", large[n][1]) for n in small))


if __name__ == "__main__":
    main()
