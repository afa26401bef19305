import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from ner_core.crawl.store import PageStore
from ner_core.stages.engine import LEARNING_LOCK
from pipelines.project import load_project

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
def page(machine):
    chromium = machine.require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, LOOPBACK_ONLY])
        opened = browser.new_page(viewport={"width": 1400, "height": 900})
        opened.set_default_timeout(120_000)
        yield opened
        browser.close()


def test_the_ui_materialises_an_asset_and_backfills_the_domains(museum, machine, page):
    def press_materialize(asset, description):
        page.goto(f"{ui.url}/assets/relics/{asset}")
        page.get_by_text(description).wait_for()  # the button is there before the asset's definition is
        page.get_by_role("button", name=re.compile("Materialize")).first.click()

    ui = museum.serve()
    machine.until(lambda: museum.latest("dictionary_files"))  # until the sensor has looked, the UI asks "are you sure?"
    press_materialize("dictionary", "Typed entries from catalogues")
    machine.until(lambda: ui.runs(statuses=["SUCCESS"]))
    assert museum.latest("dictionary").asset_materialization.metadata["entries"].value > 0

    press_materialize("pages", "or the user's own files")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="All", exact=True).click()
    dialog.get_by_role("button", name="Launch backfill").click()

    def backfilled():
        runs = [run["tags"] for run in ui.runs(statuses=["SUCCESS"])]
        return {tags["dagster/partition"] for tags in runs if "dagster/backfill" in tags} == {"collection", "news"}

    machine.until(backfilled)
    assert [len(PageStore(museum.paths.pages(domain))) for domain in ("collection", "news")] == [30, 10]


def test_a_night_is_followed_in_its_log_and_shows_as_cancelled_when_it_is_stopped(museum, machine, page):
    ui, track = museum.serve(), load_project(museum.folder).tracks["relics"]
    with track.lock(LEARNING_LOCK):  # so that the night is still under way when it is looked at
        page.goto(f"{ui.url}/locations/pipelines.definitions/jobs/evertag_night/playground")
        page.get_by_role("button", name="Launch Run").click()
        (run,) = machine.until(ui.runs)
        page.goto(f"{ui.url}/runs/{run['runId']}")
        page.get_by_text("relics: learning").wait_for()
        page.get_by_text("relics/weak_labels: waiting for another run").wait_for()
        page.get_by_role("button", name="Terminate").click()
        page.get_by_role("dialog").get_by_role("button", name=re.compile("^Terminate")).click()
        assert ui.night(1)["status"] == "CANCELED"

    ui.launch_night()
    second = ui.night(2)
    page.goto(f"{ui.url}/runs/{second['runId']}")
    page.get_by_text(re.compile("was promoted.*Findings: none")).first.wait_for()
    assert [(run["jobName"], run["status"]) for run in ui.runs()] == [
        ("evertag_night", s) for s in ("CANCELED", "SUCCESS")
    ]
