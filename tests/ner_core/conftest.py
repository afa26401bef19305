import random
from dataclasses import replace
from importlib import resources

import pytest

from ner_core import Record
from ner_core.corpus.dictionary import Dictionary
from ner_core.corpus.record_tables import write_records
from ner_core.formats.catalogue import read_entries
from ner_core.formats.labels import read_labels
from ner_core.learn.job import Inputs
from ner_core.learn.learner import Learner
from ner_core.learn.recipes import recipe_named
from ner_core.learn.swapping import Swapper

STARTER = resources.files("pipelines.demo") / "starter"
TINY = {
    "network": {"width": 32, "hidden": 24},
    "training": {"max_steps": 150, "batch_size": 16, "checks": 2},
    "elmo": {"max_steps": 30, "size": 16, "checks": 2},
    "vectors": {"size": 16},
}


@pytest.fixture(scope="session")
def starter_inputs(tmp_path_factory):
    """The demo's labels for each language, with three pools of new sentences made from its train set."""
    made = {}
    for lang, track in (("zh", "relics"), ("vi", "news")):
        folder = tmp_path_factory.mktemp(lang)
        train, dev = (read_labels(STARTER / track / f"{split}.jsonl", lang) for split in ("train", "dev"))
        texts = sorted({one.text for one in Swapper(train, None, lang).swapped(train, 400, 0)})
        random.Random(0).shuffle(texts)
        tables = {"train": train, "dev": dev} | {name: list(map(Record, texts[n::3])) for n, name in enumerate("abc")}
        for name, records in tables.items():
            write_records(folder / name, records)
        Dictionary.build(read_entries(STARTER / "relics/catalogue.csv", "zh"), "zh").save(folder / "dictionary")
        pools = {name: folder / name for name in "abc"}
        dictionary = folder / "dictionary" if lang == "zh" else None
        made[lang] = Inputs(lang, folder / "train", folder / "dev", pools, dictionary)
    return made


@pytest.fixture(scope="session")
def learner(starter_inputs, tmp_path_factory):
    """Makes a learner with tiny settings. Those with no folder of their own share one, and so share their results."""
    shared = tmp_path_factory.mktemp("learning")

    def make(recipe, lang, settings=None, folder=shared, seed=0, progress=lambda message: None, **inputs):
        changes = {
            key: TINY.get(key, {}) | value if isinstance(value, dict) else value
            for key, value in (settings or {}).items()
        }
        chosen = recipe_named(recipe, TINY | changes)
        return Learner(replace(starter_inputs[lang], **inputs), chosen, folder, seed, progress)

    return make
