"""One object for each language. No code outside this package asks which language it has."""

from ner_core.corpus.languages.chinese import CHINESE
from ner_core.corpus.languages.english import ENGLISH
from ner_core.corpus.languages.other import BY_SCRIPT
from ner_core.corpus.languages.vietnamese import VIETNAMESE
from ner_core.corpus.records import Lang

LANGUAGES = BY_SCRIPT | {language.code: language for language in (CHINESE, ENGLISH, VIETNAMESE)}


def language_code(given: object) -> Lang:
    """The code that a user means. It raises ValueError, which both click and pydantic show as a fault of the value."""
    code = "no" if given is False else str(given).strip().lower()  # YAML reads Norwegian's code as false
    if code not in LANGUAGES:
        raise ValueError(f"{given!r} is no language code. Give its two letters in ISO 639-1, such as en, ja, vi or zh.")
    return code
