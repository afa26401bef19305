"""The largest input that the readers take. docs/formats.md states these to users."""

from ner_core.errors import EvertagError

MAX_WHOLE_FILE = 500_000_000  # characters of a file that is read whole, or bytes of an unpacked workbook
MAX_RECORD = 50_000_000  # characters of one line or cell
MAX_NESTING = 100  # of JSON values and ENAMEX tags


def check_whole_file(size: int, where: object) -> None:
    if size > MAX_WHOLE_FILE:
        raise EvertagError(
            f"{where} holds more than {MAX_WHOLE_FILE:,} characters, the limit for a file that is read whole. "
            "Split it into several files in one folder, or save it as JSON Lines or CSV, which may be any size."
        )
