"""What a language must say of itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ner_core.corpus.invisible import INVISIBLE_RANGES
from ner_core.corpus.languages.letters import ANY_LETTERS, Letters
from ner_core.corpus.languages.wording import PLAIN, Wording
from ner_core.corpus.records import Lang, Words
from ner_core.store.files import fingerprint

# Parts of the patterns that find a sentence's end.
LINE_BREAKS = "\n\r\u2028\u2029"
CLOSERS = rf"[”’」』）)\]{INVISIBLE_RANGES}]*"


@dataclass(frozen=True)
class SegmenterConfig:
    """With `ltp_model` (LTP 3.4's cws.model), Chinese is segmented by pyltp under the interpreter `ltp_python`."""

    ltp_model: Path | None = None
    ltp_python: Path | None = None


class WordCutter(ABC):
    """An outside segmenter. It loads at the first call of `cut`, so asking for its version is cheap."""

    package: str
    also_needs: tuple[str, ...] = ()  # other packages, for a wheel to declare
    slow = False  # slower than looking a text's words up, so a track keeps them
    name_pos = ""  # the part of speech of a dictionary entry

    @abstractmethod
    def cut(self, texts: Sequence[str]) -> list[Words]:
        """The texts are in NFC, and their only white space is the plain space."""

    def version(self) -> str:
        from importlib import metadata  # slow to import, and tagging has no use for it

        return fingerprint(self.package, metadata.version(self.package))

    def close(self) -> None:  # noqa: B027
        """Stop any process that `cut` started."""


@dataclass(frozen=True)
class Language:
    code: Lang
    spaced: bool  # a unit is then a run of letters, and otherwise one character
    sentence_ends: Callable[[str], Iterator[int]]
    word_cutter: Callable[[SegmenterConfig], WordCutter]
    pool_filter: Callable[[str], str | None]  # why a sentence, in NFC with nothing invisible, is not learned from
    word_filter: Callable[[str, Words], str | None]  # the same, once its words are known
    chunk_characters: int  # tens of thousands of units, which are tagged at a time
    encoder: str  # the default transformer's id on the hub
    is_prose: Callable[[str], bool]  # and so worth a place in the review queue
    letters: Letters = ANY_LETTERS
    has_capitals: bool = True
    reads_spaces: bool = False  # units are characters, and a model is told which of them follow a space
    affixes: tuple[int, ...] = (2, 4)  # how many of a unit's first and last letters a model is told of
    # How hasty writers spell it, each with its share of the spoiled copies that a model is trained on.
    hasty_spellings: tuple[tuple[Callable[[str], str], float], ...] = ()
    variants: Callable[[], dict[str, str]] = dict  # the usual form of each character that has another
    code_pages: tuple[str, ...] = ()  # what files may be saved in, besides Unicode
    underscores_in_words: bool = False  # its labelled sets write the word Hà Nội as the token Hà_Nội
    shortest_name: int = 1  # in units; a shorter dictionary entry is most often an ordinary word
    has_relic_catalogues: bool = False  # weak labels then know how its texts word eras, titles and find-spots
    wording: Wording = PLAIN
