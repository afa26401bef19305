"""What a reader understood of one file, for the user to hold against what they meant."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from os.path import commonpath
from pathlib import Path

from ner_core.corpus.invisible import INVISIBLE
from ner_core.errors import EvertagError

_EXAMPLES = 3
_FILES_SHOWN = 12  # more files than this are summed up by their layout
_TYPES_SHOWN = 20


@dataclass(slots=True)
class Tally:
    """How often something was met, and the first few examples or places."""

    count: int = 0
    first: list[str] = field(default_factory=list)

    def add(self, examples: Iterable[str], count: int = 1) -> None:
        self.count += count
        for example in examples:
            if len(self.first) == _EXAMPLES:
                break
            if example not in self.first:
                self.first.append(example)


@dataclass(slots=True)
class Account:
    path: Path
    forgiving: bool = False  # a bad row is then listed, and otherwise it stops the reading
    format: str = ""
    used: dict[str, str] = field(default_factory=dict)  # from what is read to the column that holds it
    columns: dict[str, None] = field(default_factory=dict)  # all that were met, in order
    found: dict[str, Tally] = field(default_factory=dict)  # records, documents, and mentions or entries by type
    notes: dict[str, Tally] = field(default_factory=dict)  # what was mended or passed over, and where
    losses: dict[str, Tally] = field(default_factory=dict)  # what the user may have wanted read, and was not
    bad_rows: list[str] = field(default_factory=list)  # a message for each, with its line
    cleaned: int = 0  # documents that held remains of Word or HTML

    @property
    def ignored(self) -> list[str]:
        return [name for name in self.columns if name and name not in self.used.values()]

    def count(self, what: str, examples: Iterable[str] = (), count: int = 1) -> None:
        self.found.setdefault(what, Tally()).add(examples, count)

    def note(self, what: str, where: str, count: int = 1) -> None:
        self.notes.setdefault(what, Tally()).add([self._within(where)], count)

    def leave_out(self, what: str, where: str) -> None:
        self.losses.setdefault(what, Tally()).add([self._within(where)])

    def reject(self, fault: EvertagError | str) -> None:
        if not self.forgiving:
            raise EvertagError(str(fault))
        self.bad_rows.append(str(fault))

    @contextmanager
    def rejecting(self) -> Iterator[None]:
        try:
            yield
        except EvertagError as error:
            self.reject(error)

    def _within(self, where: str) -> str:
        return where.removeprefix(str(self.path)).removeprefix(", ")


def check_mostly_good(path: Path, good: int, bad_rows: Sequence[str]) -> None:
    if len(bad_rows) > good:  # then the fault is in how the files are saved or set up
        raise EvertagError(listed(f"Most rows of {path} cannot be read.", bad_rows))


def listed(head: str, items: Sequence[str], most: int = 5) -> str:
    more = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return "\n  ".join([head, *items[:most], *more])


def printable(message: str) -> str:
    """Messages quote users' text, whose control characters must not reach a terminal."""
    return INVISIBLE.sub(" ", message).replace("\r", " ")


def descriptions(accounts: Sequence[Account]) -> Iterator[str]:
    """A few lines for each file: its format, its columns, and counts with examples."""
    for name, account in _summed_up(accounts):
        lines = [f"{name}: {account.format or 'not read'}"]
        if account.used:
            used = (column if column == part else f"{column} as {part}" for part, column in account.used.items())
            lines.append("read: " + ", ".join(used))
        if account.ignored:
            lines.append("ignored: " + ", ".join(account.ignored[:30]))
        lines += [_line(what, tally) for what, tally in list(account.found.items())[:_TYPES_SHOWN]]
        if len(account.found) > _TYPES_SHOWN:
            lines.append(f"and {len(account.found) - _TYPES_SHOWN:,} more types")
        if account.cleaned:
            lines.append(f"documents cleaned of Word or HTML remains: {account.cleaned:,}")
        lines += [_line(what, tally) for what, tally in account.notes.items()]
        yield printable("\n  ".join(lines))


def warnings_of(accounts: Sequence[Account]) -> Iterator[str]:
    """All that was left out."""
    for name, account in _summed_up(accounts):
        for what, tally in account.losses.items():
            yield printable(f"{name}: left out {_line(what, tally)}")
        if account.bad_rows:
            yield printable(listed(f"{name}: left out bad rows: {len(account.bad_rows):,}", account.bad_rows))


def _line(what: str, tally: Tally) -> str:
    examples = "; ".join(" ".join(example.split())[:80] for example in tally.first)
    return f"{what}: {tally.count:,}" + (f" ({examples})" if examples else "")


def _summed_up(accounts: Sequence[Account]) -> Iterator[tuple[str, Account]]:
    alike: dict[object, list[Account]] = {}
    for at, account in enumerate(accounts):
        layout = (account.format, *account.used.items()) if len(accounts) > _FILES_SHOWN else at
        alike.setdefault(layout, []).append(account)
    for first, *others in alike.values():
        if others:
            folder = commonpath([account.path.absolute() for account in (first, *others)])
            yield f"{folder}, {len(others) + 1:,} files", _total([first, *others])
        else:
            yield str(first.path), first


def _total(accounts: Sequence[Account]) -> Account:
    total = Account(accounts[0].path, format=accounts[0].format, used=accounts[0].used)
    for account in accounts:
        total.columns |= account.columns
        total.bad_rows += account.bad_rows
        total.cleaned += account.cleaned
        for what, tally in account.found.items():
            total.count(what, tally.first, tally.count)
        for own, summed in (account.notes, total.notes), (account.losses, total.losses):
            for what, tally in own.items():
                places = (f"{account.path.name}, {place}".removesuffix(", ") for place in tally.first)
                summed.setdefault(what, Tally()).add(places, tally.count)
    return total


def count_by_type(account: Account, typed: Sequence[tuple[str, str]], noun: str) -> None:
    """Count mentions or entries, each given as its text and type."""
    for type, count in Counter([type for _, type in typed]).most_common():
        account.count(f"{type} {noun}", (text for text, its_type in typed if its_type == type), count)
