import csv
import re
from pathlib import Path

from rdflib import RDFS, Graph

MANUAL = (Path(__file__).parents[3] / "docs/results.md").read_text("utf-8")


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_manuals_two_answers_to_one_question_agree(finds, monkeypatch):
    finds.run("graph")
    graph = Graph().parse(finds.paths.graph / "objects.ttl")
    monkeypatch.chdir(finds.paths.results)
    exec(example("python"), names := {})
    from_turtle = {str(dynasty): int(count) for dynasty, count in graph.query(example("sparql"))}
    assert from_turtle == names["by_dynasty"].to_dict() == {"商": 2, "唐": 1}
    texts = {str(value) for value in graph.objects()}
    assert {"1984年河南洛阳出土。", 'a "b".c/1', "-1599", "0618"} <= texts
    assert '"粉彩",瓶' in map(str, graph.objects(None, RDFS.label))


def test_every_edge_joins_two_nodes_and_has_its_evidence(finds):
    finds.run("graph")
    nodes, edges = (
        list(csv.DictReader((finds.paths.graph / name).read_text("utf-8").splitlines()))
        for name in ("nodes.csv", "edges.csv")
    )
    names = {node["id:ID"]: node["name"] for node in nodes}
    assert len(names) == len(nodes) and {node[":LABEL"] for node in nodes} == {"Entity", "Document", "Object"}
    facts = {(names[edge[":START_ID"]], edge[":TYPE"], names[edge[":END_ID"]]): edge["evidence"] for edge in edges}
    assert facts["铜镜", "FIND_SPOT", "洛阳市"] == "1984年河南洛阳出土。"
    assert facts['"粉彩",瓶', "MENTIONS", "洹北博物馆"] == "洹北博物馆另有一件\\。"
    assert {
        ("洛阳市", "WITHIN", "河南省"),
        ("铜鼎", "DESCRIBES", "铜鼎"),
        ("陶马", "MENTIONS", "巩义市"),
    } <= facts.keys()
    assert ("陶马", "FIND_SPOT", "巩义市") not in facts
    assert sum(int(edge["mentions:int"] or 0) for edge in edges) == len(finds.table("mentions"))
