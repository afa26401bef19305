"""Building blocks for settings that refuse what they do not know."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from ner_core.errors import EvertagError, unknown_name


class UnknownKeyError(ValueError):
    def __init__(self, key: object, valid: Collection[str]) -> None:
        super().__init__(unknown_name("key", key, valid))
        self.key = key


def refuse_unknown(given: Any, valid: Collection[str]) -> Any:
    for key in given if isinstance(given, Mapping) else ():
        if key not in valid:
            raise UnknownKeyError(key, valid)
    return given


def only_keys(valid: Collection[str]) -> BeforeValidator:
    """The same refusal, for a type that is not a `Settings`."""
    return BeforeValidator(lambda given: refuse_unknown(given, valid))


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        return {} if given is None else refuse_unknown(given, cls.model_fields)

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """Settings that come from a command's options, not from a file."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise EvertagError(error.errors()[0]["msg"].removeprefix("Value error, ")) from error


def _from_root(path: Path, info: ValidationInfo) -> Path:
    # Not resolved: a virtual environment's interpreter is a link, and works only by that name.
    return (info.context or {}).get("root", Path.cwd()) / path.expanduser()


def _paths_from_root(given: Any, info: ValidationInfo, key: str = "") -> Any:
    if isinstance(given, Mapping):
        return {name: _paths_from_root(value, info, name) for name, value in given.items()}
    if key not in ("path", "name") or not isinstance(given, str) or not given:
        return given
    path = _from_root(Path(given), info)
    return path if key == "path" else str(path) if path.is_dir() else given  # a teacher's name may be a hub id


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [] if given is None else [given]


ProjectPath = Annotated[Path, AfterValidator(_from_root)]  # relative to the folder of evertag.yaml
paths_from_root = AfterValidator(_paths_from_root)  # for free-form settings, whose paths are under `path` or `name`
one_or_many = BeforeValidator(_as_list)
