"""What a stage returns. Each stage has a subclass, which is all that later stages read of it."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, PlainSerializer, SerializationInfo, ValidationInfo

from ner_core.store.shards import shard_files

NO_VERSION = "none"  # of a result that holds nothing, such as the dictionary of a track that has none


def _in_root(path: Path, info: ValidationInfo) -> Path:
    return info.context["root"] / path if info.context else path


def _from_root(path: Path, info: SerializationInfo) -> str:
    root = info.context and info.context["root"]
    return str(path.relative_to(root) if root and path.is_relative_to(root) else path)


# Stored as it counts from the track's folder, so that a project can be moved.
StoredPath = Annotated[Path, AfterValidator(_in_root), PlainSerializer(_from_root)]


class Check(NamedTuple):
    passed: bool
    message: str


class Result(BaseModel):
    """The UI shows every field of a subclass, but those with `repr=False`, which are the stage's own memory."""

    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())

    version: str  # changes only if the output does
    summary: str  # one line for a log
    path: StoredPath | None = None
    checks: dict[str, Check] = {}
    preview: list[dict[str, Any]] = []
    unfinished: bool = False  # the stage has more to do, even if nothing changes

    def outputs(self) -> list[Path]:
        """The files and folders that the stage can make again. One that is found damaged is removed."""
        return [self.path] if self.path else []

    def shown(self) -> dict[str, Any]:
        own = [
            name for name, field in type(self).model_fields.items() if field.repr and name not in Result.model_fields
        ]
        return {name: value for name in own if (value := getattr(self, name)) is not None}


class TableResult(Result):
    """Of a sharded table, whose files are made again one by one."""

    def outputs(self) -> list[Path]:
        return shard_files(self.path) if self.path else []
