"""A receipt for each step's last result, and the reason for its last failure. Both can be made again."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from ner_core.errors import DamagedError
from ner_core.stages.result import Result
from ner_core.stages.stage import Step
from ner_core.store.digests import Seal
from ner_core.store.files import read_if_there, write_json
from ner_core.store.paths import TrackPaths


@dataclass(frozen=True)
class Receipt:
    result: Result
    way: str
    inputs: dict[str, str]  # the version of each step that it read
    outside: str
    seals: dict[str, Seal] | None  # of its outputs; None while they are being rewritten
    run: str  # the one whose record shows this result

    @property
    def version(self) -> str:
        """For those that read it. A table that was left half rewritten is not the version that it was."""
        return self.result.version + ("" if self.seals is not None else " in part")


def _read(file: Path) -> dict:
    with suppress(DamagedError):
        return read_if_there(file)
    return {}


@dataclass(frozen=True)
class Ledger:
    paths: TrackPaths

    def _file(self, step: Step, kind: str) -> Path:
        return self.paths.ledger / step.stage.name / step.partition / f"{kind}.json"

    def receipt(self, step: Step) -> Receipt | None:
        if not (stored := _read(self._file(step, "receipt"))):
            return None
        try:
            result = step.stage.result.model_validate(stored["result"], context={"root": self.paths.root})
        except ValidationError:  # an earlier version of the stage wrote it
            return None
        seals = stored["seals"] and {name: Seal(*seal) for name, seal in stored["seals"].items()}
        return Receipt(result, stored["way"], stored["inputs"], stored["outside"], seals, stored["run"])

    def result(self, step: Step) -> Result | None:
        receipt = self.receipt(step)
        return receipt.result if receipt else None

    def write(self, step: Step, receipt: Receipt) -> None:
        result = receipt.result.model_dump(mode="json", context={"root": self.paths.root})
        write_json(self._file(step, "receipt"), vars(receipt) | {"result": result})

    def seals_of(self, result: Result, earlier: Receipt | None) -> dict[str, Seal]:
        known = (earlier and earlier.seals) or {}
        names = (path.relative_to(self.paths.root).as_posix() for path in result.outputs())
        return {name: Seal.of(self.paths.root / name, known.get(name)) for name in names}

    def damaged(self, step: Step, receipt: Receipt) -> list[Path]:
        """The outputs that are missing, or not as they were written."""
        then = receipt.seals or {}
        now = {name: Seal.of(self.paths.root / name, seal) for name, seal in then.items()}
        damaged = [self.paths.root / name for name in then if now[name].content != then[name].content]
        if now != then and not damaged and self.receipt(step) == receipt:  # a copy, which need not be read again
            self.write(step, replace(receipt, seals=now))
        return damaged

    def failure(self, step: Step) -> str | None:
        return _read(self._file(step, "failure")).get("reason")

    def set_failure(self, step: Step, reason: str | None) -> None:
        if reason is None:
            self._file(step, "failure").unlink(missing_ok=True)
        else:
            write_json(self._file(step, "failure"), {"reason": reason})
