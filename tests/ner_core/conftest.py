import json
import random
from dataclasses import dataclass
from importlib import resources

import pytest

from ner_core import Record
from ner_core.corpus.record_tables import write_records
from ner_core.formats.labels import read_labels
from ner_core.learn.job import Inputs
from ner_core.learn.swapping import Swapper
from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.engine import Engine
from ner_core.stages.learning import inputs_of
from ner_core.stages.stage import Options
from ner_core.stages.track import Track
from ner_core.stages.training import Teller
from ner_core.store.files import fingerprint
from ner_core.store.paths import TrackPaths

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
    for lang, track in (("zh", "relics"), ("vi", "news"), ("en", "gazette")):
        folder = tmp_path_factory.mktemp(lang)
        train, dev = (read_labels(STARTER / track / f"{split}.jsonl", lang) for split in ("train", "dev"))
        texts = sorted({one.text for one in Swapper(train, None, lang).swapped(train, 400, 0)})
        random.Random(0).shuffle(texts)
        tables = {"train": train, "dev": dev} | {name: list(map(Record, texts[n::3])) for n, name in enumerate("abc")}
        for name, records in tables.items():
            write_records(folder / name, records)
        made[lang] = Inputs(lang, folder / "train", folder / "dev", {name: folder / name for name in "abc"})
    return made


@dataclass
class Learner:
    """A track whose labels and text have been read."""

    engine: Engine

    def ensure(self, stage, partition=""):
        """The stage's result, made now with whatever it needs."""
        return self.engine.update(self.engine.plan.step(stage, partition))

    @property
    def recipe(self):
        return self.engine.plan.track.config.learning_recipe

    @property
    def inputs(self):
        plan = self.engine.plan
        read = plan.steps(*(plan.by_name[name] for name in ("dictionary", "labels", "pool", "weak_labels")))
        return inputs_of(plan.track, {step: self.engine.update(step) for step in read})


@pytest.fixture(scope="session")
def learner(starter_inputs, tmp_path_factory):
    """Makes a track with tiny settings. Those with no folder of their own share one, and so share their results.

    `train`, `dev` and `pools` name tables of records, in place of the starter's.
    """
    shared, files = tmp_path_factory.mktemp("tracks"), tmp_path_factory.mktemp("files")

    def make(recipe, lang, settings=None, folder=shared, seed=0, progress=lambda message: None, **tables):
        def as_file(table):
            rows = [json.dumps(record.to_json()) + "\n" for record in starter_inputs[lang].read(table)]
            if not (file := files / f"{fingerprint(rows)}.jsonl").exists():
                file.write_text("".join(rows))
            return file

        changes = {
            key: TINY.get(key, {}) | value if isinstance(value, dict) else value
            for key, value in (settings or {}).items()
        }
        tables = vars(starter_inputs[lang]) | tables
        config = TrackConfig.checked(
            language=lang,
            recipe=recipe,
            settings=TINY | changes,
            seed=seed,
            labels={split: tables[split] and as_file(tables[split]) for split in ("train", "dev")},
            sources=[{"files": as_file(pool), "domains": name} for name, pool in tables["pools"].items()],
            dictionaries=[STARTER / "relics/catalogue.csv"] * (lang == "zh"),
            pool={"refresh": 0},
        )
        plan = plan_of(Track(config, TrackPaths(folder, lang)))
        quiet = Engine(plan, Options(allow_shrink=True))
        for step in plan.steps(*plan.leading_to(plan.by_name["weak_labels"])):
            quiet.update(step)
        return Learner(Engine(plan, witness=Teller(progress)))

    return make


@pytest.fixture(scope="session")
def encoder(starter_inputs, tmp_path_factory):
    """A real BERT, tiny and untrained, in a folder."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("bert")
    characters = sorted({char for record in starter_inputs["zh"].gold for char in record.text})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "ha", "##noi", *characters]
    transformers.BertTokenizer(
        {piece: number for number, piece in enumerate(pieces)}, do_lower_case=True
    ).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=32, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)
