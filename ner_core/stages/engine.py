"""Brings steps up to date. The assets, the night and `evertag train` all go through here.

One rule says whether a result is fresh: its receipt names the present code, settings and inputs, its files are as they
were written, and it left nothing to do.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from ner_core.errors import EvertagError, plain_faults
from ner_core.stages.ledger import Ledger, Receipt
from ner_core.stages.plan import Plan
from ner_core.stages.result import Result
from ner_core.stages.stage import NotReadyError, Options, Step, Work
from ner_core.store.files import fingerprint, remove

LEARNING_LOCK = "learning"


class Witness:
    """Hears what an engine does. This one keeps no record; Dagster's is in `assets`."""

    run = ""

    def remembers(self, run: str) -> bool:
        """Whether what that run made is still on record."""
        return True

    def progress(self, step: Step, message: str) -> None: ...

    def made(self, step: Step, result: Result) -> None: ...

    def failed(self, step: Step, reason: str, error: Exception) -> None: ...


class HeldUpError(EvertagError):
    """A step that this one needs has failed, and has said why."""


@dataclass
class Engine:
    plan: Plan
    options: Options = field(default_factory=Options)
    witness: Witness = field(default_factory=Witness)
    failed: dict[Step, str] = field(default_factory=dict)  # in this run or night, and why
    _held_up: set[Step] = field(default_factory=set)
    _settled: set[Step] = field(default_factory=set)  # so that an edit during a long run does not start it over

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.plan.track.paths)

    def is_due(self, step: Step) -> bool:
        """Whether `update` might do or tell anything."""
        with suppress(EvertagError, OSError):
            return not self._needing_nothing(step, asked=True)
        return True

    def attempt(self, step: Step, options: Options | None = None, asked: bool = True) -> None:
        """As `update`, but a failure is left in the ledger, and stops only the steps that need this one."""
        with suppress(Exception):
            self.update(step, options, asked)

    def update(self, step: Step, options: Options | None = None, asked: bool = True, retell: bool = False) -> Result:
        """Make the step's result unless it is fresh.

        A step that is not `asked` for is one that another needs, and never crawls. With `retell`, the witness hears
        of the result even if it is no news.
        """
        options = options or (self.options if asked else replace(self.options, crawl=False))
        try:
            with plain_faults():
                self._prepare_inputs(step)
                receipt = None if retell else self._needing_nothing(step, asked)
                receipt = receipt or self._renew(step, options, asked, retell)
                self.ledger.set_failure(step, None)
        except NotReadyError:
            self.ledger.set_failure(step, None)
            raise
        except HeldUpError:
            self._held_up.add(step)
            raise
        except Exception as error:
            self.fail(step, str(error) if isinstance(error, EvertagError) else f"{type(error).__name__}: {error}")
            self.witness.failed(step, self.failed[step], error)
            raise
        self._settled.add(step)
        self.failed.pop(step, None)
        return receipt.result

    def _needing_nothing(self, step: Step, asked: bool) -> Receipt | None:
        """The receipt of a step that is fresh and on record."""
        receipt = self._fresh(step, asked)
        return receipt if receipt and self.witness.remembers(receipt.run) else None

    def _renew(self, step: Step, options: Options, asked: bool, retell: bool) -> Receipt:
        with self._locks(step):
            last = self.ledger.receipt(step)
            receipt = self._fresh(step, asked) or self._make(step, options)  # another run may have made it meanwhile
            if retell or not (last and self.witness.remembers(last.run)) or _gist(last) != _gist(receipt):
                self.witness.made(step, receipt.result)
                receipt = replace(receipt, run=self.witness.run)
            if receipt != self.ledger.receipt(step):
                self.ledger.write(step, receipt)
        return receipt

    def fail(self, step: Step, reason: str) -> None:
        self.failed[step] = reason
        with suppress(OSError):  # a full disk may be the failure
            self.ledger.set_failure(step, reason)

    def take_failures(self, steps: Iterable[Step]) -> None:
        """Learn from the ledger how these steps went in another process of the same night."""
        for step in steps:
            self.failed.pop(step, None)
            if reason := self.ledger.failure(step):
                self.failed[step] = reason

    def _prepare_inputs(self, step: Step) -> None:
        """Make any input that is missing or damaged. A model learns only from fresh ones, so that they agree."""
        learns = step.stage.phase == "learn"
        for read, required in self.plan.read_steps(step):
            if not (read in self._settled or read in self.failed or read in self._held_up):
                receipt = self.ledger.receipt(read)
                if learns:
                    due = bool(receipt) or read.stage.phase != "gather"  # a domain that was never read is left out
                else:
                    due = bool(self.ledger.damaged(read, receipt)) if receipt else required
                if due:
                    self.attempt(read, asked=False)
            if read in self.failed and (required or learns):
                raise HeldUpError(f"{read} failed: {self.failed[read]}")
            if read in self._held_up and learns:
                raise HeldUpError(f"{read} is held up by an earlier failure: {'; '.join(self.failed.values())}")

    @contextmanager
    def _locks(self, step: Step) -> Iterator[None]:
        """Taken in the order of the list of stages, so that two runs never wait for each other."""
        names = [(read.stage.name, read.partition) for read, _ in self.plan.read_steps(step) if read.stage.in_place]
        names.append((LEARNING_LOCK, "") if step.stage.phase == "learn" else (step.stage.name, step.partition))
        with ExitStack() as held:
            for name in names:
                held.enter_context(self.plan.track.lock(*name, progress=partial(self.witness.progress, step)))
            yield

    def _input_receipts(self, step: Step) -> dict[Step, Receipt]:
        found = {}
        for read, required in self.plan.read_steps(step):
            if receipt := self.ledger.receipt(read):
                found[read] = receipt
            elif required:
                raise NotReadyError(f"{read} has not been made yet. Materialise it first.")
        return found

    def _made_from(self, step: Step, inputs: dict[Step, Receipt]) -> tuple[str, dict[str, str], str]:
        versions = {str(read): receipt.version for read, receipt in inputs.items()}
        return self.plan.ways[step.stage], versions, fingerprint(step.stage.outside(self.plan.track, step.partition))

    def _fresh(self, step: Step, asked: bool) -> Receipt | None:
        if asked and step.stage.always(self.plan.track, step.partition):
            return None
        receipt = self.ledger.receipt(step)
        if not receipt or receipt.seals is None or receipt.result.unfinished:
            return None
        way, versions, outside = self._made_from(step, self._input_receipts(step))
        same = (way, [*versions.items()], outside) == (receipt.way, [*receipt.inputs.items()], receipt.outside)
        return receipt if same and not self.ledger.damaged(step, receipt) else None

    def _make(self, step: Step, options: Options) -> Receipt:
        inputs, last = self._input_receipts(step), self.ledger.receipt(step)
        way, versions, outside = self._made_from(step, inputs)
        if step.stage.phase == "learn":
            _refuse_mixed(inputs, versions)
        damaged = self.ledger.damaged(step, last) if last else []
        for path in damaged:
            self.witness.progress(step, f"{path} is missing or damaged, and is made again")
            remove(path)
        if last and step.stage.in_place:  # if this run is killed, the files that it rewrote are not damaged
            self.ledger.write(step, replace(last, seals=None))

        results = {read: receipt.result for read, receipt in inputs.items()}
        stands = bool(last and last.way == way and last.seals is not None and not damaged)
        progress, remembered = partial(self.witness.progress, step), last.result if last else None
        result = step.stage.make(Work(self.plan.track, step, way, results, options, progress, remembered, stands))
        return Receipt(result, way, versions, outside, self.ledger.seals_of(result, last), last.run if last else "")


def _gist(receipt: Receipt) -> object:
    """A result that is made again is worth telling only if this differs."""
    verdicts = {name: check.passed or check.message for name, check in receipt.result.checks.items()}
    contents = None if receipt.seals is None else {name: seal.content for name, seal in receipt.seals.items()}
    return receipt.result.version, receipt.way, receipt.inputs, receipt.outside, contents, verdicts


def _refuse_mixed(inputs: dict[Step, Receipt], versions: dict[str, str]) -> None:
    """Another run may have read new labels meanwhile, and a pool from before them may hold their dev sentences."""
    for read, receipt in inputs.items():
        for name, version in receipt.inputs.items():
            if versions.get(name, version) != version:
                raise EvertagError(f"Another run changed {name} after {read} was made. Run again.")
