"""What a night tells its owner."""

from typing import NamedTuple


class Finding(NamedTuple):
    """A failed step or check. The levels are those of `assets.stage.CheckKind`."""

    level: str
    track: str
    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"
