"""Which of a CoNLL file's columns hold the tokens and the tags, and whether the tokens are the text's own."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.token_tags import TAG

_PHRASE_TYPES = {"NP", "VP", "PP", "AP", "ADJP", "ADVP", "SBAR"}
_TOKEN_NUMBER = re.compile(r"\d+(?:[.-]\d+)?")
_LANGUAGE_PREFIX = re.compile(r"[a-z]{2,3}(?:-[a-z]+)*:")  # WikiANN writes zh:北
# A part of speech or a number after a mark; or Chinese with ASCII at one end.
_AFFIXED = re.compile(
    r".+(?:[/|#][A-Za-z\d]{1,6}|_[A-Z]{1,4}|_[A-Z][a-z]|_\d+)|[\u2e80-\uffff]+[!-~]+|[!-~]+[\u2e80-\uffff]+"
)
_CLAUSE = re.compile(r".+[，。！？；].*|(?=.*[^\x00-\u2e7f]).{16,}")

Line = tuple[str, ...]  # its cells


def tag_column(lines: Counter[Line], account: Account) -> int | None:
    """The column of entity tags. Others may tag phrases, parts of speech, or entities nested in its own."""
    columns: dict[int, Counter[str]] = {}
    for column in range(1, max(map(len, lines))):
        cells = Counter[str]()
        for line, count in lines.items():
            cells[line[column] if column < len(line) else ""] += count
        if 3 * sum(count for cell, count in cells.items() if TAG.fullmatch(cell)) >= lines.total():
            columns[column] = cells

    def narrowed(kept: list[int], wanted: list[int]) -> list[int]:
        return [column for column in kept if column in wanted] or kept

    kept = narrowed(list(columns), [at for at, tags in columns.items() if not _PHRASE_TYPES & {t[2:] for t in tags}])
    kept = narrowed(kept, [at for at, tags in columns.items() if "O" in tags])
    kept = narrowed(kept, [at for at, tags in columns.items() if tags.keys() != {"O"}])
    for other in kept[1:]:
        if not _adds_only_nested(lines, kept[0], other):
            raise EvertagError(
                f"{account.path} has entity tags in columns {kept[0] + 1} and {other + 1}, and they differ. "
                "Keep only the column that holds the labels."
            )
    return kept[0] if kept else None


def _adds_only_nested(lines: Counter[Line], outer: int, inner: int) -> bool:
    """A second opinion, such as a model's, mostly repeats the first. Nested entities are fewer, and mostly differ."""
    pairs = [(line[outer], line[inner], count) for line, count in lines.items() if inner < len(line)]
    outer_tagged = sum(count for first, _, count in pairs if first != "O")
    tagged = [(first, second, count) for first, second, count in pairs if second != "O"]
    inner_tagged = sum(count for _, _, count in tagged)
    same = sum(count for first, second, count in tagged if first == second)
    outside = sum(count for first, _, count in tagged if first == "O")
    is_nested = inner_tagged < outer_tagged and 2 * same <= inner_tagged and 10 * outside <= inner_tagged
    return is_nested or same == inner_tagged == outer_tagged


def token_column(lines: Counter[Line], tags_at: int) -> int:
    """The first, after any that number the tokens or name their document."""
    for column in range(tags_at - 1):
        cells = {line[column] for line in lines if column < len(line)}
        if not all(map(_TOKEN_NUMBER.fullmatch, cells)) and (len(cells) > 1 or len(lines) < 3):
            return column
    return tags_at - 1


def plain_tokens(sentences: Sequence[list[str]], lang: Lang, account: Account) -> Sequence[list[str]]:
    """Each sentence's tokens without what a tool added to every one of them, or else a refusal."""
    counts = Counter[str]()
    for tokens in sentences:
        counts.update(tokens)
    if not LANGUAGES[lang].spaced:
        _refuse_whole_sentences(sentences, counts, account)
    if len(counts) < 2 or min(map(len, counts)) < 2:
        return sentences
    example, prefix = next(iter(counts)), _shared_start(list(counts))
    if all(token[-1].isdigit() for token in counts) and not all(token[0].isdigit() for token in counts):
        account.note("tokens without the number of their place in a word", example, counts.total())
        return plain_tokens([_without_places(tokens, account) for tokens in sentences], lang, account)
    if language := _LANGUAGE_PREFIX.match(prefix):
        account.note("tokens without the prefix that all of them have", language[0], counts.total())
        return [[token[language.end() :] or " " for token in tokens] for tokens in sentences]
    suffix = _shared_start([token[::-1] for token in counts])
    affixed = sum(count for token, count in counts.items() if _AFFIXED.fullmatch(token))
    if re.search(r"[\W_]", prefix + suffix) or 10 * affixed >= 9 * counts.total():
        raise _affixed(example, account)
    return sentences


def _shared_start(tokens: Sequence[str]) -> str:
    pairs = zip(min(tokens), max(tokens), strict=False)
    return "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _without_places(tokens: Sequence[str], account: Account) -> list[str]:
    """The Weibo set writes each character with its place in its word: 口0 腔1 溃0."""
    plain, place = [], -1
    for token in tokens:
        place = place + 1 if token[1:].endswith(str(place + 1)) else 0
        if not token.endswith(str(place)):
            if not (len(token) == 2 or (token[1:].isdigit() and not token[0].isascii())):
                raise _affixed(token, account)
            place = int(token[1:])  # a word that was cut, or had a space taken out
        plain.append(token.removesuffix(str(place)))
    return plain


def _affixed(token: str, account: Account) -> EvertagError:
    return EvertagError(
        f"{account.path}: its tokens all carry a prefix or suffix that is no part of the text, as in {token[:40]!r}. "
        "Remove it, or give it a column of its own."
    )


def _refuse_whole_sentences(sentences: Sequence[list[str]], counts: Counter[str], account: Account) -> None:
    """An exporter that cuts at spaces makes one token of a Chinese sentence, and loses where its entities are."""
    in_clauses = sum(len(token) * count for token, count in counts.items() if _CLAUSE.fullmatch(token))
    alone = sum(len(tokens) == 1 and len(tokens[0]) > 4 and not tokens[0].isascii() for tokens in sentences)
    if 2 * in_clauses > sum(len(token) * count for token, count in counts.items()) or 2 * alone > len(sentences):
        raise EvertagError(
            f"{account.path} has whole sentences as its tokens, such as {max(counts, key=len)[:40]!r}, so the tags do "
            "not say where the entities are. Label Studio's CoNLL export does this to Chinese: export JSON instead."
        )
