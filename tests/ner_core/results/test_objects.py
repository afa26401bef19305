import pytest

from ner_core.errors import EvertagError


def test_a_cell_is_filled_only_by_what_is_said_of_the_pages_object(corpus):
    texts = {
        "own": "高7厘米。\n1987年[UL 陕西省扶风县法门寺地宫]出土",
        "missed by the model": "此碗1956年在苏州虎丘云岩寺塔发现。",
        "fuller": "1955年[UL 辽宁喀左]出土。这件碗在[UL 辽宁]出土，很重要。",
        "comparison": "与此碗类似的一件出土于[UL 山东滕县]。",
        "another find": "[UL 河南禹县钧台窑址]曾发现同样的瓷片。",
        "glossary": "碗敞口。此窑因1928年首次发现于[UL 山东章丘]而得名。",
    }
    made = corpus()
    for id, text in texts.items():
        made.add(id, text, "[CRN 秘色瓷碗]")
    objects = made.objects()
    assert dict(objects.find_spot[objects.find_spot != ""]) == {
        "own": "陕西省扶风县法门寺地宫", "missed by the model": "苏州虎丘云岩寺塔", "fuller": "辽宁喀左"
    }  # fmt: skip
    own = objects.loc["own"]
    assert (own.find_spot_from, own.find_spot_path) == ("text", "陕西省/宝鸡市/扶风县")
    assert own.find_spot_evidence == "1987年陕西省扶风县法门寺地宫出土" and 0.5 < own.find_spot_score < 1


@pytest.mark.parametrize("written", ["金？", "金（？）", "金 (?)", "金"])
def test_a_cell_keeps_the_pages_doubt(corpus, written):
    made = corpus()
    made.add("1", f"月白釉梅瓶，{written.replace('金', '[CRD 金]')}，高30厘米。", "[CRN 月白釉梅瓶]")
    assert made.objects().loc["1"][["dynasty", "dynasty_path"]].tolist() == [written, "金"]


def test_a_correction_beats_a_field_and_a_field_the_text_unless_it_says_nothing(corpus):
    made = corpus()
    made.settings["objects"] = made.settings["objects"] | {
        "columns": {"dynasty": "CRD", "museum": "MC", "size": None},
        "defaults": {"main": {"museum": "本馆"}},
        "corrections": made.file(
            "cells.csv", "document_id,column,value", "'007,Dynasty,北宋", "https://a.test/4,dynasty,", "gone,size,1"
        ),
    }
    text = "碗，[CRD 清乾隆]，仿[CRD 明代]式样。"
    made.add("1", text, dynasty="Yongzheng Reign, Qing Dynasty", size="高7厘米")
    made.add("2", text, dynasty="未知", museum="-")
    made.add("007", text, dynasty="清")
    made.add("4", text, url="https://a.test/4")
    made.add("5", "竹鸡图，近现代，纸本。")
    objects = made.objects()
    assert {id: (row.dynasty_path, row.dynasty_from) for id, row in objects.iterrows()} == {
        "1": ("清/雍正", "field"), "2": ("清/乾隆", "text"), "007": ("宋/北宋", "correction"), "4": ("", ""),
        "5": ("近现代", "text"),
    }  # fmt: skip
    assert set(objects.museum) == {"本馆"} and objects["size"]["1"] == "高7厘米"
    assert (
        made.run()["tables"].checks["rules_match"].message.endswith("line 4: no object has the id or address 'gone'.")
    )

    made.file("cells.csv", "document_id,column,value", "1,dinasty,清")
    with pytest.raises(EvertagError, match=r"line 2: Unknown column 'dinasty'\. Did you mean 'dynasty'"):
        made.run()


def test_pages_with_a_field_teach_which_mention_to_take_on_those_without(corpus):
    made = corpus(links={}, objects={"columns": {"painter": "PER"}})
    text = "[PER 收藏者{0}]旧藏。绢本。设色。此画很大。由[PER 画家{0}]绘制。"
    made.add("bare", text.format("甲"))
    assert made.objects().painter["bare"] == "收藏者甲"
    for number in range(10, 30):
        made.add(str(number), text.format(number), painter=f"画家{number}")
    assert made.objects().painter["bare"] == "画家甲"


def test_fields_fill_the_table_before_there_is_a_model(corpus):
    made = corpus()
    made.add("1", "一只碗。", "碗", dynasty="清代")
    made.run("report", tagged=False)
    assert made.table("objects")[["dynasty", "dynasty_path"]].values.tolist() == [["清代", "清"]]
    assert "no model yet" in made.paths.report.read_text("utf-8") and "data/test/review" in made.paths.report.read_text(
        "utf-8"
    )


def test_what_the_list_of_names_drops_fills_no_cell(corpus):
    made = corpus()
    made.settings["names"] = made.file("names.csv", "text,rule", "现代,never")
    made.add("1", "碗，[CRD 现代]，仿品。")
    assert made.objects().dynasty["1"] == ""
