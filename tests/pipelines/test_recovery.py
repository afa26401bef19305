"""Projects that were copied, cut or renamed: what users own stays, and all else is made again."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import dagster as dg
import pandas as pd
import pytest

from ner_core import EvertagError, Tagger
from ner_core.stages.engine import Engine
from ner_core.stages.plan import Plan
from ner_core.stages.training import Teller
from ner_core.store.files import file_digest
from pipelines import build_definitions

SENTENCE = "这件商代兽面纹铜鼎于{}年在河南安阳出土。"


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def zero_the_middle(file):
    content = file.read_bytes()
    third = len(content) // 3
    file.write_bytes(content[:third] + bytes(third) + content[2 * third :])


def errors(findings):
    return [finding for finding in findings if finding.level == "error"]


@pytest.fixture
def refused(bench):
    """The version of a candidate that the gate has refused."""
    bench.poison_labels()
    assert not bench.update("candidate").checks["gate"].passed
    return bench.registry.candidate


def test_the_champion_outlives_any_way_of_copying_its_link(bench, refused):
    champion, link = bench.registry.champion, bench.relics.paths.champion
    for copy_of_link in (lambda: None, lambda: shutil.copytree(bench.registry.folder(champion), link), link.touch):
        link.unlink()
        copy_of_link()
        assert bench.update("champion").version == champion != refused
        assert link.is_symlink() and Tagger.load(link).version == champion
    assert [path.name for path in link.parent.glob("champion*")] == ["champion"]


def test_a_load_during_promotions_reads_one_model(bench, refused):
    versions, text = (bench.registry.champion, refused), [SENTENCE.format(1976)]
    answers = {version: Tagger.load(bench.registry.folder(version), 1).tag(text) for version in versions}
    assert answers[refused] != answers[versions[0]]

    def loads():
        return [
            (one.version, one.tag(text)) for one in (Tagger.load(bench.relics.paths.champion, 1) for _ in range(25))
        ]

    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(loads)
        while not loading.done():
            for version in versions:
                bench.registry.crown(version)
    assert all(found == answers[version] for version, found in loading.result())


@pytest.mark.parametrize(("name", "harm"), [("network.onnx", zero_the_middle), ("model.json", cut)])
def test_a_damaged_model_is_named_and_copied_in_again_if_it_can_be(bench, webhook, evertag, name, harm):
    folder, project = bench.registry.folder(bench.registry.champion), ("--project", bench.folder)
    harm(folder / name)
    with pytest.raises(EvertagError, match=f"{name} is damaged"):
        Tagger.load(folder)
    bench.update("champion")
    assert Tagger.load(folder).version == folder.name

    harm(folder / name)
    harm(bench.relics.paths.learning / "candidate" / folder.name / name)
    assert f"{name} is damaged" in evertag("promote", folder.name, *project, fails=True)
    assert bench.registry.pinned is None
    shutil.rmtree(bench.relics.paths.learning)
    bench.poison_labels()  # so that the same model is not trained again
    assert f"{folder / name} is damaged" in evertag("run", *project, fails=True)
    assert f"{name} is damaged" in webhook[0]["text"]


def test_derived_files_that_are_cut_zeroed_or_gone_are_made_again(bench):
    def derived():
        owned = ("pages", "models", "champion", "learning")
        folders = [folder for folder in bench.relics.paths.root.glob("[!.]*") if folder.name not in owned]
        return {file: file_digest(file) for folder in folders for file in sorted(folder.rglob("*.*")) if file.is_file()}

    assert bench.night() == []
    before = derived()
    for number, file in enumerate(before):
        (cut, zero_the_middle, lambda file: file.unlink())[number % 3](file)
    cut(next(bench.relics.paths.ledger.glob("pages/*/*")))
    assert bench.night() == []
    assert derived() == before and len(before) > 40


def test_a_cut_run_database_is_set_aside_with_an_alert(bench, webhook, evertag):
    cut(database := bench.project.dagster_home() / "history/runs.db")
    evertag("run", "--project", bench.folder)
    assert "runs.db was damaged" in webhook[0]["text"] and list(database.parent.glob("runs.db.damaged-*"))
    assert bench.latest("champion")["version"] == bench.registry.champion


@pytest.mark.parametrize(("line", "named"), [("cron: 2026-13-45", "night.cron"), ("crone: daily", "crone")])
def test_a_config_that_is_refused_raises_an_alert(bench, webhook, evertag, line, named):
    config, (schedule,) = bench.folder / "evertag.yaml", build_definitions(bench.folder).schedules
    config.write_text(config.read_text("utf-8").replace("night:\n", f"night:\n  {line}\n"), "utf-8")
    assert named in evertag("run", "--project", bench.folder, fails=True)
    assert named in schedule(dg.build_schedule_context()).skip_message
    assert [named in body["text"] for body in webhook] == [True, True]


@pytest.fixture
def halls(bench):
    """A source whose subfolders are the domains, once it has been tagged."""
    for name, years in {"east": range(1950, 1955), "west": range(1960, 1965)}.items():
        (folder := bench.folder / "texts" / name).mkdir(parents=True)
        for year in years:
            (folder / f"{year}.txt").write_text(SENTENCE.format(year), "utf-8")
    with bench.config() as config:
        config["tracks"]["relics"] |= {"sources": [{"files": "texts"}], "objects": None}
    assert not errors(bench.night())
    return bench.folder / "texts"


def mentions_by_domain(bench):
    counted = pd.read_parquet(bench.relics.paths.result_table("counts")).groupby("domain").mentions.sum()
    assert set(counted.index) == set(bench.entities().domain)
    return counted.to_dict()


def test_a_renamed_domain_is_counted_once_and_one_that_vanishes_waits_for_a_word(bench, halls):
    before = mentions_by_domain(bench)
    assert set(before) == {"east", "west"}
    (halls / "west").rename(halls / "north")
    assert not errors(bench.night())
    assert mentions_by_domain(bench) == (renamed := {"east": before["east"], "north": before["west"]})

    for file in (halls / "north").iterdir():
        file.unlink()
    (failure,) = errors(bench.night())
    assert "'north' are gone" in failure.message and mentions_by_domain(bench) == renamed
    assert not errors(bench.night(allow_shrink=True))
    assert mentions_by_domain(bench) == {"east": before["east"]}


def test_an_upgrade_redoes_what_it_outdates_and_only_that(bench):
    def redone(name):
        plan, said = bench.project.plans["relics"], []
        stages = [replace(one, code=one.code + 1) if one.name == name else one for one in plan.stages]
        engine = Engine(Plan(plan.track, stages), witness=Teller(said.append))
        for step in engine.plan.steps(*engine.plan.leading_to(engine.plan.by_name["entities"])):
            engine.update(step, asked=False)
            assert Tagger.load(plan.track.paths.champion)
        return dict(line.split(": ", 1) for line in said if ": step" not in line)

    redone("nothing")  # the copy's files have other times
    made = redone("sentences")
    assert {step.partition("[")[0] for step in made} == {"sentences", "pool", "entities"}
    assert made["entities[news]"].endswith("10 documents tagged")
    redone("nothing")
    made = redone("base_model")
    assert {step.partition("[")[0] for step in made} == {"base_model", "candidate", "champion", "entities"}
    assert made["base_model"].startswith("made")
