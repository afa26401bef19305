import pytest

from ner_core.errors import EvertagError
from pipelines import build_definitions
from pipelines.project import create_project, load_project

CONFIG = """\
night:
  timezone: Asia/Shanghai
tracks:
  文物:
    language: zh
    recipe: fast
    sources:
      - site: chnmuseum
        domains: [news]
      - files: 文本.csv
        columns: {text: 说明}
    labels:
      train: labels/train
""".replace("文物:", "relics:")


def load(folder, text, encoding="utf-8"):
    (folder / "evertag.yaml").write_bytes(text.encode(encoding))
    return load_project(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_paths_count_from_the_project_in_any_encoding(tmp_path, encoding):
    track = load(tmp_path, CONFIG.replace("\n", "\r\n"), encoding).tracks["relics"]
    assert track.domains == ["news", "文本"]
    assert track.config.labels.train == (tmp_path / "labels" / "train",)
    assert track.paths.champion == tmp_path / "data" / "relics" / "champion"


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("language", "langauge", r"line 5: tracks.relics.langauge: Unknown key 'langauge'. Did you mean 'language'\?"),
        ("train:", "Train:", r"line 13: .*Did you mean 'train'"),
        ("{text:", "{txt:", r"line 11: .*Did you mean 'text'"),
        ("domains: [news]", "overrides: {base_ulr: x}", r"line 9: .*Did you mean 'base_url'"),
        ("recipe: fast", "recipe: fast\n    crawl: {dealy: 1}", r"line 7: .*Did you mean 'delay'"),
        ("recipe: fast", "recipe: fast\n    settings: {trainig: {}}", r"trainig. Did you mean training"),
        ("recipe: fast", "recipe: fast\n    recipe: fast", r"line 7: the key 'recipe' comes twice"),
        ("    recipe: fast\n", "", r"The key 'recipe' is missing"),
        ("zh", "cn", r"line 5: .*'cn' is no language code"),
        ("Shanghai", "Shangai", r"line 2: .*Did you mean 'Asia/Shanghai'"),
        ("[news]", "[nwes]", r"nwes.*news"),
        ("[news]", "[../news]", r"cannot name a domain"),
        ("文本.csv", "News.csv", r"'News' comes twice"),
        ("  relics:", "  my track:", r"cannot name a track"),
        ("    labels:", "\tlabels:", r"line 12: this is not YAML"),
        (CONFIG, "", r"The key 'tracks' is missing"),
    ],
)
def test_a_mistake_is_named(tmp_path, right, wrong, message):
    with pytest.raises(EvertagError, match=message):
        load(tmp_path, CONFIG.replace(right, wrong))


def test_a_bad_cron_line_is_named(tmp_path):
    load(tmp_path, CONFIG.replace("timezone: Asia/Shanghai", "cron: nightly"))
    with pytest.raises(EvertagError, match=r"night\.cron"):
        build_definitions(tmp_path)


def test_init_overwrites_nothing(tmp_path):
    load(tmp_path, CONFIG)
    with pytest.raises(EvertagError, match="already exists"):
        create_project(tmp_path, demo=True)
    assert [file.name for file in tmp_path.iterdir()] == ["evertag.yaml"]
