import random
import shutil

import pandas as pd
import pytest

from ner_core.results.linking.linkers import Linkers


def column(table, key, value):
    return dict(zip(table[key], table[value], strict=True))


def test_counts_roll_up_their_paths_and_go_by_week(finds):
    finds.run()
    totals = finds.table("totals").set_index("name")[["mentions", "documents", "objects"]]
    assert [totals.loc[name].tolist() for name in ("河南省", "安阳市", "商", "清")] == [
        [4, 4, 3],
        [2, 2, 2],
        [2, 2, 2],
        [1, 1, 1],
    ]
    assert column(finds.table("counts"), "name", "mentions")["河南省安阳市妇好墓"] == 2
    weeks = finds.table("weeks").query("label == 'CRD'")
    assert [(str(row.week), row.name, row.mentions) for row in weeks.itertuples()] == [
        ("2026-03-30", "唐", 1), ("2026-03-09", "唐", 1), ("2026-03-02", "商", 2)
    ]  # fmt: skip


def test_a_site_whose_fuller_mentions_disagree_stays_unlinked(finds):
    finds.add("other", "[UL 山西省太原市妇好墓]。")
    assert finds.objects().loc["tiger", ["find_spot", "find_spot_path"]].tolist() == ["妇好墓", ""]


def test_only_full_names_and_what_the_corpus_completes_join_across_documents(corpus):
    made = corpus("news")
    made.add(
        "1", "Ông [PER Vladimir Putin] gặp [PER Phạm Anh Dũng] ở [ORG Ngân hàng Thế giới] (WB). Ông [PER Dũng] cười."
    )
    made.add("2", "Ông [PER Putin] gặp [PER Dũng] và [PER T.] ở [ORG WB].")
    made.add("3", "Ông [PER Dũng] gặp [PER T.] và [PER PHẠM TIẾN HOÀ].")
    made.add("4", "Ông [PER Phạm Tiến Hòa] nói. Ông [PER Hòa] cười.")
    made.run()
    assert column(made.table("counts"), "name", "documents") == {
        "Vladimir Putin": 2, "Ngân hàng Thế giới": 2, "Phạm Tiến Hòa": 2, "Phạm Anh Dũng": 1,
        "Dũng (2)": 1, "Dũng (3)": 1, "T. (2)": 1, "T. (3)": 1,
    }  # fmt: skip
    before = set(made.table("mentions").entity_id)
    made.add("5", "Ông [PER Phạm Tiến Hoà] nói. " * 9)
    made.run()
    assert before == set(made.table("mentions").entity_id)


def test_a_middle_name_or_a_branchs_place_makes_no_second_row(corpus):
    made = corpus("news")
    made.add("1", "[PER Mary Alison Smith] hát. [PER Mary Smith] cười. [PER Smith] về.")
    made.add("2", "[PER Mary Smith] gặp [PER George Walker Bush], [PER George Herbert Bush] và [PER George Bush].")
    made.add("3", "[PER Mary Alison Smith] đến [ORG Zentrix].")
    made.add("4", "[ORG Zentrix Việt Nam] mở ở [LOC Việt Nam]. [ORG Zentrix] lãi.")
    made.add("5", "[ORG Xerbo Retail] thuộc [ORG Xerbo]. [ORG Plotz Lào] mở ở [LOC Lào]. [ORG Plotz] lãi.")
    made.add("6", "[ORG Plotz] lỗ. " * 4)
    made.run()
    counts = made.table("counts")
    assert column(counts[counts.label != "LOC"], "name", "mentions") == {
        "Mary Smith": 5, "George Walker Bush": 1, "George Herbert Bush": 1, "George Bush": 1,
        "Zentrix Việt Nam": 3, "Xerbo Retail": 1, "Xerbo": 1, "Plotz Lào": 2, "Plotz": 4,
    }  # fmt: skip


def test_a_museum_is_one_row_with_or_without_its_kind_and_a_bare_kind_stays_in_its_document(corpus):
    made = corpus()
    made.add("1", "[MC 云川博物院]藏。[MC 台北云川博物院]也有。")
    made.add("2", "[MC 雲川]旧藏。")
    made.add("3", "[MC 县博物馆]开放。[MC 青溪县博物馆]很大，[MC 本馆]免费。")
    made.add("4", "[MC 县博物馆]闭馆。")
    made.run()
    assert column(made.table("counts"), "name", "mentions") == {
        "云川博物院": 2, "台北云川博物院": 1, "青溪县博物馆": 3, "县博物馆 (4)": 1,
    }  # fmt: skip


def test_credits_and_repeated_sentences_count_apart(corpus):
    made = corpus("news")
    for number in range(5):
        own = f"Bà [PER Lê Thu Hà] nói lần {number} (Ảnh: [PER Mạnh Quân]).\nLiên hệ [ORG Tòa soạn] nhé.\n"
        made.add(
            str(number),
            own + "Mời [ORG Quốc hội] họp.\n" * 9 * (number < 4) + "[PER Hoài Thu]",
            "[PER Đỗ Văn An] thắng",
        )
    made.run()
    counts = made.table("counts").set_index("name")[["mentions", "repeated", "credits"]]
    assert {name: row.tolist() for name, row in counts.iterrows()} == {
        "Quốc hội": [36, 0, 0], "Lê Thu Hà": [5, 0, 0], "Đỗ Văn An": [5, 0, 0],
        "Tòa soạn": [0, 5, 0], "Mạnh Quân": [0, 0, 5], "Hoài Thu": [0, 0, 5],
    }  # fmt: skip


