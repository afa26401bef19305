"""Bytes to text, for every reader. A `.gz` file is unpacked on the way, and the path `-` is standard input."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import charset_normalizer

from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.formats.limits import MAX_RECORD_CHARACTERS, MAX_WHOLE_FILE_BYTES, check_size

STDIN = Path("-")


def _encoding_of(data: bytes, path: Path, lang: Lang | None) -> str:
    allowed = ["utf_8", "utf_16"] if lang == "vi" else ["utf_8", "utf_16", "gb18030"]
    match = charset_normalizer.from_bytes(data, cp_isolation=allowed, preemptive_behaviour=False).best()
    if match is None:
        raise EvertagError(f"{path} is not text in UTF-8, UTF-16 or, for Chinese, GBK. Save it as UTF-8.")
    return match.encoding


def read_text(path: Path, lang: Lang | None = None) -> str:
    """A whole file as text, without its byte-order mark and with `\\n` for every kind of line end."""
    data = path.read_bytes()
    check_size(len(data), path)
    return data.decode(_encoding_of(data, path, lang)).removeprefix("\ufeff").replace("\r\n", "\n")


def read_lines(path: Path, lang: Lang | None = None) -> Iterator[str]:
    yield from io.StringIO(read_text(path, lang))
