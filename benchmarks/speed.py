"""The student's speed through each interface, beside its peers in the same run. It needs two idle cores."""

import gc
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import dagster as dg

from assets.adapter import track_assets
from benchmarks.contenders import Tag, crfsuite, ltp, transformer
from benchmarks.data import DataSet, arguments
from benchmarks.languages import english
from benchmarks.running import corpora
from benchmarks.tables import table
from ner_core import Record, Tagger
from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.engine import Engine
from ner_core.stages.stage import Options
from ner_core.stages.track import Track
from ner_core.store.files import remove
from ner_core.store.paths import TrackPaths

_ROUNDS = 3
_SECONDS, _LONG_SECONDS = 6, 30  # the text is repeated, to give `Tagger.tag` about so much work on one core
_CORES = sorted(os.sched_getaffinity(0))[:2]
_FOR_TORCH = 150  # sentences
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
    folder = folder / f"project-{len(texts)}"
    pages = ("\n".join(texts[first : first + _SENTENCES_A_PAGE]) for first in range(0, len(texts), _SENTENCES_A_PAGE))
    folder.mkdir()
    with (files := folder / "pages.jsonl").open("w") as rows:
        rows.writelines(
            json.dumps({"id": number, "text": f"{number}\n{page}"}) + "\n" for number, page in enumerate(pages)
        )
    config = TrackConfig.checked(language=data.lang, recipe="fast", sources={"files": files}, careful_characters=0)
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


def _peers(data: DataSet) -> dict[str, Tag]:
    peers = {}
    for name, peer in {"CRFsuite": crfsuite, "LTP": ltp}.items():
        if not (kept := data.work / f"{name.lower()}.bin").exists():
            peer.train(data.sentences(data.train), (), data.lang, kept)
        peers[name] = peer.load(kept, data.lang)
    return peers


def _interfaces(model: Path, texts: Sequence[str], data: DataSet, folder: Path) -> dict[str, Callable[[], object]]:
    taggers = {count: Tagger.load(model, count) for count in (1, 2)}
    return {
        "`Tagger.tag`": lambda: taggers[len(os.sched_getaffinity(0))].tag(texts),
        "`evertag tag`": _command(model, texts, folder),
        "`entities`": _asset(model, texts, data, folder),
    }


def _one_core(model: Path, texts: list[str], data: DataSet, folder: Path, times: int) -> Iterator[tuple[str, str]]:
    peers, tagger = _peers(data), Tagger.load(model, 1)
    interfaces = _interfaces(model, texts * times, data, folder)
    took = defaultdict[str, list[float]](list)  # for the text once over
    for _ in range(_ROUNDS):
        for name, peer in peers.items():
            took[name].append(_seconds(partial(peer, texts), _CORES[:1]))
        for name, work in interfaces.items():
            took[name].append(_seconds(work, _CORES[:1]) / times)
        took["sentences"].append(_seconds(lambda: [tagger.tag([text]) for text in texts[:1000]], _CORES[:1]))
        took["command"].append(_seconds(_command(model, texts[:1], folder), _CORES[:1]))
    for name in (*peers, *interfaces):
        yield name, f"{sum(map(len, texts)) / median(took[name]) / 1000:,.0f}k"
        if name in interfaces:
            yield from ((f"{name} against {peer}", _ratio(took[peer], took[name])) for peer in peers)
    yield "one sentence, in a loaded tagger", f"{median(took['sentences']):.1f} ms"
    yield "`evertag tag` on one sentence", f"{median(took['command']):.2f} s"
    yield "size, dictionary and transformer aside", f"{sum(f.stat().st_size for f in model.glob('*.*')) / 1e6:.0f} MB"


def _two_cores(model: Path, texts: list[str], data: DataSet, folder: Path, times: int) -> Iterator[tuple[str, str]]:
    for name, work in _interfaces(model, texts * times, data, folder).items():
        one, two = (_seconds(work, _CORES[:count]) for count in (1, 2))
        yield f"{name}, two cores against one", f"{one / two:.2f}× ({one:.0f} s)"


def _carefully(model: Path, texts: list[str], data: DataSet) -> Iterator[tuple[str, str]]:
    """The encoder reads a sample, and careful reading each sentence once."""
    sample, encoder = texts[:: len(texts) // _FOR_TORCH + 1], transformer.load(model, data.lang)
    encoder(sample[:8])
    careful = Tagger.load(model, 1, careful=True).tag
    runs = (encoder, sample), (careful, texts[:3000])
    slow, quick = (sum(map(len, own)) / _seconds(partial(read, own), _CORES[:1]) for read, own in runs)
    yield "the encoder in float32, with torch", f"{slow / 1000:.1f}k"
    yield "careful reading", f"{quick / 1000:.1f}k, {quick / slow:.1f}×"


def _column(data: DataSet, unread: Sequence[Record], parts: Sequence[str]) -> dict[str, str]:
    model, column = data.learner("best", data.train).ensure("candidate").folder, dict[str, str]()
    texts = list(dict.fromkeys(sentence.text for sentence in data.sentences(unread)))
    once = min(_seconds(partial(Tagger.load(model, 1).tag, texts * 4), _CORES[:1]) for _ in range(2)) / 4
    with TemporaryDirectory() as folder:
        if "one" in parts:
            column |= _one_core(model, texts, data, Path(folder), round(_SECONDS / once))
        if "two" in parts:
            column |= _two_cores(model, texts, data, Path(folder), round(_LONG_SECONDS / once))
    return column | dict(_carefully(model, texts, data) if "careful" in parts else ())


def main() -> None:
    parser, parts = arguments(__doc__), ["one", "two", "careful"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="one core, two, or careful reading")
    options, columns = parser.parse_args(), {}
    for title, running in corpora(options):
        columns[title] = _column(running.data, [*running.documents, *running.data.scored], options.parts)
    if options.reuters:
        data = english(options, on_test=False)
        columns["CoNLL-2003"] = _column(data, data.scored, options.parts)
    rows = ([name, *(column[name] for column in columns.values())] for name in columns["Relics"])
    table("Characters a second", ["", *columns], rows)


if __name__ == "__main__":
    main()
