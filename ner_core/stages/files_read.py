"""What the stages that read users' files say of them."""

from collections.abc import Sequence

from ner_core.formats.account import Account, descriptions, warnings_of
from ner_core.stages.result import Check, Result
from ner_core.stages.stage import CheckKind

ALL_ROWS_READ = {"all_rows_read": CheckKind("No row of the files was too faulty to read.", "alert")}


class FilesResult(Result):
    files_read: list[str] = []  # for each file its format, columns, counts and examples, and then what was left out


def files_read(accounts: Sequence[Account]) -> list[str]:
    return [*descriptions(accounts), *warnings_of(accounts)]


def all_rows_read(accounts: Sequence[Account]) -> dict[str, Check]:
    faulty = [account for account in accounts if account.bad_rows]
    return {"all_rows_read": Check(not faulty, "\n".join(warnings_of(faulty)) or "No row was left out as faulty.")}
