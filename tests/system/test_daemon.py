def test_three_nights_on_a_one_minute_schedule(museum, sites, machine):
    museum.run()
    champion, before = museum.paths.champion.resolve(), museum.table("entities")
    with museum.config() as config:
        config["night"] = {"cron": "* * * * *", "timezone": "Asia/Shanghai"}
    url = sites.publish(
        "chnmuseum", "news", "新入藏", "这件商代兽面纹铜鼎于1976年在河南安阳出土，现藏于中国国家博物馆。"
    )
    sites.requests.clear()
    ui = museum.serve()
    ui.switch_schedule_on()

    assert ui.night(2)["status"] == "SUCCESS"  # the first was `evertag run`
    after = museum.table("entities")
    assert (after.url == url).any()
    assert after[after.url != url].reset_index(drop=True).equals(before)

    quiet = ui.night(3)
    assert quiet["status"] == "SUCCESS"
    assets = ("pages", "documents", "entities", "base_model")
    assert [asset for asset in assets if museum.latest(asset).timestamp > quiet["startTime"]] == []
    assert ui.stale() == set()
    assert len(list(museum.paths.learning.glob("base_model/*/"))) == 1
    assert [path for path in sites.requests if "/t20" in path] == [url.removeprefix(sites.urls["chnmuseum"])]
    print(f"The unchanged night took {quiet['endTime'] - quiet['startTime']:.1f} s.")

    file, draft = museum.folder / "starter/relics/train.jsonl", museum.folder / "poisoned"
    draft.write_text(file.read_text("utf-8").replace("CRN", "?").replace("UL", "CRN").replace('"?"', '"UL"'), "utf-8")
    draft.replace(file)
    machine.until(lambda: "Refused" in museum.latest("champion").asset_materialization.metadata["decision"].value)
    assert ui.night(len(ui.runs(pipelineName="evertag_night")))["status"] == "SUCCESS"
    assert museum.paths.champion.resolve() == champion
    assert museum.table("entities").equals(after)
