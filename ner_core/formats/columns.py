"""The names that people give to columns and keys."""

from collections.abc import Collection, Iterable, Sequence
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
    return _column_named(tuple(keys), tuple(header))


@lru_cache(maxsize=1024)  # each row of a JSON file asks again
def _column_named(keys: tuple[str, ...], header: tuple[str, ...]) -> str | None:
    names = {key_of(name): name for name in reversed(header)}
    return next((names[key] for key in keys if key in names), None)


def missing_column(where: str, name: str, header: Sequence[str]) -> str:
    return f"{where} has no {name!r}. Under `columns`, choose from: {', '.join(header[:30])}."


def chosen_column(name: str, header: Collection[str]) -> str | None:
    """The column that the user named: as it is spelt, or else in another letter case, width or spacing."""
    return name if name in header else column_named([key_of(name)], header)


TEXT = keys_of("text, content, body, sentence, 正文, 文本, 内容, 句子, nội dung, văn bản, câu")
ID = keys_of("id, doc_id, document_id, 编号, 藏品编号, mã")
TITLE = keys_of("title, headline, 标题, tiêu đề")
SPAN_LISTS = keys_of("spans, entities, ents, label, labels, annotations, entity_list, mentions")
