"""Rows of CSV, with any of the usual separators."""

import csv
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from ner_core.formats.account import Account
from ner_core.formats.binary_tables import Cells
from ner_core.formats.headers import HEAD_ROWS, header_index, names_in
from ner_core.formats.limits import MAX_RECORD

_SEPARATORS = "\t,;|，；"
# Left around a table that was pasted from Markdown, or put above it for Excel.
_NO_ROWS = {"```", "```csv", "```tsv", "sep=", *(f"sep={separator}" for separator in _SEPARATORS)}


def delimited_rows(
    lines: Iterator[str], expected: Collection[str], everyday: Collection[str], account: Account
) -> Iterator[Cells]:
    csv.field_size_limit(MAX_RECORD)
    head = [line + "\n" for line in islice(lines, 4 * HEAD_ROWS)]
    separator = max(_SEPARATORS, key=lambda candidate: _fit(head, candidate, expected, everyday))
    # Lists and tab-separated files are often written with no quoting, and then a line may open with a quotation.
    quote = None if separator == "\t" and _misquoted(head) else '"'
    waiting = [line[:-1] for line in reversed(head)]  # to be read before the rest of the file, the next one last
    row_lines: list[str] = []

    def feed() -> Iterator[str]:
        while waiting:
            row_lines.append(waiting.pop())
            yield row_lines[-1] + "\n"
        for line in lines:
            row_lines.append(line)
            yield line + "\n"

    number = 1
    while True:
        reader = csv.reader(
            feed(), delimiter=separator, quotechar=quote, skipinitialspace=separator != "\t", strict=True
        )
        try:
            for cells in reader:
                if (content := "".join(cells).strip()) and content not in _NO_ROWS:
                    yield number, cells
                number += len(row_lines)
                row_lines.clear()
            return
        except csv.Error as error:
            account.reject(
                f"{account.path}, line {number}: a cell that opens with a double quote does not end with one ({error})."
            )
            # The open quote took in the rows below it.
            waiting += reversed(row_lines[1:])
            number += 1
            row_lines.clear()


def _fit(
    lines: Sequence[str], separator: str, expected: Collection[str], everyday: Collection[str]
) -> tuple[float, ...]:
    """How well a separator suits: by how early it finds a header, or else by the share of rows of one width."""
    numbered = enumerate(csv.reader(lines, delimiter=separator), 1)
    rows = list(islice((row for row in numbered if "".join(row[1]).strip()), HEAD_ROWS))
    if (at := header_index(rows, expected, everyday)) is not None:
        return 1, -at, len(names_in(rows[at][1], expected)), len(rows[at][1])
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    share = max(widths.values(), default=0) / max(len(rows), 1)
    return 0, share if share > 0.5 else 0


def _misquoted(lines: Sequence[str]) -> bool:
    try:
        list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" in str(error)
    return False
