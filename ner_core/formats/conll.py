"""CoNLL columns: a token and its tag on each line, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.languages.letters import marks
from ner_core.corpus.records import Lang, Record
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.conll_columns import Line, plain_tokens, tag_column, token_column
from ner_core.formats.spans import checked_spans
from ner_core.formats.token_tags import TAG, joined_tokens, mark_and_label, marks_ends, tagged_spans

SUFFIXES = {".conll", ".bio", ".bioes", ".bmes", ".iob", ".iob2"}
# The marks of an entity's first, inner and last token, and of an entity of one token.
SCHEMES = {"bio": tuple("BIIB"), "bioes": tuple("BIES"), "bmes": tuple("BMES")}
_OUTSIDE_OR_INNER = re.compile(r"[OIE](?<=\s.)(?:-|(?<=O)(?!\S))")
_MARKUP = re.compile(r"-DOCSTART-.*|</?(?:s|doc|DOC)>\s.*|<[/?!]?[A-Za-z-].*>")


class _Sentence(NamedTuple):
    numbers: list[int]  # of its lines
    lines: list[Line]


@lru_cache(1 << 16)  # most lines repeat
def _cells_of(line: str) -> Line:
    """A line's columns; none for markup. Its token may be a space and, where tabs divide the columns, hold spaces."""
    line = line.rstrip()
    if _MARKUP.fullmatch(line):
        return ()
    if "\t" in line:
        token, *others = line.split("\t")
        return token.strip(" ") or " ", *(cell.strip() for cell in others if cell.strip())
    cells = tuple(cell for cell in line.split(" ") if cell)
    return (" ", *cells) if len(cells) == 1 and line[0] == " " and TAG.fullmatch(cells[0]) else cells


def looks_like_conll(lines: Sequence[str]) -> bool:
    """Whether nine lines in ten have a tag. Text may end a line with U-23, but not with a lone O as well."""
    if not _OUTSIDE_OR_INNER.search("\n".join(lines)):  # spares most running text the cutting into cells
        return False
    rows = [line for sentence in _sentences_of(lines) for line in sentence.lines]
    for column in -1, 1, 2:
        tags = [line[column] if len(line) > max(column, 1) else "" for line in rows]
        has_outside_or_inner = any(tag == "O" or tag[:2] in ("I-", "E-") for tag in tags)
        if len(tags) > 1 and has_outside_or_inner and 10 * sum(map(bool, map(TAG.fullmatch, tags))) >= 9 * len(tags):
            return True
    return False


def read_conll(lines: Iterable[str], lang: Lang, account: Account) -> Iterator[Record]:
    account.format = "CoNLL columns"
    sentences = list(_sentences_of(lines))
    if not sentences:
        return
    counts = Counter[Line]()
    for sentence in sentences:
        counts.update(sentence.lines)
    tags_at = tag_column(counts, account)
    if tags_at is None:
        raise EvertagError(_no_tag(sentences[0].numbers[0], sentences[0].lines[0], account))
    tokens_at = token_column(counts, tags_at)
    account.used = {"tokens": f"column {tokens_at + 1}", "tags": f"column {tags_at + 1}"}
    account.columns = {f"column {at + 1}": None for at in range(min(map(len, counts)))}
    sentences = _well_formed(sentences, counts, tags_at, account)
    has_ends = marks_ends({line[tags_at] for line in counts if _has_tag(line, tags_at)})
    if has_ends:
        sentences = _rejoined(sentences, tags_at, account)
    all_tokens = [[line[tokens_at] for line in sentence.lines] for sentence in sentences]
    for sentence, tokens in zip(sentences, all_tokens and plain_tokens(all_tokens, lang, account), strict=True):
        try:
            yield _record_of(sentence, tokens, tags_at, has_ends, lang, account)
        except EvertagError as error:
            account.reject(error)


def _record_of(
    sentence: _Sentence, tokens: list[str], tags_at: int, has_ends: bool, lang: Lang, account: Account
) -> Record:
    def where(at: int) -> str:
        return f"{account.path}, line {sentence.numbers[at]}"

    text, places = joined_tokens(tokens, lang)
    spans = tagged_spans([line[tags_at] for line in sentence.lines], places, has_ends, where, account)
    return Record(text, checked_spans(text, spans, where(0)))


