"""CoNLL columns: a token and its tag on each line, and an empty line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Record, Span
from ner_core.errors import EvertagError
from ner_core.formats.spans import checked_spans

SUFFIXES = {".conll", ".bio", ".bioes", ".bmes", ".iob", ".iob2"}
TAG = re.compile(r"[Oo]|[BIMESLUbimeslu][-_]\S.*")
# The marks of an entity's first, inner and last token, and of an entity of one token.
SCHEMES = {"bio": tuple("BIIB"), "bioes": tuple("BIES"), "bmes": tuple("BMES")}
_SAME_MARK = {"M": "I", "L": "E", "U": "S"}
_PHRASE_TYPES = {"NP", "VP", "PP", "AP", "ADJP", "ADVP", "SBAR"}
_WORD_JOINT = re.compile(r"(?<=[^_])_(?=[^_])")
_VI_TOKEN = re.compile(r"\d+(?:[.,/:-]\d+)+|(?:[^\W_]|[\u0300-\u036f])+|\S")

Row = tuple[int, list[str]]  # a line's number and its cells


@lru_cache(1 << 16)  # most lines repeat; callers leave the list as it is
def cells_of(line: str) -> list[str]:
    """The columns of a line. Its token may be a space, and where tabs divide the columns it may hold spaces."""
    line = line.rstrip()
    if "\t" in line:
        token, *others = line.split("\t")
        return [token.strip(" ") or " ", *(cell.strip() for cell in others if cell.strip())]
    cells = [cell for cell in line.split(" ") if cell]
    return [" ", *cells] if len(cells) == 1 and line[0] == " " and TAG.fullmatch(cells[0]) else cells


def looks_like_conll(lines: Iterable[str]) -> bool:
    """Whether nine lines in ten end in a tag. Text may end a line with U-23, but not with a lone O as well."""
    tags = [cells[-1] if len(cells) > 1 else "" for sentence in _sentences_of(lines) for _, cells in sentence]
    has_outside_or_inner = any(tag == "O" or tag[:2] in ("I-", "E-") for tag in tags)
    return len(tags) > 1 and has_outside_or_inner and 10 * sum(map(bool, map(TAG.fullmatch, tags))) >= 9 * len(tags)


def read_conll(lines: Iterable[str], path: Path, lang: Lang) -> Iterator[Record]:
    sentences = list(_sentences_of(lines))
    rows = [row for sentence in sentences for row in sentence]
    column = _tag_column(rows)
    for number, cells in rows:
        if len(cells) < max(2, 1 - column) or not TAG.fullmatch(cells[column]):
            raise EvertagError(
                f"{path}, line {number}: expected a token and a tag such as O, B-PER or I-PER, "
                f"and found {' '.join(cells)[:60]!r}."
            )
    marks_ends = any(cells[column][0].upper() in "MESLU" for _, cells in rows)
    numbered = all(len(cells) > 2 and cells[0].isdigit() for _, cells in rows)
    for sentence in _rejoined(sentences, column) if marks_ends else sentences:
        tokens = [cells[numbered] for _, cells in sentence]
        tags = [(number, cells[column]) for number, cells in sentence]
        yield _record_of(tokens, tags, marks_ends, path, lang)


def _sentences_of(lines: Iterable[str]) -> Iterator[list[Row]]:
    sentence: list[Row] = []
    for number, line in enumerate(lines, 1):
        cells = cells_of(line)
        if cells and not cells[0].startswith("-DOCSTART-"):
            is_comment = not sentence and cells[0].startswith("#") and not TAG.fullmatch(cells[-1])
            if not is_comment:
                sentence.append((number, cells))
        elif sentence:
            yield sentence
            sentence = []
    if sentence:
        yield sentence


def _rejoined(sentences: Iterable[list[Row]], column: int) -> list[list[Row]]:
    """Mend a break that a splitter put inside an entity, as in the published Resume set (圣。|彼得堡)."""
    joined: list[list[Row]] = []
    for sentence in sentences:
        if joined and joined[-1][-1][1][column][0] in "BIM" and sentence[0][1][column][0] in "IME":
            joined[-1] += sentence
        else:
            joined.append(sentence)
    return joined


def _tag_column(rows: Sequence[Row]) -> int:
    """Counted from the right. VLSP 2016 has phrase tags, then outer entities, then nested ones: take the outer."""
    width = min((len(cells) for _, cells in rows), default=0)
    for column in range(1 - width, -1):
        tags = [cells[column] for _, cells in rows]
        mostly_tags = 2 * sum(bool(TAG.fullmatch(tag)) for tag in tags) > len(tags)
        if mostly_tags and not _PHRASE_TYPES & {tag[2:] for tag in tags}:
            return column
    return -1


def _record_of(
    tokens: Sequence[str], tags: Sequence[tuple[int, str]], marks_ends: bool, path: Path, lang: Lang
) -> Record:
    gap = " " if LANGUAGES[lang].spaced else ""
    spans: list[Span] = []
    start, open_label, previous = 0, None, "the start of a sentence"
    for token, (number, tag) in zip(tokens, tags, strict=True):
        mark, label = _SAME_MARK.get(tag[0].upper(), tag[0].upper()), tag[2:]
        continues = mark in "IE"
        if label != open_label if continues else marks_ends and open_label:
            raise EvertagError(
                f"{path}, line {number}: {tag} cannot follow {previous}. "
                f"An entity begins with B{' and ends with E, or is a single S' if marks_ends else ''}."
            )
        if mark != "O":
            spans.append(Span(spans.pop().start if continues else start, start + len(token), label, ""))
        open_label, previous = label if mark in "BI" else None, tag
        start += len(token) + len(gap)
    if marks_ends and open_label:
        raise EvertagError(f"{path}, line {tags[-1][0]}: the sentence ends with {previous}, before the entity's E tag.")
    text = gap.join(_WORD_JOINT.sub(" ", token) for token in tokens) if LANGUAGES[lang].spaced else "".join(tokens)
    return Record(text, checked_spans(text, spans, f"{path}, line {tags[0][0]}"))


def write_conll(records: Iterable[Record], scheme: str, lang: Lang) -> Iterator[str]:
    """Each record's lines: one for each character (zh), or for each syllable and punctuation mark (vi)."""
    first, inner, last, single = SCHEMES[scheme]
    for record in records:
        read, lines = 0, []
        for start, end, label, mention, _ in record.spans:
            lines += [f"{token}\tO\n" for token in _tokens_of(record.text[read:start], lang)]
            tokens = _tokens_of(mention, lang)
            marks = single if len(tokens) == 1 else first + inner * (len(tokens) - 2) + last
            lines += [f"{token}\t{mark}-{label}\n" for token, mark in zip(tokens, marks, strict=True)]
            read = end
        lines += [f"{token}\tO\n" for token in _tokens_of(record.text[read:], lang)]
        yield "".join(lines)


def _tokens_of(text: str, lang: Lang) -> Sequence[str]:
    return _VI_TOKEN.findall(text) if LANGUAGES[lang].spaced else re.sub("[\t\r\n]", " ", text)
