import pytest

from ner_core.formats.documents import read_documents
from ner_core.formats.labels import read_labels
from ner_core.formats.remains import without_remains
from ner_core.formats.texts import read_texts

STYLES = "/* Style Definitions */\np.MsoNormal, li.MsoNormal\n{mso-style-parent:'';\nfont-family:宋体;}"


@pytest.mark.parametrize(
    ("dirty", "clean"),
    [
        ("铜鼎。<BR><br/>玉璧。", "铜鼎。\n玉璧。"),
        ('<P><SPAN style="mso-bidi-font-size: 10pt">铜</SPAN><FONT face=宋体>鼎</FONT><o:p></o:p></P>', "铜鼎"),
        ("&quot;正德&quot;&nbsp;款&#12290;&amp;nbsp;", '"正德" 款。'),
        ("&lt;p&gt;铜鼎&lt;/p&gt;", "铜鼎"),
        ("铜<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]-->鼎", "铜鼎"),
        (f"铜<style>{STYLES}</style>鼎", "铜鼎"),
        (f"铜鼎{STYLES}玉璧", "铜鼎玉璧"),
        (f"铜鼎<!--\n{STYLES}", "铜鼎"),
        ("铜鼎mso-font-kerning:0pt;mso-ansi-language:EN-US;玉璧", "铜鼎玉璧"),
        ("Normal 0 7.8 磅 0 2 false false false EN-US ZH-CN X-NONE MicrosoftInternetExplorer4 铜鼎", "铜鼎"),
        ("Normal\n0\nfalse\nfalse\nfalse\nVI\nX-NONE\nX-NONE\nHà Nội", "Hà Nội"),
        ("铜鼎_x000D_\n玉璧", "铜鼎\n玉璧"),
    ],
)
def test_remains_go(dirty, clean):
    assert without_remains(dirty) == clean


@pytest.mark.parametrize(
    "text",
    [
        "《<张鲁翁像>像主是谁》<<陶瓷器展>>",
        " R&D, vốn < 5 tỷ > 3, a<b and c>d, ?a=1&copy=2 ",
        "Beijing Normal University, Normal 0",
        '{"text": "鼎"} {甲:乙} <Hamlet> <an@example.org>',
    ],
)
def test_text_stays(text):
    assert without_remains(text) is text


def test_only_documents_are_cleaned_and_they_are_counted(save):
    rows = [{"text": "<b>铜鼎</b>", "title": "鼎&nbsp;", "spans": []}, {"text": "玉璧", "spans": []}]
    path, accounts = save("a.jsonl", rows), []
    assert [(d.title, d.text) for d in read_documents(path, "zh", accounts=accounts)] == [("鼎", "铜鼎"), ("", "玉璧")]
    assert accounts[0].cleaned == 1
    assert next(read_texts(path, "zh")).text == read_labels(path, "zh")[0].text == "<b>铜鼎</b>"
