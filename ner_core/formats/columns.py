"""The names that people give to columns and keys."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from unicodedata import normalize


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """The same for a name in any letter case, width or spacing."""
    folded = normalize("NFKC", name).casefold()
    return "".join(letter for letter in folded if letter.isalnum()) or folded.strip()


def keys_of(names: str) -> tuple[str, ...]:
    """The keys of names that are listed with commas, the likeliest first."""
    return tuple(key_of(name) for name in names.split(","))


def column_named(keys: Sequence[str], header: Iterable[str]) -> str | None:
    """The name in `header` that has the earliest of `keys`."""
    names = {key_of(name): name for name in reversed(list(header))}
    return next((names[key] for key in keys if key in names), None)


TEXT = keys_of("text, content, body, sentence, 正文, 文本, 内容, 句子, nội dung, văn bản, câu")
SPAN_LISTS = keys_of("spans, entities, label, labels, annotations")
# These head a catalogue's columns, but are values in a word list (故宫,museum), so one alone makes no header.
TYPE_WORDS = frozenset(keys_of("relic, dynasty, museum, 博物馆, 朝代"))
