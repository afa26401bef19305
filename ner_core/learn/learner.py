"""Runs the learning stages that are not up to date.

A stage's result is stored under a version made from its settings and its inputs' versions. So any stage or partition
can be asked for in any order and comes out the same.
"""

import pkgutil
import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from ner_core.corpus.hashing import Array
from ner_core.corpus.units import text_keys
from ner_core.errors import EvertagError
from ner_core.learn.encoders import encoder_name, why_unavailable
from ner_core.learn.job import REPORT, Artifact, Inputs, Job, Progress, Run
from ner_core.learn.recipes import Recipe
from ner_core.learn.stages import Stage, stages_of
from ner_core.store.files import file_digest, fingerprint, read_json, whole_folder, write_json

_SENTENCES, _LATEST = "sentences.npy", "latest.json"


def _changed_share(before: Array, now: Array) -> float:
    return 1 - len(np.intersect1d(before, now)) / max(len(before), len(now), 1)


class Learner:
    def __init__(
        self, inputs: Inputs, recipe: Recipe, folder: Path, seed: int = 0, progress: Progress = lambda message: None
    ) -> None:
        self.inputs, self.recipe, self.folder, self.seed, self.progress = inputs, recipe, folder, seed, progress
        self.stages = {stage.name: stage for stage in stages_of(recipe)}
        self._versions: dict[tuple[str, str | None], str] = {}

    def partitions(self, name: str) -> list[str | None]:
        match self.stages[name].partitions:
            case "round":
                return [str(number + 1) for number in range(self.recipe.rounds)]
            case "domain":
                return list(self.inputs.pools)
        return [None]

    def ensure(self, name: str, partition: str | None = None) -> Artifact:
        """The stage's result, made now with whatever it lacks upstream unless it is stored already."""
        if partition not in self.partitions(name):
            raise EvertagError(f"{name} has no partition {partition}; it has {self.partitions(name)}.")
        stage, folder = self.stages[name], self._folder_of(name, partition)
        reused = folder.exists()
        if not reused:
            self._make(stage, partition, folder)
        if stage.refresh is not None:
            write_json(self.folder / name / _LATEST, {"version": folder.name, "settings": self._settings_of(stage)})
        return Artifact(folder, folder.name, read_json(folder / REPORT), reused)

    def _make(self, stage: Stage, partition: str | None, folder: Path) -> None:
        upstream = {name: self.ensure(name, last) for name, last in self._upstream(stage)}
        before = self._before(stage, partition)
        earlier = self.ensure(stage.name, before).folder if before else self._continued(stage)
        title = f"{stage.name} [{partition}]" if partition else stage.name
        checkpoint = folder.with_name(f"{folder.name}.checkpoint")
        run = Run(self._seed_of(stage), lambda message: self.progress(f"{title}: {message}"), checkpoint)
        card = {"version": folder.name, "recipe": self.recipe.name, "seed": self.seed, "inputs": self._lineage(stage)}
        with whole_folder(folder) as draft:
            job = Job(self.inputs, stage.recipe, run, partition, draft, card, upstream, earlier)
            write_json(draft / REPORT, pkgutil.resolve_name(f"ner_core.learn.{stage.function}")(job))
            if stage.refresh is not None:
                np.save(draft / _SENTENCES, self._keys_read_by(stage))
        checkpoint.unlink(missing_ok=True)

    def _upstream(self, stage: Stage) -> Iterator[tuple[str, str | None]]:
        return ((name, last) for name in stage.needs if name in self.stages for last in self.partitions(name)[-1:])

    def _before(self, stage: Stage, partition: str | None) -> str | None:
        keys = self.partitions(stage.name)
        return [None, *keys][keys.index(partition)]

    def _lineage(self, stage: Stage) -> dict[str, str]:
        """The versions of all that the stage is made from, however far upstream."""
        versions = {name: self._given[name] for name in stage.needs if self._given.get(name)}
        for name, last in self._upstream(stage):
            # A slow stage that stands was made from an older pool than today's.
            if self.stages[name].refresh is None:
                versions |= self._lineage(self.stages[name])
            versions[name] = self._folder_of(name, last).name
        return versions

    def _folder_of(self, name: str, partition: str | None) -> Path:
        if (name, partition) not in self._versions:
            self._versions[name, partition] = self._version(self.stages[name], partition)
        return self.folder / name / self._versions[name, partition]

    def _version(self, stage: Stage, partition: str | None) -> str:
        if stage.refresh is not None:
            standing, keys = self._standing(stage), self._keys_read_by(stage)
            if standing and _changed_share(np.load(standing / _SENTENCES), keys) <= stage.refresh:
                return standing.name
            text, continued = keys.sum(dtype=np.uint64), self._continued(stage)
            return fingerprint(self._settings_of(stage), text, continued and continued.name)
        given = self._given | ({"pool": self._pools[partition]} if partition and stage.partitions == "domain" else {})
        made_from = [given[name] for name in stage.needs if name in given]
        made_from += [self._folder_of(name, last).name for name, last in self._upstream(stage)]
        before = self._before(stage, partition)
        earlier = before and self._folder_of(stage.name, before).name
        return fingerprint(self._settings_of(stage), partition, made_from, earlier)

    def _seed_of(self, stage: Stage) -> int:
        """One pretraining serves every seed."""
        return self.seed if "labels" in stage.needs else 0

    def _settings_of(self, stage: Stage) -> str:
        settings = [stage.name, stage.settings, self._seed_of(stage), self.inputs.lang, self.inputs.segmenter]
        return fingerprint(*settings, *(self._teacher_state if stage.name == "teacher" else ()))

    @cached_property
    def _teacher_state(self) -> tuple[bool, list[str]]:
        """A standing teacher falls when its encoder comes within reach, or the entity types change."""
        unavailable = why_unavailable(encoder_name(self.recipe.teacher, self.inputs.lang))
        return bool(unavailable), sorted({span.label for record in self.inputs.gold for span in record.spans})

    def _standing(self, stage: Stage) -> Path | None:
        """A slow stage's last result, if it was made with these settings."""
        if stage.refresh is None or not (pointer := self.folder / stage.name / _LATEST).exists():
            return None
        latest = read_json(pointer)
        folder = pointer.with_name(latest["version"])
        return folder if latest["settings"] == self._settings_of(stage) and folder.exists() else None

    def _continued(self, stage: Stage) -> Path | None:
        return self._standing(stage) if stage.continues else None

    def _keys_read_by(self, stage: Stage) -> Array:
        if "labels" not in stage.needs:
            return self._sentence_keys
        return np.array([int(fingerprint(one.text, one.spans), 16) for one in self.inputs.gold], np.uint64)

    @cached_property
    def _sentence_keys(self) -> Array:
        if not self.inputs.raw_text:
            raise EvertagError("There is no text to learn from: give unlabelled text or labels.")
        return np.unique(text_keys([record.text for record in self.inputs.raw_text], self.inputs.lang))

    @cached_property
    def _pools(self) -> dict[str, str]:
        return {domain: file_digest(pool) for domain, pool in self.inputs.pools.items()}

    @cached_property
    def _given(self) -> dict[str, str]:
        inputs = self.inputs
        return {
            "labels": fingerprint(file_digest(inputs.train), inputs.dev and file_digest(inputs.dev)),
            "dictionary": inputs.entries.version if inputs.entries else "",
            "pool": fingerprint(list(self._pools.items())) if self._pools else "",
        }

    def reachable(self) -> set[Path]:
        """The folders that the present inputs and settings lead to, made or not."""
        current = {self._folder_of(name, key) for name in self.stages for key in self.partitions(name)}
        return current | {folder for stage in self.stages.values() if (folder := self._standing(stage))}

    def prune(self) -> list[Path]:
        """Remove every other result and checkpoint, and return the folders removed."""
        kept = {folder.name for folder in self.reachable()}
        stored = (path for path in self.folder.glob("*/*") if path.name != _LATEST)
        unused = [path for path in stored if path.name.partition(".")[0] not in kept]
        for path in unused:
            if path.is_dir():
                # Renamed first, so that half a folder is never taken for a result.
                shutil.rmtree(path.rename(path.with_name(f"{path.name}.unused")))
            else:
                path.unlink()
        return unused
