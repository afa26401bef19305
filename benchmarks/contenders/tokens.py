"""The peers tag characters or runs of letters, as evertag does."""

import re
from collections.abc import Iterable, Sequence

from ner_core import Record, Span
from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.languages.letters import marks
from ner_core.corpus.records import Lang

Token = re.Match[str]
WORD, _CHARACTER = re.compile(rf"[\w{marks()}]+|\S"), re.compile(rf"\S[{marks()}]*")


def tokens_of(text: str, lang: Lang) -> list[Token]:
    return list((WORD if LANGUAGES[lang].spaced else _CHARACTER).finditer(text))


def tags_of(record: Record, tokens: Sequence[Token]) -> list[str]:
    tags = ["O"] * len(tokens)
    for span in record.spans:
        inside = [n for n, token in enumerate(tokens) if token.start() < span.end and token.end() > span.start]
        for place in inside:
            tags[place] = f"{'B' if place == inside[0] else 'I'}-{span.label}"
    return tags


def record_of(text: str, tokens: Sequence[Token], runs: Iterable[tuple[int, int, str]]) -> Record:
    """`runs` are each mention's first token, the one after its last, and its label."""
    offsets = ((tokens[first].start(), tokens[after - 1].end(), label) for first, after, label in runs)
    return Record(text, [Span(start, end, label, text[start:end]) for start, end, label in offsets])
