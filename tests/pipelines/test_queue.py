"""The review queue, on copies of the demo."""

import json
import shutil

from lxml import etree


def queued(bench):
    bench.update("labels", "dev_sample", "review_queue[collection]")
    return json.loads((bench.relics.paths.review_queue("collection") / "label-studio.json").read_bytes())


def texts(tasks, split):
    return [task["data"]["text"] for task in tasks if task["data"]["evertag_split"] == split]


def export(file, tasks, **annotation):
    for task in tasks:
        first = {"value": {"start": 0, "end": 1, "labels": ["CRN"]}}
        task["annotations"] = [{"result": [first], "updated_at": "2026-03-01T08:00:00Z", **annotation}]
    file.write_text(json.dumps(tasks))


def test_a_track_with_nothing_gets_a_dev_sample_and_no_sentence_is_asked_for_twice(bench):
    (bench.folder / "labels").mkdir()
    bench.relics.paths.champion.unlink()
    for folder in (bench.relics.paths.models, bench.relics.paths.ledger):
        shutil.rmtree(folder)
    with bench.config() as config:
        config["tracks"]["relics"] |= {"labels": {"train": "labels", "types": ["CRN", 'A&"B']}}
        config["tracks"]["relics"] |= {"review": {"size": 4, "dev_size": 6}}
    first = queued(bench)
    assert [task["data"]["evertag_split"] for task in first] == ["dev"] * 3 + ["train"] * 4
    offered = etree.parse(bench.relics.paths.review_queue("collection") / "label-studio.xml").xpath("//Label/@value")
    assert offered == ["CRN", 'A&"B']

    export(bench.folder / "labels/done.json", first[1:6])
    export(bench.folder / "labels/skipped.json", [first[0], first[6]], was_cancelled=True)
    labels = bench.update("labels")
    assert (labels.dev, labels.train, labels.skipped) == (2, 3, 2)
    second = queued(bench)
    assert (len(texts(second, "dev")), len(texts(second, "train"))) == (1, 4)
    assert not {task["data"]["text"] for task in first} & {task["data"]["text"] for task in second}


def test_a_track_with_its_own_dev_set_gets_only_the_champions_guesses(demo):
    folder = demo.relics.paths.review_queue("collection")
    tasks = json.loads((folder / "label-studio.json").read_bytes())
    rows = [json.loads(line) for line in (folder / "doccano.jsonl").read_bytes().splitlines()]
    assert [row["text"] for row in rows] == texts(tasks, "train") and not texts(tasks, "dev")
    assert {row["evertag_types"] for row in rows} == {'["CRD", "CRN", "MC", "UL"]'}
    assert {task["predictions"][0]["model_version"] for task in tasks} == {demo.registry.champion}
    quoted = [result["value"]["text"] for task in tasks for result in task["predictions"][0]["result"]]
    assert quoted and quoted == [row["text"][start:end] for row in rows for start, end, _ in row["label"]]


def test_a_dev_set_that_is_richer_than_the_text_gets_a_warning_and_a_random_sample(bench):
    dull = "".join(f"今天第{number}次开会，大家都准时到了。" for number in range(300))
    (bench.folder / "dull.jsonl").write_text(json.dumps({"text": dull}))
    with bench.config() as config:
        config["tracks"]["relics"]["sources"].append({"files": "dull.jsonl"})
    sample = bench.update("pool[dull]", "dev_sample")
    assert "times as rich in mentions" in sample.checks["dev_is_typical"].message
    tasks = queued(bench)
    assert tasks[0]["data"]["evertag_split"] == "dev" and not tasks[0]["predictions"][0]["result"]


def test_one_more_page_does_not_have_the_champion_read_the_domain_again(bench, sites, monkeypatch):
    before = bench.update("review_queue[news]")
    with bench.config() as config:
        config["tracks"]["relics"]["pool"] = {"refresh": 1}
    bench.update("pool[news]")
    sites.publish("chnmuseum", "news", "新入藏", "这件铜鼎是商代的，现藏于中国国家博物馆。")
    assert bench.update(
        "pages[news]", "documents[news]", "sentences[news]", "entities[news]", crawl=True
    ).documents_tagged
    monkeypatch.setattr("ner_core.stages.review_queue.Tagger", None)
    assert bench.update("pool[news]", "review_queue[news]") == before
