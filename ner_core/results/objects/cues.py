"""Is this mention about the page's object? The signs for and against, and what each is worth before any example.

A weight is in log odds. They were set by reading museum pages, and a track's own examples adjust them.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ner_core.corpus.languages.wording import Wording

DOUBTFUL = 0.6  # a score of the model's
_CLAUSE_ENDS = "，。；：,;:.!?！？\t"
_DOUBT = re.compile(r" ?(?:[?？]|[(（\[][?？][)）\]])")
_REACH = 30  # in characters: how far after a mention a comparison may be and still be of it

_ANY = {
    "any": -0.3, "title": 2.5, "opening": 1.0, "early": 0.3, "late": -1.0, "first": 0.7, "alone": 1.5, "this": 1.5,
    "named": 1.0, "no subject": 1.0, "others": -2.5, "others nearby": -0.5, "doubtful": -1.0, "untagged": -1.0,
    "unopposed": 0.5, "outvoted": -0.7,
}  # fmt: skip
WEIGHTS: dict[str | None, dict[str, float]] = {
    None: _ANY,
    "name": _ANY | {"any": -1.0, "title": 4.0, "alone": 0.5, "untagged": -2.0, "part of title": -3.0, "doubtful": 0.0},
    "period": _ANY
    | {
        "any": 0.8,
        "title": 1.5,
        "alone": 2.5,
        "others": -1.2,
        "untagged": -0.3,
        "unlinked": -4.0,
        "range": -1.0,
        "made in": 2.0,
    }
    | {"late": -0.6, "unopposed": 1.0, "leading": 0.7, "this": 1.0, "no subject": 0.3, "doubtful": -0.5},
    "find_spot": _ANY
    | {"any": -2.7, "opening": 0.7, "first": 0.3, "alone": 0.0, "this": 2.6, "named": 2.0, "no subject": 1.7}
    | {
        "found at": 2.0,
        "finds another": -1.2,
        "no subject in clause": 1.0,
        "others": -3.0,
        "untagged": -0.5,
        "doubtful": -0.3,
        "unopposed": 0.0,
        "outvoted": 0.0,
    },
    "keeper": _ANY | {"any": -2.7, "title": 0.0, "alone": 1.5, "this": 1.0, "no subject": 0.5, "kept by": 2.7},
}


class Proposal(NamedTuple):
    """Words of a page that might fill a cell."""

    sentence: str
    start: int
    end: int
    place: int  # of its sentence in the text, from 0; -1 for the title
    score: float | None  # the model's, or None if the model did not find it
    marks: frozenset[str] = frozenset()  # the cues that it was found by
    mention: int | None = None  # its row among the mentions, if it is one

    @property
    def text(self) -> str:
        return self.sentence[self.start : self.end]

    @property
    def doubt(self) -> str:
        """The question mark that the page puts after these words, as in 北宋？ or Ur (?)."""
        return found[0] if (found := _DOUBT.match(self.sentence, self.end)) else ""


def _names_object(before: str, rest_of_clause: str, title: str, wording: Wording) -> bool:
    """The sentence opens with the end of its title, as 方壶 for 嵌松石方壶, or the whole title follows."""
    if len(title) < 2:
        return False
    subject, _, rest = before.partition(title[-1])
    is_subject = len(subject) < min(len(title), len(before)) and bool(wording.preamble.fullmatch(rest))
    return is_subject or 0 <= before.find(title[-2:]) <= len(title) or title in rest_of_clause


def cues_of(proposal: Proposal, title: str, wording: Wording) -> Iterator[str]:
    """What the mention's own sentence says. The words beside it have no weight until examples give them one."""
    sentence, start, end, place, score, marks, _ = proposal
    before, after = sentence[:start], sentence[end:]
    clause_start = max(map(before.rfind, _CLAUSE_ENDS)) + 1
    clause_end = min((at for at in map(after.find, _CLAUSE_ENDS) if at >= 0), default=len(after))
    in_clause = before[clause_start:] + " " + after[:clause_end]
    # The ends that the wording gives may take in words such as 与, but a name may hold any.
    judged = sentence[clause_start : end + clause_end] if "found at" in marks else in_clause
    is_this = bool(wording.this_object.search(before + after[:clause_end]))
    is_named = place >= 0 and _names_object(before, after[:clause_end], title, wording)
    finds_another = bool(wording.finds_something.match(after)) and not (is_this or is_named)
    leaves_subject = place >= 0 and not finds_another and bool(wording.preamble.fullmatch(before[clause_start:]))
    opens_sentence = leaves_subject and bool(wording.preamble.fullmatch(before))
    signs = {
        "any": True,
        "title": place < 0,
        "part of title": place < 0 and end - start < len(sentence) / 2 and "whole" not in marks,
        "opening": place == 0,
        "early": place in (1, 2),
        "late": place > 5,
        "alone": place >= 0 and not in_clause.strip(' 《》“”"()（）'),
        "this": is_this,
        "named": is_named,
        "no subject": opens_sentence,
        "no subject in clause": leaves_subject and not opens_sentence,
        "finds another": finds_another,
        "others": bool(wording.other_objects.search(judged)),
        "others nearby": bool(wording.other_objects.search(f"{before[:clause_start]} {after[clause_end:_REACH]}")),
        "kept by": bool(wording.kept_by.search(before[-8:] or " ") or wording.kept_by.match(after)),
        "doubtful": score is not None and score < DOUBTFUL,
        "untagged": score is None,
    }
    yield from (cue for cue, holds in signs.items() if holds)
    yield from sorted(marks)
    for size in (1, 2, 4):
        yield f"after {before.rstrip()[-size:].lower()}"
        yield f"before {after.lstrip()[:size].lower()}"
    yield f"after word {' '.join(before.lower().split()[-2:])[-20:]}"
