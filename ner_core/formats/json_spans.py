"""A JSON record's list of spans, under the keys and in the orders that tools and data sets give them."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from ner_core.corpus.records import Span
from ner_core.errors import EvertagError
from ner_core.formats.columns import column_named, key_of, keys_of
from ner_core.formats.json_rows import parse_json

_START = keys_of(
    "start, start_offset, start_char, start_pos, start_position, char_start, begin, start_idx, start_index"
)
_END = keys_of("end, end_offset, end_char, end_pos, end_position, char_end, end_idx, end_index")
_UNCLEAR_ENDS = keys_of("end_position, end_idx, end_index")  # as often the last character as the one after it
_LABEL = keys_of("label, labels, type, entity_type, label_type, entity_label, entity_group, tag, category, entity")
_QUOTE = keys_of("text, mention")
# These mostly quote the mention, but may hold what it is linked to, such as Q42.
_LIKELY_QUOTE = keys_of(
    "entity, entity_text, entity_name, mention_text, span_text, surface, surface_form, quote, word, span, name, value, "
    "content, phrase, term, string, 实体"
)
_BRAT_ID = re.compile(r"T\d+")


class _Keys(NamedTuple):
    start: str | None
    end: str | None
    label: str | None
    quote: str | None
    likely_quotes: list[str]
    score: str | None


def given_spans(listed: Any, text: str, where: str) -> list[Span]:
    """The spans with their offsets as given. Each one's `text` is what it quotes, or empty."""
    if isinstance(listed, str) and listed.lstrip().startswith(("[", "{")):  # a table's cell
        listed = parse_json(listed, where)
    try:
        if isinstance(listed, dict):  # CLUENER, whose end is the last character
            return [
                Span(_offset(start), _offset(end) + 1, label, mention)
                for label, mentions in listed.items()
                for mention, places in mentions.items()
                for start, end in places
            ]
        return [_from_keys(item, text) if isinstance(item, dict) else _from_list(item, text) for item in listed or ()]
    except (TypeError, ValueError, AttributeError) as error:
        raise EvertagError(
            f"{where}: each span needs a whole-number start and end and one label, as in "
            f'{{"start": 0, "end": 2, "label": "PER"}}. Found {str(listed)[:200]}'
        ) from error


@lru_cache(maxsize=256)
def _keys_in(names: tuple[str, ...]) -> _Keys:
    start, end, label, quote, score = (column_named(keys, names) for keys in (_START, _END, _LABEL, _QUOTE, ["score"]))
    likely = [name for key in _LIKELY_QUOTE if (name := column_named([key], names)) and name != label]
    return _Keys(start, end, label, quote, likely, score)


def _from_keys(item: dict[Any, Any], text: str) -> Span:
    keys = _keys_in(tuple(item))
    start, end, label = _offset(item.get(keys.start)), _offset(item.get(keys.end)), item.get(keys.label)
    if isinstance(label, list):
        [label] = label or [""]
    quote = item.get(keys.quote)
    if not (quote and isinstance(quote, str)):
        likely = (value for key in keys.likely_quotes if isinstance(value := item[key], str) and value != label)
        quote = next((value for value in likely if value in text or set(value) >= set(text[start:end])), "")
    if not quote and start < end < len(text) and text[start : end + 1] in item.values():  # under a key of its own
        quote = text[start : end + 1]
    if not isinstance(label, str) or (not quote and key_of(keys.end or "") in _UNCLEAR_ENDS):
        raise TypeError(item)
    score = item.get(keys.score)
    return Span(start, end, label, quote, score if isinstance(score, float | int) else None)


def _from_list(item: list[Any], text: str) -> Span:
    """[0, 2, "PER"], perhaps with the mention and a score. Some put the label, the mention or an id first."""
    match item:
        case [int(), int(), str()]:
            return Span(_offset(item[0]), _offset(item[1]), item[2], "")
    if not isinstance(item, list):
        raise TypeError(item)
    at = next((at for at, value in enumerate(item) if type(value) in (int, float)), 0)
    start, end, *after = item[at:]
    before = [value for value in item[:at] if not _BRAT_ID.fullmatch(value)]
    label, quote, score = [*before, *after, None, None][:3]
    if isinstance(label, list):
        [label] = label
    quote = quote if isinstance(quote, str) else ""
    if quote and str(label) in text and quote not in text:
        label, quote = quote, label
    if not isinstance(label, str):
        raise TypeError(item)
    return Span(_offset(start), _offset(end), label, quote, score if isinstance(score, float | int) else None)


def _offset(value: Any) -> int:
    return value if type(value) is int else int(str(value).removesuffix(".0"))
