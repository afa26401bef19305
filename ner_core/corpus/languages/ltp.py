"""pyltp in a process of its own, since it has no wheels for the Python versions that evertag runs on."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ner_core.errors import EvertagError

_WORKER = Path(__file__).with_name("ltp_worker.py")


class LtpProcess:
    def __init__(self, python: Path, model: Path) -> None:
        self._about = f"The pyltp worker (ltp_python {python}, ltp_model {model})"
        # A file, because a pipe that nobody reads would fill up and stall the worker.
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        try:
            self.process = subprocess.Popen(
                [python, "-I", _WORKER, model], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
            )
        except OSError as error:
            self._log.close()
            raise EvertagError(f"{self._about} cannot start: {error.strerror}. `make ltp` sets one up.") from error

    def cut(self, texts: Sequence[str]) -> list[list[str]]:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(texts).encode() + b"\n")
            self.process.stdin.flush()
        answer = self.process.stdout.readline()
        if not answer.endswith(b"\n"):
            status = self.process.wait()
            self._log.seek(0)
            cause = self._log.read().strip().rpartition("\n")[2] or "it gave no reason"
            raise EvertagError(
                f"{self._about} stopped with status {status}: {cause}. "
                "It needs an interpreter that has pyltp (`make ltp`) and an LTP 3.4 cws.model."
            )
        return json.loads(answer)

    def close(self) -> None:
        with suppress(BrokenPipeError), self._log, self.process:
            self.process.kill()
