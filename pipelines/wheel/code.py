"""The tagging code that a wheel carries: evertag's own modules, under the wheel's name."""

import re
from importlib import metadata
from pathlib import Path

import ner_core
from ner_core import Tagger
from ner_core.corpus.languages import LANGUAGES

_ROOT = Path(ner_core.__file__).parent
_OWN_IMPORT = re.compile(r"^( *from )ner_core((?:\.\w+)*)(?= import )", re.MULTILINE)
_RUN_BY_PATH = "corpus/languages/ltp_worker.py"
_LIBRARIES = ("loky", "numpy", "onnxruntime", "safetensors")


def _files_of(module: str) -> list[str]:
    """For `.corpus.units`, its file and those of the packages above it."""
    names = module.split(".")[1:]
    stems = ["/".join(names[:depth]) for depth in range(1, len(names) + 1)]
    return [f"{stem}/__init__.py" if (_ROOT / stem).is_dir() else f"{stem}.py" for stem in stems]


def tagging_code(package: str) -> dict[str, str]:
    """By file, all that `Tagger` can import. It is moved into `package`, so that it can live beside any evertag."""
    sources, wanted = {}, ["__init__.py", _RUN_BY_PATH]
    while wanted:
        if (name := wanted.pop()) not in sources:
            source = (_ROOT / name).read_text("utf-8")
            sources[name] = _OWN_IMPORT.sub(rf"\g<1>{package}\g<2>", source)
            wanted += [file for _, module in _OWN_IMPORT.findall(source) for file in _files_of(module)]
    return sources


def own_requirements() -> list[tuple[str, str]]:
    """Each library that evertag declares, with its whole line."""
    return [(re.split(r"[^\w-]", line)[0], line) for line in metadata.requires("evertag") or ()]


def requirements(tagger: Tagger) -> list[str]:
    """What this tagger needs, within the bounds that evertag has."""
    needed, features = {*_LIBRARIES, *["tokenizers"] * bool(tagger.rereading)}, tagger.featurizer
    if features.reads_words:
        cutter = LANGUAGES[tagger.lang].word_cutter(features.segmenter)
        needed |= {cutter.package, *cutter.also_needs}
    return [line for library, line in own_requirements() if library in needed]
