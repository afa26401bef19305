"""Tools count offsets in different units. This finds which, from the text that a span quotes or from where it falls."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from unicodedata import combining, is_normalized, normalize

from ner_core.corpus.records import Span
from ner_core.errors import EvertagError
from ner_core.formats.spans import checked_spans

CODE_POINTS, UTF_16 = "code-points", "utf-16"
UNKNOWN = "unknown"


def utf16_offsets(text: str) -> list[int]:
    """For each offset in code points, the offset as JavaScript counts it."""
    return list(accumulate((1 + (char > "\uffff") for char in text), initial=0))


def placed_spans(text: str, given: Sequence[Span], unit: str, is_stated: bool, where: str) -> list[Span]:
    """Checked spans in code points. A given span's `text` is what the file quotes for it, or empty.

    `unit` is what the record states, or else what its format counts.
    The other unit is taken only where that one cannot be right.
    """
    if not given:
        return []
    readings = {CODE_POINTS: list(given)}
    if max(text, default="") > "\uffff":
        readings[UTF_16] = _moved(given, {units: at for at, units in enumerate(utf16_offsets(text))})
    fitting = {name: spans for name, spans in readings.items() if _fits(text, spans)}
    if not is_stated and not is_normalized("NFC", text) and not any(_is_neat(text, s) for s in fitting.values()):
        # The text may have been decomposed after it was labelled.
        starts = [at for at, char in enumerate(text) if not combining(char)]
        composed = _moved(given, dict(enumerate([*starts, len(text)])))
        if _fits(text, composed) and _is_neat(text, composed):
            if fitting:
                raise EvertagError(
                    f"{where}: the text's accents are characters of their own (NFD), and the offsets seem to count "
                    f'without them. Save the file in NFC or, if they are right, add "offsets": "{CODE_POINTS}".'
                )
            fitting = {CODE_POINTS: composed}
    if unit == UNKNOWN and len(fitting) == 2 and fitting[CODE_POINTS] != fitting[UTF_16]:
        raise EvertagError(
            f"{where}: the text holds {max(text)}, which some tools count as one character and others as two, and the "
            f'offsets fit both. Add "offsets": "{CODE_POINTS}" or "offsets": "{UTF_16}" to the record.'
        )
    if fitting:
        return checked_spans(text, fitting.get(unit) or next(iter(fitting.values())), where)
    checked_spans(text, given, where)
    wrong = next(span for span in given if not _fits(text, [span]))
    found = text[wrong.start : wrong.end]
    fault = f"not {wrong.text!r}" if wrong.text else "which parts a letter from its accent"
    raise EvertagError(
        f"{where}: characters {wrong.start} to {wrong.end} are {found!r}, {fault}. "
        "Offsets count from 0, and the end is the offset after the last character."
    )


def _moved(spans: Sequence[Span], places: Mapping[int, int]) -> list[Span]:
    return [span._replace(start=places.get(span.start, -1), end=places.get(span.end, -1)) for span in spans]


def _comparable(mention: str) -> str:
    return "".join(normalize("NFC", mention).replace("\\n", "").split())  # Label Studio quotes a line end as \n


def _fits(text: str, spans: Sequence[Span]) -> bool:
    return all(
        0 <= start < end <= len(text)
        and (
            _comparable(quote) == _comparable(text[start:end])
            if quote
            else not any(0 < edge < len(text) and combining(text[edge]) for edge in (start, end))
        )
        for start, end, _, quote, _ in spans
    )


def _is_neat(text: str, spans: Sequence[Span]) -> bool:
    """Whether every span is confirmed by its quote, or starts and ends at the edges of syllables."""

    def in_syllable(at: int) -> bool:
        return 0 <= at < len(text) and (text[at].lower() != text[at].upper() or bool(combining(text[at])))

    def cuts_syllable(edge: int) -> bool:
        return in_syllable(edge - 1) and in_syllable(edge)

    return all(
        quote or (text[start:end] == text[start:end].strip() and not any(map(cuts_syllable, (start, end))))
        for start, end, _, quote, _ in spans
    )
