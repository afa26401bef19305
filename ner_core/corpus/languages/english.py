"""English: the defaults of its script, with its own abbreviations, encoder and wording."""

import re
from dataclasses import replace

from ner_core.corpus.languages.other import BY_SCRIPT
from ner_core.corpus.languages.stops import Stops
from ner_core.corpus.languages.wording import ENGLISH_WORDING


def _one_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, words.split())), re.IGNORECASE)


# These stand before a name or an example, and so end no sentence.
_LEADING = _one_of(
    "mr mrs ms messrs dr drs prof rev fr hon pres gov sen rep gen col lt maj capt cmdr sgt cpl adm supt insp "
    "v vs cf e.g i.e viz"
)
_BEFORE_NUMBERS = _one_of(
    "no nos fig figs eq vol vols p pp ch sec art ref refs c ca approx est b d fl "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
# These may end one too: "He joined Acme Inc. The firm grew."
_TRAILING = _one_of("inc corp co ltd bros jr sr st mt ft ave blvd rd dept univ assn etc al calif fla")
_OPENS_SENTENCES = _one_of(
    "the a an this that these those it its he she they we his her their our there in on at for but however "
    "after when while if as"
)


def _goes_on(word: str, following: str) -> bool:
    if _LEADING.fullmatch(word) or (following[0].isdigit() and _BEFORE_NUMBERS.fullmatch(word)):
        return True
    is_initials = all(len(part) <= 2 and part.isalpha() for part in word.split(".")) and (
        "." in word or (len(word) == 1 and word.isupper())
    )
    return bool(is_initials or _TRAILING.fullmatch(word)) and not _OPENS_SENTENCES.fullmatch(following)


ENGLISH = replace(
    BY_SCRIPT["en"],
    sentence_ends=Stops(_goes_on, opens_in_capital=True),
    encoder="FacebookAI/roberta-base",
    wording=ENGLISH_WORDING,
)
