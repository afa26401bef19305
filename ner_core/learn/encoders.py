"""Which pretrained encoder a recipe means, and whether it can be had."""

from pathlib import Path

from ner_core.corpus.languages import LANGUAGES
from ner_core.corpus.records import Lang
from ner_core.learn.recipes import Teacher

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", "sentencepiece.bpe.model", "spiece.model", "spm.model")
_PATIENCE = 10  # seconds


def encoder_name(settings: Teacher, lang: Lang) -> str:
    return settings.name or LANGUAGES[lang].encoder


def is_folder(name: str) -> bool:
    return (Path(name) / "config.json").is_file()


def is_at_hand(name: str) -> bool:
    """Whether it is a folder, or whole in the hub client's cache. It is then loaded with no word to the hub."""
    from huggingface_hub import try_to_load_from_cache

    def cached(files: tuple[str, ...]) -> bool:
        return any(isinstance(try_to_load_from_cache(name, file), str) for file in files)

    return is_folder(name) or all(map(cached, (("config.json",), _WEIGHTS, _VOCABULARIES)))


def why_unavailable(name: str) -> str | None:
    if name == "none":
        return "teacher.name is none"
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        if not is_at_hand(name):
            # Unlike a download, this is not retried for half a minute.
            get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_PATIENCE)
    except Exception as error:  # the hub client's errors share no base class with its HTTP library's
        return f"{name} is not a model folder, and the hub did not give it ({type(error).__name__})"
    return None
