"""`bodies.pack`: each page's compressed body, then a copy of its line in the index, from which that can be rebuilt.

The file is only appended to. Packs of the first release hold bodies alone, until they are first written to.
"""

import mmap
import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

_MARK = b"\nevertag index: "
_COPY = re.compile(re.escape(_MARK) + rb"(\{.*\}\n)")


class Pack:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def append(self, packed: bytes, lines: Iterable[bytes]) -> None:
        with self.path.open("ab") as file:
            file.write(packed + b"".join(_MARK + line for line in lines))
            file.flush()
            os.fsync(file.fileno())

    def body(self, offset: int, size: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(offset)
            return zlib.decompress(file.read(size))

    def lines_after(self, offset: int) -> list[bytes]:
        if offset >= self.size:
            return []
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return _COPY.findall(content, offset)

    def has_bodies_at(self, offset: int, count: int) -> bool:
        """Whether `count` whole bodies follow each other from `offset` on."""
        if offset >= self.size:
            return False
        with self.path.open("rb") as file:
            file.seek(offset)
            for _ in range(count):
                stream = zlib.decompressobj()
                try:
                    while not stream.eof and (chunk := file.read(1 << 16)):
                        stream.decompress(chunk)
                except zlib.error:
                    return False
                if not stream.eof:
                    return False
                file.seek(-len(stream.unused_data), os.SEEK_CUR)
        return True
