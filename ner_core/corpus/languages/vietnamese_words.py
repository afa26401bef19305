"""Vietnamese words and parts of speech: the answers of `underthesea.pos_tag`, from its own models, in batches."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise

import numpy as np

from ner_core.corpus.languages.underthesea_parts import MODELS, lower_words, text_istitle, token_normalize, tokenize
from ner_core.corpus.languages.window_crf import View, WindowCrf
from ner_core.corpus.records import Words

# underthesea's address patterns take quadratic time on a long run without spaces, and exponential time on an address
# that ends in punctuation. No word looks like either, so such runs are cut into short pieces first.
_MAX_PIECE = 300
_PUNCTUATED_ADDRESS = re.compile(r"[/:].*[^\w\s]{12}|\(.*\(.*\(.*\(")
_SAFE_PIECE = 12


@lru_cache(maxsize=2**17)
def _tokens_of(chunk: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The respelled tokens of text between two spaces, and their lengths. Only a text's last chunk has no space."""
    pieces = [chunk]
    if len(chunk) > _MAX_PIECE or _PUNCTUATED_ADDRESS.search(chunk):
        pieces = [chunk[start : start + _SAFE_PIECE] for start in range(0, len(chunk), _SAFE_PIECE)]
    found = [token for piece in pieces for token in tokenize(piece, use_token_normalize=False)]
    return tuple(map(token_normalize, found)), tuple(map(len, found))


@lru_cache(maxsize=2**17)
def _opens_in_capital(token: str) -> bool:
    return token[0].upper() == token[0]  # as in underthesea's Rust core, digits and punctuation count


def _is_small_number(token: str) -> bool:
    return token.isascii() and token.isdigit() and int(token) < 2**31


_TRUTH = ("False", "True")
_PLAIN_VIEWS: dict[str, View] = {"": lambda runs, _: runs, "lower": lambda runs, _: map(str.lower, runs)}
_WORD_VIEWS: dict[str, View] = _PLAIN_VIEWS | {
    "isdigit": lambda runs, _: [_TRUTH[_is_small_number(run)] for run in runs],
    "istitle": lambda runs, _: [_TRUTH[all(map(_opens_in_capital, run.split(" ")))] for run in runs],
    "is_in_dict": lambda runs, _: [_TRUTH[run.lower() in lower_words] for run in runs],
}
_POS_VIEWS: dict[str, View] = _PLAIN_VIEWS | {
    "istitle": lambda runs, _: [_TRUTH[text_istitle(run)] for run in runs],
    "[1]": lambda runs, width: [" ".join("X" * width)] * len(runs),  # earlier tags, which pos_tag gives as X
}


@cache
def _models() -> tuple[WindowCrf, WindowCrf]:
    return (
        WindowCrf(MODELS / "word_tokenize/models/ws_crf_vlsp2013_20230727/models.bin", _WORD_VIEWS),
        WindowCrf(MODELS / "pos_tag/pos_crf_2017_10_11.bin", _POS_VIEWS),
    )


def segment_vietnamese(texts: Sequence[str]) -> list[Words]:
    word_model, pos_model = _models()
    tokens: list[str] = []
    lengths: list[int] = []
    token_bounds = [0]
    for text in texts:
        *chunks, last = text.rstrip().split(" ")
        for chunk_tokens, chunk_lengths in map(_tokens_of, [*(chunk + " " for chunk in chunks), last]):
            tokens += chunk_tokens
            lengths += chunk_lengths
        token_bounds.append(len(tokens))
    bounds = np.array(token_bounds)

    opens_word = np.append(word_model.tag(tokens, bounds) == word_model.labels.index("B-W"), True)
    opens_word[bounds] = True
    edges = np.flatnonzero(opens_word)
    words = [" ".join(tokens[first:after]) for first, after in pairwise(edges.tolist())]
    word_bounds = edges.searchsorted(bounds)
    pos = [pos_model.labels[tag] for tag in pos_model.tag(words, word_bounds).tolist()]

    # Tokens cover every character but the spaces, so counting characters finds where each word ends.
    solid = np.flatnonzero(np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32) != ord(" "))
    text_starts = np.fromiter(accumulate(map(len, texts), initial=0), np.intp)[:-1]
    last_characters = np.cumsum(lengths, dtype=np.intp)[edges[1:] - 1] - 1
    ends = (solid[last_characters] + 1 - np.repeat(text_starts, np.diff(word_bounds))).tolist()
    return [Words(ends[first:after], pos[first:after]) for first, after in pairwise(word_bounds.tolist())]
