"""Texts as they come from pandas, and mentions as a data frame."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ner_core.corpus.records import Record, Span

if TYPE_CHECKING:
    import pandas as pd

_TYPES = {"start": "int64", "end": "int64", "label": "string", "text": "string", "score": "float64"}


def as_text(value: object) -> str:
    """A missing value is an empty text."""
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value):
        return ""
    raise TypeError(f"A text must be a str, and {value!r:.40} is a {type(value).__name__}.")


def each_of(texts: Iterable[Any]) -> Iterator[Any]:
    """Going through a string would give its letters, and through a table its names."""
    if isinstance(texts, str | bytes):
        raise TypeError("Give a list of texts; for one text, [text].")
    if hasattr(texts, "columns"):
        raise TypeError("Give the column that holds the texts, as in frame['text'], and not the whole table.")
    return iter(texts)


def frame_of(records: Sequence[Record], texts: object) -> pd.DataFrame:
    import pandas as pd

    index = texts.index if isinstance(texts, pd.Series) else pd.RangeIndex(len(records))
    owners = [number for number, record in enumerate(records) for _ in record.spans]
    spans = [span for record in records for span in record.spans]
    return pd.DataFrame(spans, index[owners], Span._fields).astype(_TYPES)
