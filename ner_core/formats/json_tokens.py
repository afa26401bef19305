"""JSON records that give tokens and a tag for each: Hugging Face's sets, PhoNER, and spaCy 2's training files."""

from collections.abc import Iterator
from typing import Any

from ner_core.corpus.records import Lang, Record
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.columns import TEXT, column_named, keys_of
from ner_core.formats.json_rows import Row
from ner_core.formats.spans import checked_spans
from ner_core.formats.token_tags import TAG, TOKENS, Places, joined_tokens, marks_ends, tagged_spans

_TAGS = keys_of("ner_tags, ner, ner_labels, tags, bio, bio_tags, labels, label, tag")


def tags_name(row: Row) -> str | None:
    """The key of a list of tags. Such a list of a text's categories, beside its spans, is none."""
    name = column_named(_TAGS, [name for name, value in row.items() if isinstance(value, list)])
    if name is None or not all(type(tag) in (str, int) for tag in row[name]):
        return None
    is_cut = any(isinstance(row.get(column_named(keys, row) or ""), list) for keys in (TOKENS, TEXT))
    are_tags = bool(row[name]) and all(TAG.fullmatch(str(tag)) for tag in row[name])
    return name if are_tags or (is_cut and (row[name] or not isinstance(row.get("text"), str))) else None


def tagged_record(row: Row, name: str, where: str, lang: Lang, account: Account) -> Record:
    tags = row[name]
    if any(type(tag) is int for tag in tags):
        raise EvertagError(
            f"{where}: the tags under {name!r} are numbers, and the file does not say what they stand for. "
            "Write their names, such as B-PER, or use the set's Parquet file, which holds the names."
        )
    if wrong := [tag for tag in set(tags) if not TAG.fullmatch(tag)]:
        raise EvertagError(f"{where}: expected tags such as O, B-PER or I-PER, and found {min(wrong)[:40]!r}.")
    text_name, tokens_name = column_named(TEXT, row), column_named(TOKENS, row) or column_named(TEXT, row)
    tokens = _tokens_of(row.get(tokens_name or ""), len(tags))
    if len(tokens) != len(tags):
        raise EvertagError(f"{where} has {len(tokens)} tokens and {len(tags)} tags.")
    text = row.get(text_name or "")
    if not (isinstance(text, str) and (places := _places_in(text, tokens))):
        text, places = joined_tokens(tokens, lang)
    account.used |= {"tokens": tokens_name or "", "tags": name}
    spans = tagged_spans(tags, places, marks_ends(set(tags)), lambda at: f"{where}, token {at + 1}", account)
    extra = {key: value for key, value in row.items() if key not in (name, tokens_name, text_name, "spans")}
    return Record(text, checked_spans(text, spans, where), extra)


def _tokens_of(given: Any, count: int) -> list[str]:
    if isinstance(given, str):
        return list(given) if len(given) == count else given.split()
    return [token for token in given if isinstance(token, str)] if isinstance(given, list) else []


def _places_in(text: str, tokens: list[str]) -> Places:
    """Where the tokens stand in the record's own text. Empty if it is not made of them."""
    places, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            return []
        places.append((start, end := start + len(token)))
    return [] if text[end:].strip() else places


def spacy_sentences(document: Row, where: str) -> Iterator[Row]:
    """spaCy 2 nests tokens in sentences, and those in paragraphs."""
    try:
        for paragraph in document["paragraphs"]:
            for sentence in paragraph["sentences"]:
                tokens = sentence["tokens"]
                yield {"tokens": [token["orth"] for token in tokens], "ner": [token["ner"] for token in tokens]}
    except (KeyError, TypeError) as error:
        raise EvertagError(f"{where} is not laid out as spaCy's training JSON with `ner` tags ({error!r}).") from error
