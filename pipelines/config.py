"""evertag.yaml, read and checked. Each key's comment is its entry in docs/settings.md."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import yaml
from pydantic import NonNegativeInt, ValidationError, field_validator

from ner_core.errors import EvertagError, unknown_name
from ner_core.formats.text_files import read_text
from ner_core.settings import ProjectPath, Settings, UnknownKeyError
from ner_core.stages.config import TrackConfig
from pipelines.alerts import AlertAddress


class NightSettings(Settings):
    cron: str = "0 2 * * *"  # when the schedule runs, once it is turned on
    timezone: str = "UTC"  # an IANA zone
    retag_limit: NonNegativeInt = 5000  # the most old documents of a domain that a scheduled night retags
    webhook: AlertAddress | None = None  # where to send alerts
    spread: bool = False  # send the night's work through the instance's queue and launcher, a run for each domain
    queue: str | None = None  # the Celery queue of the night itself
    training_queue: str | None = None  # the Celery queue of learning, and of each track's update

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone not in available_timezones():
            raise ValueError(unknown_name("time zone", zone, available_timezones(), listed=False))
        return zone


class ProjectConfig(Settings):
    tracks: dict[str, TrackConfig]  # by name: a letter, then letters, digits and `_`
    night: NightSettings = NightSettings()
    data: ProjectPath = Path("data")  # where tables and models go
    # the instance of `evertag run` and `evertag ui`, which ignore $DAGSTER_HOME
    dagster_home: ProjectPath = Path(".dagster")
    demo: bool = False  # the sample site, on loopback, stands in for the built-in sites

    @field_validator("tracks")
    @classmethod
    def _usable(cls, tracks: dict[str, TrackConfig]) -> dict[str, TrackConfig]:
        if not tracks:
            raise ValueError("Name at least one track.")
        for name, track in tracks.items():
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
                raise ValueError(f"'{name}' cannot name a track. Use a letter, then letters, digits and _.")
            if not track.domains:
                raise ValueError(f"The track '{name}' has no domain. Give it `sources`, and a site its `domains`.")
        return tracks


class _Loader(yaml.SafeLoader):
    """No setting is a date, so `2024-03-01` stays the text that it is, as a domain's or a folder's name."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def _refuse_repeats(node: yaml.Node | None, file: Path, seen: set[int]) -> None:
    """YAML keeps the last of two equal keys, which would drop a track or a setting without a word."""
    if not isinstance(node, yaml.CollectionNode) or id(node) in seen:
        return
    seen.add(id(node))
    names = []
    for child in node.value:
        if isinstance(node, yaml.MappingNode):
            key, child = child
            if key.value in names:
                raise EvertagError(f"{file}, line {key.start_mark.line + 1}: the key '{key.value}' comes twice.")
            names.append(key.value)
        _refuse_repeats(child, file, seen)


def _locate(node: yaml.Node | None, steps: Sequence[Any]) -> tuple[int, list[str]]:
    """The line of the deepest key on the way, and the keys that lead there."""
    line, keys = 0, []
    for step in steps:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = marked = node.value[step]
        elif isinstance(node, yaml.MappingNode) and (pairs := [pair for pair in node.value if pair[0].value == step]):
            marked, node = pairs[0]
        else:
            continue
        line = marked.start_mark.line
        keys.append(str(step))
    return line + 1, keys


def _complaints(error: ValidationError, tree: yaml.Node | None, file: Path) -> str:
    complaints = {}
    for found in error.errors():
        cause, steps = found.get("ctx", {}).get("error"), found["loc"]
        line, keys = _locate(tree, [*steps, cause.key] if isinstance(cause, UnknownKeyError) else steps)
        if found["type"] == "missing":
            problem = f"The key '{steps[-1]}' is missing."
        else:
            problem = str(cause) if isinstance(cause, ValueError) else f"{found['msg']}."
        # A value that fits no side of a union is reported once, by its last side.
        complaints[line, *keys, found["type"] == "missing" and steps[-1]] = (
            f"{file}, line {line}{': ' if keys else ''}{'.'.join(keys)}: {problem}"
        )
    return "\n".join(complaints.values())


def _text_of(file: Path) -> str:
    return read_text(file).replace("\xa0", " ")  # indents pasted from a web page


def read_config(file: Path, root: Path) -> ProjectConfig:
    """Paths in the file count from `root`."""
    text = _text_of(file)
    try:
        tree = yaml.compose(text, yaml.SafeLoader)
        _refuse_repeats(tree, file, set())
        return ProjectConfig.model_validate(yaml.load(text, _Loader), context={"root": root})
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise EvertagError(f"{file}, line {line}: this is not YAML: {error.problem}.") from error
    except ValidationError as error:
        raise EvertagError(_complaints(error, tree, file)) from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise EvertagError(f"{file} is not YAML: {error}") from error


def webhook_in(file: Path) -> str | None:
    """Where to send word of a config that is refused, if that much of it can be read."""
    with suppress(EvertagError, OSError, yaml.YAMLError, ValueError, LookupError, TypeError, RecursionError):
        return NightSettings(webhook=yaml.load(_text_of(file), yaml.BaseLoader)["night"]["webhook"]).webhook
    return None
