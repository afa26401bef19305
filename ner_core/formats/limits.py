"""The largest input that the readers take. docs/formats.md states these to users."""

from ner_core.errors import EvertagError

MEGABYTE = 2**20
MAX_WHOLE_FILE_BYTES = 512 * MEGABYTE  # a file that cannot be read line by line, once unpacked
MAX_RECORD_CHARACTERS = 50_000_000  # one line or one cell
MAX_NESTING = 100  # of JSON values and ENAMEX tags


def check_size(size: int, where: object, limit: int = MAX_WHOLE_FILE_BYTES) -> None:
    if size > limit:
        raise EvertagError(
            f"{where} holds more than {limit // MEGABYTE} MB, the limit for this kind of file. "
            "Split it into several files in one folder, or save it as JSON Lines or CSV, which may be any size."
        )
