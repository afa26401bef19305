"""Bytes to text, for every reader. A `.gz` file is unpacked on the way, and the path `-` is standard input."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from charset_normalizer import from_bytes

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.formats import limits

STDIN = Path("-")
_BLOCK = 2**16
# Signs of a wrong decoding: zeros from binary data or unmarked UTF-16, and what Big5 becomes when read as GBK.
_BINARY = re.compile("\0.?\0|\0\n|\n\0")
_PRIVATE_USE = re.compile("[\ue000-\ue765]")


def read_text(path: Path, lang: Lang | None = None) -> str:
    """A whole file as text, without its byte-order mark and with `\\n` for every kind of line end."""
    return joined(_pieces(Path(path), lang), "", path)


def joined(pieces: Iterable[str], joint: str, path: Path) -> str:
    """Join the pieces of a file, stopping as soon as they pass the limit."""
    kept, size = [], 0
    for piece in pieces:
        kept.append(piece)
        size += len(piece) + len(joint)
        limits.check_whole_file(size, path)
    return joint.join(kept)


def read_lines(path: Path, lang: Lang | None = None) -> Iterator[str]:
    """A file's lines without their ends, in constant memory."""
    unfinished: list[str] = []
    size = count = 0
    for piece in _pieces(path, lang):
        *lines, rest = piece.split("\n")
        size += len(lines[0] if lines else rest)
        # A JSON export is often one long line.
        if size > (limits.MAX_WHOLE_FILE if path.suffix.lower() == ".json" else limits.MAX_RECORD):
            raise EvertagError(f"{path}, line {count + 1} is past the length limit ({size:,} characters). Split it.")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, size, count = [], len(rest), count + len(lines)
            yield from lines
        unfinished.append(rest)
    if size:
        yield "".join(unfinished)


def _pieces(path: Path, lang: Lang | None) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    line = 1
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else opener(path, "rb") as stream:
            block = stream.read(_BLOCK)
            encoding = _encoding_of(block, lang)
            decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
            piece = decoder.decode(block).removeprefix("\ufeff")
            if _BINARY.search(piece) or (encoding == "gb18030" and 30 * len(_PRIVATE_USE.findall(piece)) > len(piece)):
                raise _not_text(path)
            while block:
                yield piece
                line += piece.count("\n")
                block = stream.read(_BLOCK)
                piece = decoder.decode(block, final=not block)
            yield piece
    except UnicodeDecodeError as error:
        line += error.object[: error.start].count(b"\n")
        raise _not_text(f"{path}, line {line}") from error
    except (OSError, EOFError, zlib.error) as error:
        raise EvertagError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def _encoding_of(head: bytes, lang: Lang | None) -> str:
    """The first encoding in which the bytes are valid. Ranking by statistics would take some UTF-8 for GBK."""
    allowed = ["utf_8", "utf_16", *LANGUAGES[lang or "zh"].code_pages]
    # A full block may end inside a character.
    cuts = [head[: len(head) - cut] for cut in range(4 if len(head) == _BLOCK else 1)]
    valid = {
        name
        for cut in cuts
        for match in from_bytes(cut, steps=1, threshold=float("inf"), cp_isolation=allowed, preemptive_behaviour=False)
        for name in match.could_be_from_charset
    }
    # With none, reading as UTF-8 fails at the line to blame.
    return next((name for name in allowed if name in valid), "utf_8")


def _not_text(where: object) -> EvertagError:
    return EvertagError(
        f"{where}: this is not text in one encoding that evertag reads (UTF-8, UTF-16 with a byte-order mark or, "
        "for Chinese, GBK). Save it as UTF-8 text."
    )
