TEXT = "这件商代兽面纹铜鼎于1976年在河南安阳出土，现藏于中国国家博物馆。"
CLEAN_AND_TAG = ("documents[news]", "sentences[news]", "entities[news]")


def test_an_edit_replaces_its_pages_mentions_and_no_others(bench, sites):
    url = sites.publish("chnmuseum", "news", "新入藏", TEXT)
    bench.update("pages[news]", crawl=True)
    bench.update(*CLEAN_AND_TAG)
    before = bench.entities()

    files, path = sites._servers["chnmuseum"].files, url.removeprefix(sites.urls["chnmuseum"])
    mended = files[path]().replace("这件商代", "这件唐代")
    files[path] = lambda: mended
    with bench.config() as config:
        config["tracks"]["relics"]["crawl"]["revisit_days"] = 0
    assert bench.update("pages[news]", crawl=True).edited == 1
    bench.update(*CLEAN_AND_TAG)
    after = bench.entities()

    changed = before.text != after.text
    assert (list(before.text[changed]), list(after.text[changed])) == (["商代"], ["唐代"])
