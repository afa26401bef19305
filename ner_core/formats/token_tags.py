"""A sentence given as tokens with a tag for each, in columns or in JSON."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang, Span
from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.columns import keys_of

TAG = re.compile(r"[Oo]|[BIMESLUbimeslu][-_]\S.*")
TOKENS = keys_of("tokens, words, chars, token")
_SAME_MARK = {"M": "I", "L": "E", "U": "S"}
_WORD_JOINT = re.compile(r"(?<=[^_])_(?=[^_])")
_SPACED_LETTER = re.compile(r"[0-9A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ가-힣]")  # Latin and Hangul

Places = list[tuple[int, int]]  # each token's start and end in the text


@lru_cache(maxsize=4096)
def mark_and_label(tag: str) -> tuple[str, str]:
    """The mark is one of B, I, E, S and O."""
    return _SAME_MARK.get(tag[0].upper(), tag[0].upper()), tag[2:]


def marks_ends(tags: set[str]) -> bool:
    """Whether the tags are BIOES or the like, and not IOB."""
    return any(tag[0] in "MESLUmeslu" for tag in tags)


def joined_tokens(tokens: Sequence[str], lang: Lang) -> tuple[str, Places]:
    language = LANGUAGES[lang]
    if language.underscores_in_words:
        tokens = [_WORD_JOINT.sub(" ", token) if "_" in token else token for token in tokens]
    if language.spaced:
        pieces = [*(token + " " for token in tokens[:-1]), *tokens[-1:]]
    elif max(map(len, tokens), default=0) > 1:
        pieces = [token + " " * _were_apart(token, following) for token, following in pairwise([*tokens, ""])]
    else:
        pieces = list(tokens)
    starts = accumulate(map(len, pieces), initial=0)
    return "".join(pieces), [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]


def _were_apart(token: str, following: str) -> bool:
    """New and York were apart. N, B and A, in a file with a character a line, were not."""
    if not (_SPACED_LETTER.match(token[-1:]) and _SPACED_LETTER.match(following)):
        return False
    return any(len(word) > 1 and not word.isdigit() for word in (token, following))


def tagged_spans(
    tags: Sequence[str], places: Places, has_ends: bool, where: Callable[[int], str], account: Account
) -> list[Span]:
    """The entities that the tags mark. `where` says where the token with an index stands."""
    spans: list[Span] = []
    open_label = None
    for at, tag in enumerate(tags):
        if open_label is None and tag == "O":
            continue
        mark, label = mark_and_label(tag)
        continues = mark in "IE" and label == open_label
        if has_ends and not continues and (open_label or mark in "IE"):
            raise EvertagError(
                f"{where(at)}: {tag} cannot follow {tags[at - 1] if at else 'the start of a sentence'}. "
                "An entity begins with B and ends with E, or is a single S."
            )
        if mark == "I" and not continues:
            account.note("I tags that continue no entity, read as B, as in IOB1", where(at))
        if mark != "O":
            spans.append(Span(spans.pop().start if continues else places[at][0], places[at][1], label, ""))
        open_label = label if mark in "BI" else None
    if has_ends and open_label:
        raise EvertagError(f"{where(len(tags) - 1)}: the sentence ends with {tags[-1]}, before the entity's E tag.")
    return spans
