"""Which pretrained encoder a recipe means, and whether it can be had."""

from pathlib import Path

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang
from ner_core.learn.recipes import Teacher

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json")
_PATIENCE = 10  # seconds


def encoder_name(settings: Teacher, lang: Lang) -> str:
    return settings.name or LANGUAGES[lang].encoder


def encoder_depth(settings: Teacher, lang: Lang) -> int | None:
    """How many layers to keep, or None for all."""
    language = LANGUAGES[lang]
    return settings.layers or (language.encoder_layers if encoder_name(settings, lang) == language.encoder else None)


def why_unavailable(name: str) -> str | None:
    """Asks the hub only if the encoder is neither a folder nor in the hub client's cache."""
    if name == "none":
        return "teacher.name is none"
    if (Path(name) / "config.json").is_file():
        return None
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    try:
        if not any(isinstance(try_to_load_from_cache(name, file), str) for file in _WEIGHTS):
            # Unlike a download, this is not retried for half a minute.
            get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_PATIENCE)
    except Exception as error:  # the hub client's errors share no base class with its HTTP library's
        return f"{name} is not a model folder, and the hub did not give it ({type(error).__name__})"
    return None