def test_the_list_of_names_has_the_last_word_and_idle_rules_are_reported(corpus):
    made = corpus()
    rules = ["乾隆,CRD,,明", "唐,,,大唐帝国", "透明,,never,", "故宫,MC,always,故宫博物院", "无此名,,never,"]
    made.settings["names"] = made.file("names.csv", "text,label,rule,name", *rules)
    made.settings["links"] = {"CRD": "periods", "MC": made.file("own.csv", "id,name", "M1,故宫博物院")}
    made.add("1", "[CRD 乾隆]、[CRD 明代]、[CRD 唐代]、[CRD 透明]，故宫藏。")
    check = made.run()["tables"].checks["rules_match"]
    assert made.table("mentions")[["name", "entity_id"]].values.tolist() == [
        ["明", "明"], ["明", "明"], ["大唐帝国", "唐"], ["故宫博物院", "M1"]
    ]  # fmt: skip
    assert check == (False, f"{made.folder / 'names.csv'}, line 6: '无此名' matches nothing.")


def test_a_linker_that_does_not_exist_is_refused(corpus):
    made = corpus(links={"CRD": "period"})
    made.add("1", "碗。")
    with pytest.raises(ValueError, match="Did you mean 'periods'"):
        made.run()


def test_a_text_with_no_full_stops_is_quoted_in_pieces(corpus):
    made = corpus()
    made.add("1", "一件[CRN 铜镜]和" * 1000)
    made.run("report")
    mentions = made.table("mentions")
    assert mentions.sentence.str.len().max() < 1000
    assert {row.sentence[row.start - row.sentence_start :][:2] for row in mentions.itertuples()} == {"铜镜"}


def published(made):
    files = (file for file in sorted(made.paths.results.rglob("*.*")) if file.suffix != ".html")
    found = {file.name + file.parent.name: file for file in files}
    found = {
        name: pd.read_parquet(file).to_csv() if "parquet" in name else file.read_bytes() for name, file in found.items()
    }
    return found | {"report": made.paths.report_content.read_bytes()}


def test_results_are_the_same_however_they_were_built_up(corpus):
    dice, grown, whole = random.Random(0), corpus(), corpus()
    sentences = [
        "[CRD 清代]。",
        "[CRD 乾隆]制。",
        "[UL 妇好墓]出土。",
        "[UL 安阳妇好墓]出土。",
        "[MC 故宫]藏。",
        "[MC 故 宫]藏。",
    ]
    grown.add("1", "没有名字。", domain="nothing")
    for _ in range(4):
        for _ in range(6):  # some are new, and some replace a page
            fields = {"dynasty": "清"} if dice.random() < 0.3 else {}
            grown.add(
                str(dice.randrange(9)), "".join(dice.sample(sentences, 3)), "[CRN 碗]", dice.choice("ab"), **fields
            )
        grown.run("report_content")
    del grown.pages["a"][next(iter(grown.pages["a"]))]
    for damaged in (grown.paths.pieces("tables"), grown.paths.pieces("graph"), grown.paths.mentions("b")):
        for file in sorted(damaged.rglob("*.*"))[1::4]:
            file.write_bytes(file.read_bytes()[:20])
    grown.run("report_content")
    whole.pages = grown.pages
    whole.run("report_content")
    assert published(grown) == published(whole)
    assert set(grown.table("mentions").apart.dropna()) == {"repeated"}

    del grown.pages["a"]
    shutil.rmtree(grown.paths.links("a"))
    grown.run()
    assert set(grown.table("mentions").domain) == set(grown.table("objects").domain) - {"nothing"} == {"b"}


def test_one_more_page_is_linked_alone_and_rewrites_one_shard(finds, monkeypatch):
    finds.run()
    written = {file: file.stat().st_mtime_ns for file in finds.paths.mentions("main").iterdir()}
    linked, link = [], Linkers.link
    monkeypatch.setattr(Linkers, "link", lambda self, *given: linked.extend(given[0]) or link(self, *given))
    finds.add("ding2", "[CRD 唐代]的碗。")
    results = finds.run()
    assert [mention.text for mention in linked] == ["唐代"] and results["proposals"].documents_read == 1
    now = {file: file.stat().st_mtime_ns for file in finds.paths.mentions("main").iterdir()}
    assert len(written) > 1 and len(now.items() - written.items()) == 1


def test_the_models_slips_do_not_lead_the_rankings(corpus):
    made = corpus("news")
    made.add(
        "1", "".join(f"Ngày {day} ở [LOC Slovakia]. " for day in range(10)) + "Thủ tướng [PER Slovakia Robert Fico]."
    )
    made.add("2", "[ORG Slovakia] gặp [PER Robert Fico] tại [PER Lluis Olympic].")
    made.add("3", "[PER Olympic] tới. " * 31)
    made.run()
    counts = made.table("counts").set_index(["label", "name"])[["mentions", "disputed"]]
    assert {key: row.tolist() for key, row in counts.iterrows()} == {
        ("LOC", "Slovakia"): [10, 0], ("ORG", "Slovakia"): [0, 1], ("PER", "Robert Fico"): [2, 0],
        ("PER", "Lluis Olympic"): [1, 0], ("PER", "Olympic (3)"): [31, 0],
    }  # fmt: skip
