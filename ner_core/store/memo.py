"""A slow function's answers, kept in a file so that none is worked out twice. The file may be lost at any time."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

_KEYS_A_QUERY = 2000
_PATIENCE = 600  # seconds, for another process's lock


def _key(question: bytes) -> bytes:
    return hashlib.blake2b(question, digest_size=16).digest()


@dataclass(frozen=True)
class Memo:
    file: Path

    def known(self, questions: Sequence[bytes]) -> dict[bytes, bytes]:
        """The kept answers to any of these."""
        by_key, found = {_key(question): question for question in questions}, dict[bytes, bytes]()
        for keys in batched(by_key, _KEYS_A_QUERY, strict=False):
            rows = self._run(f"SELECT key, answer FROM memo WHERE key IN ({','.join('?' * len(keys))})", [keys])
            found |= {by_key[key]: answer for key, answer in rows}
        return found

    def answers(self, questions: Sequence[bytes], work_out: Callable[[list[bytes]], list[bytes]]) -> list[bytes]:
        known = self.known(questions)
        if missing := [question for question in dict.fromkeys(questions) if question not in known]:
            known.update(zip(missing, work_out(missing), strict=True))
            self._run("INSERT OR IGNORE INTO memo VALUES (?, ?)", [(_key(one), known[one]) for one in missing])
        return [known[question] for question in questions]

    def _run(self, statement: str, arguments: Sequence[Sequence[bytes]]) -> list[tuple[bytes, bytes]]:
        try:
            return self._transaction(statement, arguments)
        except sqlite3.OperationalError:  # a full disk or a lock, and no damage
            raise
        except sqlite3.DatabaseError:
            self.file.unlink()
            return self._transaction(statement, arguments)

    def _transaction(self, statement: str, arguments: Sequence[Sequence[bytes]]) -> list[tuple[bytes, bytes]]:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.file, timeout=_PATIENCE)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS memo (key BLOB PRIMARY KEY, answer BLOB)")
            return [row for own in arguments for row in database.execute(statement, own)]
