"""Decodes a CRFsuite model with window features, such as `T[-1,0].lower=hà nội`, for many sentences at once.

CRFsuite wants a string for each feature of each token, and making those takes most of the time. Here each distinct run
of tokens is looked up once, and the scores of every template that reads it are gathered with numpy.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pycrfsuite

from ner_core.corpus.hashing import Array, places_in

_TEMPLATE = re.compile(r"T\[(-?\d+)(?:,(-?\d+))?\]\.?(.*)")
_UNKNOWN, _BEFORE_START, _AFTER_END = range(3)

View = Callable[[list[str], int], Iterable[str]]  # from runs of tokens, and their width, to what a template sees


class _Template(NamedTuple):
    first: int
    last: int
    weights: Array  # (values, labels)


class WindowCrf:
    def __init__(self, model: Path, views: Mapping[str, View]) -> None:
        """`views` has a function for each ending of a template's name: "" for `T[0]`, "lower" for `T[0].lower`."""
        tagger = pycrfsuite.Tagger()
        with tagger.open(str(model)):
            info = tagger.info()
        self.labels: list[str] = list(info.labels)
        column = {label: index for index, label in enumerate(self.labels)}
        self._transitions = np.zeros((len(column), len(column)), np.float32)  # (to, from)
        for (before, after), weight in info.transitions.items():
            self._transitions[column[after], column[before]] = weight

        features = defaultdict(list)
        for (attribute, label), weight in info.state_features.items():
            name, value = attribute.split("=", 1)
            features[name].append((value, column[label], weight))
        # Templates of one width and view share a numbering of their values.
        self._views = views
        self._rows: dict[tuple[int, str], dict[str, int]] = {}
        self._templates: dict[int, dict[str, list[_Template]]] = defaultdict(lambda: defaultdict(list))
        placed = []
        for name, weighted in features.items():
            [(first, last, view)] = _TEMPLATE.findall(name)
            first, last = int(first), int(last or first)
            rows = self._rows.setdefault((last - first + 1, view), {"BOS": _BEFORE_START, "EOS": _AFTER_END})
            values, labels, weights = zip(*weighted, strict=True)
            placed.append((first, last, view, [rows.setdefault(v, len(rows) + 1) for v in values], labels, weights))
        for first, last, view, numbers, labels, weights in placed:
            table = np.zeros((len(self._rows[last - first + 1, view]) + 1, len(column)), np.float32)
            table[numbers, labels] = weights
            self._templates[last - first + 1][view].append(_Template(first, last, table))

    def tag(self, tokens: list[str], bounds: Array) -> Array:
        """An index into `labels` for each token. Sentence i holds `tokens[bounds[i]:bounds[i + 1]]`."""
        return self._best_paths(self._scores(tokens, bounds), bounds) if tokens else np.zeros(0, np.intp)

    def _scores(self, tokens: list[str], bounds: Array) -> Array:
        places = places_in(bounds)
        remaining = np.repeat(np.diff(bounds), np.diff(bounds)) - places - 1
        indices = np.arange(len(tokens))
        scores = np.zeros((len(tokens), len(self.labels)), np.float32)
        for width, by_view in self._templates.items():
            runs, run_at = _distinct_runs(tokens, width)
            for view, templates in by_view.items():
                values = self._views[view](runs, width)
                rows = np.fromiter(map(self._rows[width, view].get, values, repeat(_UNKNOWN)), np.intp)[run_at]
                for first, last, weights in templates:
                    seen = rows.take(indices + first, mode="clip")
                    seen[remaining < last] = _AFTER_END
                    seen[places < -first] = _BEFORE_START
                    scores += weights.take(seen, axis=0)
        return scores

    def _best_paths(self, scores: Array, bounds: Array) -> Array:
        """Viterbi, a step at a time over all the sentences that are still going, longest first."""
        lengths = np.diff(bounds)
        starts = bounds[:-1][np.argsort(-lengths)]
        going = (len(lengths) - np.cumsum(np.bincount(lengths)))[:-1]
        for step in range(1, len(going)):
            at = starts[: going[step]] + step
            before = scores[at - 1]
            before -= before.max(axis=1, keepdims=True)  # keeps float32 exact enough in a long text
            # (labels before, 1, sentences) + (labels before, labels, 1)
            scores[at] += (np.ascontiguousarray(before.T)[:, None] + self._transitions.T[:, :, None]).max(axis=0).T
        path = scores.argmax(axis=1)
        for step in reversed(range(1, len(going))):
            at = starts[: going[step]] + step
            path[at - 1] = (scores[at - 1] + self._transitions[path[at]]).argmax(axis=1)
        return path


def _distinct_runs(tokens: Sequence[str], width: int) -> tuple[list[str], Array]:
    """The distinct runs of `width` tokens, and which of them starts at each token."""
    padded = [*tokens, *[tokens[-1]] * (width - 1)]
    runs = map(" ".join, zip(*(padded[offset:] for offset in range(width)), strict=False))
    numbers: dict[str, int] = defaultdict(count().__next__)
    run_at = np.fromiter(map(numbers.__getitem__, runs), np.intp)
    return list(numbers), run_at
