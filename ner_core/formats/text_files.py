"""Bytes to text, for every reader. A `.gz` file is unpacked on the way, and the path `-` is standard input."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.formats import limits
from ner_core.formats.piped import STDIN, PipedLines, arriving_blocks, is_piped

_BLOCK = 2**16
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_CONFIG_CODE_PAGES = ("gb18030",)  # a project's config has no one language
_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")
# Bytes that cannot be decoded become one of these, which no text holds, so that a fault can cost its row alone.
_HALF, _FOREIGN = "\udbfe", "\udcfe"
_HALF_IN_UTF8 = re.compile(rb"\xed[\xa0-\xbf]|[\xe0-\xf4][\x80-\xbf]")


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    is_half = "16" in error.encoding or _HALF_IN_UTF8.match(error.object, error.start)
    return _HALF if is_half else _FOREIGN, error.end


codecs.register_error("evertag.mark", _mark)


def check_encoding(name: str) -> str:
    try:
        b"\n\n\n\n".decode(name, "ignore")
    except LookupError, ValueError:
        raise EvertagError(f"There is no encoding {name!r}. Examples are utf-8, gb18030, big5 and cp1258.") from None
    return name


def check_characters(text: str, where: object) -> None:
    """Refuse bytes that could not be decoded, and half of a character."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        if text[error.start] == _FOREIGN:
            cause = (
                "this is not UTF-8. It may be in a Latin code page (cp1252, cp1258) or another (cp1251, big5, gbk). "
                "Save it as UTF-8, or name its `encoding`"
            )
        else:
            before = text[max(0, error.start - 12) : error.start]
            cause = f"after {before!r} stands half of a character, such as an emoji that was cut in two. Remove it"
        raise EvertagError(f"{where}: {cause}.") from None


def read_text(path: Path, lang: Lang | None = None, encoding: str | None = None) -> str:
    """A whole file as text, without its byte-order mark and with `\\n` for every kind of line end."""
    return joined(_pieces(Path(path), lang, encoding, checked=True), "", path)


def joined(pieces: Iterable[str], joint: str, path: Path) -> str:
    """Join the pieces of a file, stopping as soon as they pass the limit."""
    kept, size = [], 0
    for piece in pieces:
        kept.append(piece)
        size += len(piece) + len(joint)
        limits.check_whole_file(size, path)
    return joint.join(kept)


def read_lines(
    path: Path, lang: Lang | None = None, encoding: str | None = None, *, checked: bool = True
) -> Iterator[str]:
    """A file's lines without their ends, in constant memory. Unless `checked`, `check_characters` is the caller's."""
    batches = _batches_of_lines(_pieces(path, lang, encoding, checked), path)
    return PipedLines(batches) if is_piped(path) else chain.from_iterable(batches)


def _batches_of_lines(pieces: Iterable[str], path: Path) -> Iterator[list[str]]:
    # A JSON export is often one long line.
    longest = limits.MAX_WHOLE_FILE if path.suffix.lower() == ".json" else limits.MAX_RECORD
    unfinished: list[str] = []
    size = count = 0
    for piece in pieces:
        *lines, rest = piece.split("\n")
        size += len(lines[0] if lines else rest)
        if size > longest:
            raise EvertagError(f"{path}, line {count + 1} is past the length limit ({size:,} characters). Split it.")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, size, count = [], len(rest), count + len(lines)
            yield lines
        unfinished.append(rest)
    if size:
        yield ["".join(unfinished)]


def _pieces(path: Path, lang: Lang | None, encoding: str | None, checked: bool) -> Iterator[str]:
    line = 1
    for piece in _decoded(path, lang, encoding):
        if checked and (_HALF in piece or _FOREIGN in piece):
            line += piece.partition(_HALF)[0].partition(_FOREIGN)[0].count("\n")
            check_characters(piece, f"{path}, line {line}")
        yield piece
        line += piece.count("\n")


def _decoded(path: Path, lang: Lang | None, encoding: str | None) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else opener(path, "rb") as stream:
            blocks = arriving_blocks(_BLOCK) if is_piped(path) else iter(partial(stream.read, _BLOCK), b"")
            block = next(blocks, b"")
            name = check_encoding(encoding) if encoding else _encoding_of(block, lang, path)
            decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(name)("evertag.mark"), translate=True)
            first = decoder.decode(block).removeprefix("\ufeff")
            if name == "GB18030" and not encoding:
                _check_is_chinese(first, path)
            yield first
            yield from map(decoder.decode, blocks)
            yield decoder.decode(b"", final=True)
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise EvertagError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def _encoding_of(head: bytes, lang: Lang | None, path: Path) -> str:
    """What is valid in no encoding is read as UTF-8, so that the line at fault is named."""
    import chardet  # slow to load, and needless where the encoding is given

    allowed = [*_UNICODE, *(LANGUAGES[lang].code_pages if lang else _CONFIG_CODE_PAGES)]
    found = chardet.detect(head, include_encodings=allowed, no_match_encoding="utf-8")["encoding"]
    if found is None:
        raise EvertagError(
            f"{path}: this is not a text file, or it is UTF-16 with half of a character, such as an emoji that was cut "
            "in two. Save it as UTF-8 text, or name its `encoding`."
        )
    return found


def _check_is_chinese(text: str, path: Path) -> None:
    """Other encodings are often valid GB18030 too, but as characters that nobody writes."""
    letters = re.sub("[\0-\x7f]+", "", text)
    everyday = len(letters.encode("gb2312", "ignore")) // 2
    if 2 * everyday < len(letters) or 30 * len(_PRIVATE_USE.findall(letters)) > len(letters):
        raise EvertagError(
            f"{path} is not UTF-8, and as GBK it reads {letters[:12]!r}. It may be in Big5 or a Latin code page, or "
            "hold half of a character, such as an emoji that was cut in two. Save it as UTF-8, or name its `encoding`."
        )
