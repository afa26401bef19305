"""The few parts of underthesea that evertag reads.

The package's own `__init__` imports its translator, and with it torch and transformers, which takes seconds in every
process. So the parts are imported under an empty parent, and then forgotten, for a host to import the whole.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec, module_from_spec
from pathlib import Path

__all__ = ["MODELS", "lower_words", "text_istitle", "token_normalize", "tokenize"]


@contextmanager
def _unopened(package: str) -> Iterator[None]:
    if package in sys.modules or not (spec := find_spec(package)):
        yield
        return
    sys.modules[package] = module_from_spec(spec)
    try:
        yield
    finally:
        for name in list(sys.modules):
            if name.partition(".")[0] == package:
                del sys.modules[name]


with _unopened("underthesea"):
    from underthesea import pipeline
    from underthesea.pipeline.pos_tag.tagged_feature import lower_words, text_istitle
    from underthesea.pipeline.text_normalize.token_normalize import token_normalize
    from underthesea.pipeline.word_tokenize.regex_tokenize import tokenize

MODELS = Path(pipeline.__path__[0])