def _sentences_of(lines: Iterable[str]) -> Iterator[_Sentence]:
    numbers: list[int] = []
    rows: list[Line] = []
    for number, cells in enumerate(map(_cells_of, lines), 1):
        if not cells:
            if rows:
                yield _Sentence(numbers, rows)
                numbers, rows = [], []
        elif rows or not _is_comment(cells):
            numbers.append(number)
            rows.append(cells)
    if rows:
        yield _Sentence(numbers, rows)


def _is_comment(cells: Line) -> bool:
    return cells[0].startswith("#") and ("=" in cells[:4] or not any(map(TAG.fullmatch, cells[1:])))


def _well_formed(sentences: list[_Sentence], counts: Counter[Line], tags_at: int, account: Account) -> list[_Sentence]:
    """The sentences whose every line has a tag in its place. The others are rejected."""
    widths = Counter[int]()
    for line, count in counts.items():
        widths[len(line)] += count
    [(width, _)] = widths.most_common(1)
    # Features may follow a tag in any number. Before it, one more cell moves another column into its place.
    uneven = {line for line in counts if len(line) != width and (tags_at > 1 or not _has_tag(line, tags_at))}
    faulty = uneven | {line for line in counts if not _has_tag(line, tags_at)}
    if not faulty:
        return sentences
    for sentence in sentences:
        for number, line in zip(*sentence, strict=True):
            if line in uneven and any(map(TAG.fullmatch, line[1:])):
                account.reject(
                    f"{account.path}, line {number}: {' '.join(line)[:60]!r} has {len(line)} columns, and other lines "
                    f"have {width}. If tokens hold spaces, divide the columns by tabs."
                )
            elif line in faulty:
                account.reject(_no_tag(number, line, account))
    return [sentence for sentence in sentences if faulty.isdisjoint(sentence.lines)]


def _has_tag(line: Line, column: int) -> bool:
    return len(line) > column and bool(TAG.fullmatch(line[column]))


def _no_tag(number: int, line: Line, account: Account) -> str:
    return (
        f"{account.path}, line {number}: expected a token and a tag such as O, B-PER or I-PER, "
        f"and found {' '.join(line)[:60]!r}."
    )


def _rejoined(sentences: Iterable[_Sentence], tags_at: int, account: Account) -> list[_Sentence]:
    """Mend a break that a splitter put inside an entity, as in the published Resume set (圣。|彼得堡)."""
    joined: list[_Sentence] = []
    for sentence in sentences:
        is_open = joined and mark_and_label(joined[-1].lines[-1][tags_at])[0] in "BI"
        if is_open and mark_and_label(sentence.lines[0][tags_at])[0] in "IE":
            account.note("sentence breaks inside an entity, closed up", f"line {sentence.numbers[0]}")
            joined[-1].numbers.extend(sentence.numbers)
            joined[-1].lines.extend(sentence.lines)
        else:
            joined.append(sentence)
    return joined


def write_conll(records: Iterable[Record], scheme: str, lang: Lang) -> Iterator[str]:
    """Each record's lines: one for each character or, in a spaced language, each run of letters and each mark."""
    first, inner, last, single = SCHEMES[scheme]
    for record in records:
        read, lines = 0, []
        for start, end, label, mention, _ in record.spans:
            lines += [f"{token}\tO\n" for token in _tokens_of(record.text[read:start], lang)]
            tokens = _tokens_of(mention, lang)
            roles = single if len(tokens) == 1 else first + inner * (len(tokens) - 2) + last
            lines += [f"{token}\t{mark}-{label}\n" for token, mark in zip(tokens, roles, strict=True)]
            read = end
        lines += [f"{token}\tO\n" for token in _tokens_of(record.text[read:], lang)]
        yield "".join(lines)


def _tokens_of(text: str, lang: Lang) -> Sequence[str]:
    return _spaced_token().findall(text) if LANGUAGES[lang].spaced else re.sub("[\t\r\n]", " ", text)


@cache
def _spaced_token() -> re.Pattern[str]:
    return re.compile(rf"\d+(?:[.,/:-]\d+)+|(?:[^\W_]|[{marks()}])+|\S")
