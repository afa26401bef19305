"""One object for each language. No code outside this package asks which language it has."""

from ner_core.corpus.languages.chinese import CHINESE
from ner_core.corpus.languages.vietnamese import VIETNAMESE

LANGUAGES = {language.code: language for language in (CHINESE, VIETNAMESE)}
