"""The console in headless Chromium. SCREENSHOTS names a folder to keep pictures of it in."""

import json
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import HOSTILE, READ, listing
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1200, "height": 800}), []
    page.set_default_timeout(30_000)
    expect.set_options(timeout=30_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on(
        "request", lambda request: request.url.startswith(("http://127.0.0.1", "data:")) or faults.append(request.url)
    )
    yield page
    page.close()
    assert not faults


def shows(page, title, picture=None):
    expect(page.locator("h1")).to_contain_text(title)
    if picture and (folder := os.environ.get("SCREENSHOTS")):
        page.screenshot(path=f"{folder}/{picture}.png", full_page=True)


def enter(page, served):
    page.goto(f"http://{served.http}/console")
    page.get_by_label("A read token").fill(READ)
    page.keyboard.press("Enter")


def test_from_a_chart_to_a_batch_to_a_product_and_an_ingredient(page, served):
    enter(page, served)
    shows(page, "Batches", "batches")
    page.locator("svg a[aria-label^='2026-03-08']").first.click()
    shows(page, "2026-03-08", "batch")
    expect(page.locator("main")).to_contain_text("fresh")
    page.locator("nav").get_by_text("Changes").click()
    shows(page, "What changed", "changes")
    expect(page.locator("main")).to_contain_text("− 리날룰")
    page.get_by_role("link", name="새벽숲 장벽 크림").click()
    shows(page, "장벽 크림", "product")
    page.get_by_role("link", name="세라마이드엔피").first.click()
    shows(page, "Products with 세라마이드엔피")
    page.reload()
    expect(page.locator("tbody tr")).to_have_count(1)


def test_a_pasted_label_is_marked_up_by_keyboard_alone(page, served):
    enter(page, served)
    shows(page, "Batches")
    page.locator("nav").get_by_text("Read a label").press("Enter")
    shows(page, "Read a label")
    for _ in range(20):
        if page.evaluate("document.activeElement.tagName") != "TEXTAREA":
            page.keyboard.press("Tab")
    page.keyboard.insert_text("😀 정제수, 1,2-헥산디올(2%), 소듐하이알루로내이트, 리날룰*, 모르는말 *천연 유래")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("mark.bad")).to_have_text("리날룰")
    expect(page.locator("mark.warn")).to_have_text("모르는말")
    expect(page.locator("mark.info")).to_have_text("소듐하이알루로내이트")
    shows(page, "Read a label", "label")


def test_hostile_text_stays_text_in_every_view(page, served):
    enter(page, served)
    for view, title in [
        ("Products", "Products"),
        ("Rejected", "Rejected"),
        ("Changes", "What changed"),
        ("Unknown pieces", "Unknown"),
    ]:
        page.locator("nav").get_by_text(view).click()
        shows(page, title, view.split()[0].lower() + "-hostile")
        expect(page.locator("main")).to_contain_text(HOSTILE)
        assert page.locator("main script").count() == 0


def test_an_empty_lake_and_a_dead_server_are_explained(page, world):
    page.goto(f"http://{world.serve().http}/")
    shows(page, "Batches", "empty")
    expect(page.locator("main")).to_contain_text("seongbun run")
    world.stop()
    page.locator("nav").get_by_text("Products").click()
    shows(page, "That did not work", "error")


def test_feeds_sources_and_trends(page, world):
    world.publish("2026-01-01", [listing(1, "정제수, 판테놀")])
    world.cli(
        "feeds", "ingest", "marine", world.cli("feeds", "generate", "marine", "--hour", "20251201_09").stdout.strip()
    )
    (world.folder / "top.json").write_text(json.dumps(["날씨", "판테놀 크림", HOSTILE]))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=world.folder)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}/top.json?key=hunter2"
        world.cli("sources", "add", "top", "--kind", "json", "--url", url, "--option", "items=$")
        world.cli("sources", "collect", "top", SEONGBUN_COLLECTOR_ALLOW="127.0.0.1")
        site.shutdown()
    page.goto(f"http://{world.serve().http}/")
    for view, text in [("Feeds", "2025-12-01"), ("Sources", HOSTILE), ("Trends", "판테놀 크림")]:
        page.locator("nav").get_by_text(view).click()
        expect(page.locator("main")).to_contain_text(text)
        shows(page, view[1:], view.lower())
    assert "hunter2" not in json.dumps(world.get("/dq/sources"))
    page.locator("td.number a").click()
    shows(page, "Products with 판테놀")
