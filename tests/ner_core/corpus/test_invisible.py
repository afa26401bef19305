import sys
import unicodedata

from ner_core.corpus.invisible import INVISIBLE


def test_the_ranges_are_those_of_unicodes_own_tables():
    known = [char for char in map(chr, range(sys.maxunicode + 1)) if unicodedata.category(char) not in ("Cn", "Co")]
    expected = [
        char
        for char in known
        if (unicodedata.category(char) in ("Cf", "Cc", "Cs") and not char.isspace())
        or "VARIATION SELECTOR" in unicodedata.name(char, "")
    ]
    assert INVISIBLE.findall("".join(known)) == expected
