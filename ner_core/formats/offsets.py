"""Tools count offsets in different units. This finds which, from the text that a span quotes or from where it falls."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from unicodedata import combining, is_normalized, normalize

from ner_core.corpus.records import Span
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.spans import checked_spans

CODE_POINTS, UTF_16 = "code-points", "utf-16"
UNKNOWN = "unknown"


def utf16_offsets(text: str) -> list[int]:
    """For each offset in code points, the offset as JavaScript counts it."""
    return list(accumulate((1 + (char > "\uffff") for char in text), initial=0))


def placed_spans(
    text: str, given: Sequence[Span], unit: str, is_stated: bool, where: str, account: Account
) -> list[Span]:
    """Checked spans in code points. A given span's `text` is what the file quotes for it, or empty.

    `unit` is what the record states, or else what its format counts.
    The other unit is taken only where that one cannot be right.
    """
    if not given:
        return []
    readings = {CODE_POINTS: list(given)}
    if unit == UTF_16 and not is_stated and "\r\n" in text:
        readings[UTF_16] = _moved(given, _places(_browser_offsets(text)))
    elif len(text.encode("utf-16-le")) > 2 * len(text):
        readings[UTF_16] = _moved(given, _places(utf16_offsets(text)))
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
    if all(span.text.strip() for span in given) and (quoted := _at_their_quotes(text, given)):
        moved = sum(new[:2] != old[:2] for new, old in zip(quoted, given, strict=True))
        account.note("spans moved to the mention that they quote", where, moved)
        return checked_spans(text, quoted, where)
    checked_spans(text, given, where)
    wrong = next(span for span in given if not _fits(text, [span]))
    found = text[wrong.start : wrong.end]
    fault = f"not {wrong.text!r}" if wrong.text else "which parts a letter from its accent"
    raise EvertagError(
        f"{where}: characters {wrong.start} to {wrong.end} are {found!r}, {fault}. "
        "Offsets count from 0, and the end is the offset after the last character."
    )


def _browser_offsets(text: str) -> list[int]:
    """doccano's page counts UTF-16 units, and a CR and LF together as one."""
    widths = (0 if text.startswith("\r\n", at - 1) and at else 1 + (char > "\uffff") for at, char in enumerate(text))
    return list(accumulate(widths, initial=0))


def _places(offsets: Sequence[int]) -> dict[int, int]:
    """From an offset in another count to the offset in code points."""
    return {offset: at for at, offset in enumerate(offsets)}


def _counts(text: str) -> Iterator[Sequence[int]]:
    """Every offset in each way of counting that tools have."""
    yield range(len(text) + 1)
    yield utf16_offsets(text)
    yield _browser_offsets(text)
    yield list(accumulate((1 + (char == "\n") for char in text), initial=0))  # the line ends were CR and LF
    yield list(accumulate((len(char.encode()) for char in text), initial=0))


def _at_their_quotes(text: str, given: Sequence[Span]) -> list[Span] | None:
    """Where one way of counting puts every start on its quote, or else where the text holds each quote just once."""

    def starting_at(starts: Sequence[int]) -> list[Span] | None:
        placed = [span._replace(start=at, end=at + len(span.text)) for span, at in zip(given, starts, strict=True)]
        return placed if all(span.start >= 0 and text.startswith(span.text, span.start) for span in placed) else None

    def only_start(span: Span) -> int:
        if text.startswith(span.text, span.start):
            return span.start
        return text.find(span.text) if text.find(span.text) == text.rfind(span.text) else -1

    for places in map(_places, _counts(text)):
        for first in 0, 1:
            if placed := starting_at([places.get(span.start - first, -1) for span in given]):
                return placed
    return starting_at([only_start(span) for span in given])


def _moved(spans: Sequence[Span], places: Mapping[int, int]) -> list[Span]:
    return [span._replace(start=places.get(span.start, -1), end=places.get(span.end, -1)) for span in spans]


def _comparable(mention: str) -> str:
    return "".join(normalize("NFC", mention).replace("\\n", "").split())  # Label Studio quotes a line end as \n


def _fits(text: str, spans: Sequence[Span]) -> bool:
    return all(
        0 <= start < end <= len(text)
        and (
            quote == text[start:end] or _comparable(quote) == _comparable(text[start:end])
            if quote
            else not ((start and combining(text[start])) or (end < len(text) and combining(text[end])))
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
