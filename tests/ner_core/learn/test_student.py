import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from ner_core import EvertagError, Record, Span, Tagger
from ner_core.corpus.record_tables import read_records, write_records
from ner_core.corpus.units import units_of
from ner_core.learn import candidate, labelling
from ner_core.learn.consensus import consensus, likely
from ner_core.learn.evaluation import evaluate
from ner_core.learn.job import Job, Run
from ner_core.learn.kept_scores import keeping_scores
from ner_core.learn.labelling import lessons_file
from ner_core.learn.selection import guesses
from ner_core.stages.all_stages import plan_of
from ner_core.stages.config import TrackConfig
from ner_core.stages.engine import Engine
from ner_core.store.shards import ID

FIRST = {"network": {"width": 16, "hidden": 8}, "training": {"max_steps": 40, "checks": 1}}


def settings(name):
    teacher = {
        "name": name,
        "max_steps": 60,
        "checks": 1,
        "pretrained_rate": 0.01,
        "learning_rate": 0.01,
        "units": 1500,
    }
    return {"first_teacher": FIRST, "teacher": teacher, "student": {"max_steps": 100, "checks": 1}}


def test_the_teacher_labels_a_sentence_once(learner, starter_inputs, encoder, tmp_path):
    pools = starter_inputs["zh"].pools
    first = learner("best", "zh", settings(encoder), tmp_path, dev=None, pools={"a": pools["a"]})
    taught = first.ensure("student").outcome.details["labelled_by/teacher"]
    messages = []
    second = learner("best", "zh", settings(encoder), tmp_path, dev=None, progress=messages.append)
    student = Tagger.load(second.ensure("candidate").path)
    texts = [record.text for record in read_records(lessons_file(second.ensure("teacher").path, 1.5))]
    assert len(set(texts)) == len(texts) > taught > 0
    assert not any(message.startswith("teacher: step") for message in messages)
    assert student.featurizer.names == second.recipe.network.features
    assert {"teacher", "base_model", "pool/a", "labels"} <= set(student.card["inputs"])


def test_a_teachers_version_follows_its_labels_and_not_the_teachers_before_it(
    learner, starter_inputs, encoder, tmp_path
):
    gold = starter_inputs["zh"].gold
    write_records(tmp_path / "few.parquet", gold[: len(gold) // 2])
    first, other, again = (
        learner("best", "zh", settings(encoder), tmp_path / "learning", dev=None, **labels).ensure("teacher")
        for labels in ({}, {"train": tmp_path / "few.parquet"}, {})
    )
    assert first.version == again.version != other.version
    assert again.reused


def job_of(learning, folder):
    upstream = {name: learning.ensure(name).artifact for name in ("base_model", "teacher")}
    return Job(learning.inputs, learning.recipe, Run(), "", folder, {}, upstream, None)


def labelled(job, seen_by_scout=None):
    """The first teacher stands in for the scout."""

    def scout_from(pool):
        if seen_by_scout is not None:
            seen_by_scout.append(pool)
        return Tagger.load(job.upstream["base_model"].folder)

    return labelling.labelled_pool(job, scout_from)


def test_the_first_teachers_mentions_only_make_up_a_shortfall(monkeypatch):
    firsts = [Record(f"ab{number}", [Span(0, 2, "X", "ab", 0.9)]) for number in range(6)]
    monkeypatch.setattr(labelling, "_ENOUGH", 3)
    assert len(labelling._merged(firsts, {"ab0": firsts[0]}, 0.5, {}).rich) == 3
    assert len(labelling._merged(firsts, {}, 0, {}).rich) == 6


def test_the_scout_sees_half_of_the_budget_and_a_later_student_adds_little(learner, encoder, tmp_path, monkeypatch):
    job, seen = job_of(learner("best", "zh", settings(encoder), tmp_path, dev=None), tmp_path), []
    monkeypatch.setattr(labelling, "_FURTHER", 0.2)

    def units_read():
        answers = read_records(lessons_file(job.upstream["teacher"].folder, 1.5))
        return len(units_of([record.text for record in answers], "zh"))

    pool, at_first = labelled(job, seen), units_read()
    assert 0 < seen[0].by_transformer < pool.by_transformer
    assert len(seen[0].whole) == len(pool.rich) + len(pool.dull)
    labelled(job)
    assert 1400 < at_first <= 1500
    assert at_first < units_read() <= at_first + 300


def test_a_teacher_reads_no_sentence_again_for_another_reader(model, starter_inputs, tmp_path, monkeypatch):
    texts = [record.text for record in starter_inputs["zh"].held_out]
    expected = Tagger.load(model, careful=True).tag(texts)
    first, second, third = (keeping_scores(Tagger.load(model, careful=True), tmp_path / "teacher") for _ in range(3))
    assert first.tag(texts) == expected != Tagger.load(model).tag(texts)
    with monkeypatch.context() as patch:
        patch.delattr(second.rereading.tagger.emissions.network, "_names")
        assert second.tag(texts) == expected
    (kept,) = tmp_path.glob("teacher.*")
    kept.write_bytes(b"damaged" * 1000)
    assert third.tag(texts) == expected


def test_the_teachers_are_compared_on_todays_dev_set(learner, encoder, tmp_path):
    job = job_of(learner("best", "zh", settings(encoder), dev=None), tmp_path)
    weights = {}
    for name, teacher in job.upstream.items():
        tagger = replace(Tagger.load(teacher.folder), temperature=1.5)
        own_answers = [likely(guess.soft) for guess in guesses(tagger, job.inputs.gold)]
        write_records(tmp_path / name, own_answers)
        weights[name] = labelled(replace(job, inputs=replace(job.inputs, dev=tmp_path / name))).weight
    assert weights == {"base_model": 0, "teacher": 1}


def test_a_standing_teacher_has_no_say_on_a_name_that_was_corrected_since(learner, encoder, tmp_path):
    job = job_of(learner("best", "zh", settings(encoder), dev=None), tmp_path)
    first = replace(Tagger.load(job.upstream["base_model"].folder), temperature=1.5)
    before = {record.text: record.spans for record in labelled(job).whole}
    own = {guess.soft.text: guess.soft.spans for guess in guesses(first, list(map(Record, before)))}

    def chances(spans, name):
        return {span[:3]: round(span.score, 2) for span in spans if span.text == name}

    found = Tagger.load(job.upstream["teacher"].folder).tag(list(before))
    mentions = ((record.text, span.text) for record in found for span in record.spans)
    text, name = next((t, name) for t, name in mentions if chances(before[t], name) != chances(own[t], name))
    # Every sentence that has the name is corrected, so that it is an entity nowhere.
    gold = [Record(one.text) if name in one.text else one for one in job.inputs.gold]
    write_records(tmp_path / "corrected", [*gold, Record(f"{text}。")])
    job = replace(job, inputs=replace(job.inputs, train=tmp_path / "corrected"))
    after = {record.text: record.spans for record in labelled(job).whole}
    assert chances(after[text], name) == chances(own[text], name)
    assert any(after[other] == spans != own[other] for other, spans in before.items() if other in after)


def test_the_surer_of_two_teachers_prevails():
    def said(start, end, chance):
        return Record("abcd", [Span(start, end, "X", "abcd"[start:end], chance)])

    assert consensus(said(0, 2, 0.9), said(0, 2, 0.1), 0.5).spans[0].score == pytest.approx(0.5)
    assert [span.text for span in likely(consensus(said(0, 2, 1.0), said(2, 4, 0.8), 0.5)).spans] == ["ab"]


def test_without_its_encoder_the_pipeline_goes_on_with_the_first_teacher(learner, tmp_path):
    messages = []
    learning = learner("best", "zh", settings(str(tmp_path / "no/such/folder")), progress=messages.append)
    assert learning.ensure("candidate").outcome.scores.f1 > 0.2
    assert any("is not a model folder" in message for message in messages)
    assert learning.ensure("student").outcome.details["labelled_by/teacher"] == 0


def test_a_teachers_folder_counts_from_the_project(tmp_path):
    (tmp_path / "mine").mkdir()
    for name, meant in {"mine": str(tmp_path / "mine"), "some/encoder": "some/encoder"}.items():
        given = {"language": "zh", "recipe": "best", "settings": {"teacher": {"name": name}}}
        assert TrackConfig.model_validate(given, context={"root": tmp_path}).learning_recipe.teacher.name == meant


@pytest.fixture(scope="module")
def model(learner, encoder):
    return learner("best", "zh", settings(encoder), dev=None).ensure("candidate").path


def test_only_doubted_sentences_are_read_again_and_alike_in_any_company(model, starter_inputs):
    quick, careful = Tagger.load(model), Tagger.load(model, careful=True)
    texts = [record.text for record in starter_inputs["zh"].held_out]
    sentences = quick.featurizer.sentences(list(map(Record, texts)))
    sureness = quick.read(sentences).sentence_probabilities(sentences.units.bounds)
    doubt = 1 - np.median(sureness)
    careful = replace(careful, rereading=careful.rereading._replace(doubt=doubt, weight=1, temperature=1))
    alone = careful.rereading.tagger.read(sentences).tags
    expected = np.where((sureness < 1 - doubt)[sentences.units.owners], alone, quick.read(sentences).tags)
    assert careful.read(sentences).tags.tolist() == expected.tolist() != quick.read(sentences).tags.tolist()
    together = [[span[:4] for span in record.spans] for record in careful.tag([*texts, "", "\u200b"])]
    assert together == [[span[:4] for span in careful.tag([text])[0].spans] for text in [*texts, "", "\u200b"]]


def test_the_first_pass_spares_the_network_and_keeps_the_mentions(learner, starter_inputs, tmp_path, monkeypatch):
    monkeypatch.setattr("ner_core.learn.student._ENOUGH_TO_SIEVE", 0)
    sieved = Tagger.load(learner("best", "zh", settings("none"), tmp_path, dev=None).ensure("candidate").path)
    dev, whole = starter_inputs["zh"].held_out, replace(sieved, sieve=None)
    assert evaluate(sieved, dev).f1 > evaluate(whole, dev).f1 - 0.05 > 0.3
    texts = [record.text for record in dev]
    assert sieved.tag([*texts, ""]) == [sieved.tag([text])[0] for text in [*texts, ""]]
    units_read = []
    counting = replace(sieved, emissions=lambda given: units_read.extend(given["lengths"]) or sieved.emissions(given))
    counting.tag(texts)
    assert 0 < sum(units_read) < sum(map(len, texts))


@pytest.mark.parametrize("careful_f1", [0.5, 0.9])
def test_a_transformer_that_makes_dev_worse_is_left_out(learner, encoder, tmp_path, monkeypatch, careful_f1):
    learning = learner("best", "zh", settings(encoder), dev=None)
    upstream = {name: learning.ensure(name).artifact for name in ("teacher", "student")}
    inputs = replace(learning.inputs, dev=learning.inputs.train)
    scores = evaluate(Tagger.load(upstream["student"].folder), inputs.held_out)
    monkeypatch.setattr(
        candidate, "evaluate", lambda tagger, dev: replace(scores, f1=careful_f1 if tagger.rereading else 0.8)
    )
    candidate.put_forward(Job(inputs, learning.recipe, Run(), "", tmp_path, {}, upstream, None))
    is_kept = careful_f1 > 0.8
    assert bool(Tagger.load(tmp_path, careful=True).rereading) == (tmp_path / "transformer").exists() == is_kept


def test_careful_reading_needs_neither_torch_nor_the_hub_and_quick_reading_no_transformer(model, tmp_path):
    moved = shutil.copytree(model, tmp_path / "moved")
    script = (
        "import sys, ner_core; ner_core.Tagger.load(sys.argv[1], careful=True).rereading.tagger.tag(['商代铜鼎']);"
        "print({'torch', 'transformers', 'huggingface_hub', 'opencc'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, moved], text=True) == "set()\n"
    shutil.rmtree(moved / "transformer")
    assert Tagger.load(moved).tag(["商代铜鼎"]) == Tagger.load(model).tag(["商代铜鼎"])
    with pytest.raises(EvertagError, match="transformer"):
        Tagger.load(moved, careful=True)


@pytest.mark.slow
def test_a_backlog_is_read_carefully_over_nights_and_ends_as_the_tagger_reads_it(
    learner, starter_inputs, encoder, tmp_path
):
    texts = [record.text for record in starter_inputs["zh"].unlabelled]
    write_records(tmp_path / "pages", [Record("".join(texts[first : first + 5])) for first in range(0, 60, 5)])
    learning = learner("best", "zh", settings(encoder), tmp_path, dev=None, pools={"a": tmp_path / "pages"})
    track = learning.engine.plan.track
    track = replace(track, config=track.config.model_copy(update={"careful_characters": 1000}))
    engine, (documents, _, table) = Engine(plan_of(track)), track.tables("a")

    def is_as_tagged(careful):
        ids, pages = documents.read([ID, "text"]).to_pydict().values()
        tagged = Tagger.load(track.registry.folder(track.registry.champion), careful=careful).tag(pages)
        rows = table.read([ID, "start", "end", "label", "score"]).to_pylist()
        return [
            [value for row in rows if row[ID] == id for value in list(row.values())[1:]]
            == pytest.approx([value for span in record.spans for value in (*span[:3], span.score)], abs=2e-4)
            for id, record in zip(ids, tagged, strict=True)
        ]

    for stage in ("candidate", "champion"):
        engine.update(engine.plan.step(stage))
    result = engine.update(engine.plan.step("entities", "a"))
    assert result.unfinished
    assert not result.checks["read_carefully"].passed
    assert all(map(max, is_as_tagged(True), is_as_tagged(False), strict=True))
    assert 0 < sum(is_as_tagged(True)) < 12
    while waiting := result.documents_to_reread:
        engine = Engine(plan_of(track))
        result = engine.update(engine.plan.step("entities", "a"))
        assert result.documents_tagged == waiting - result.documents_to_reread > 0
    assert all(is_as_tagged(True))
    assert not result.unfinished
