"""The console in a browser, on real servers. SCREENSHOTS names a folder to keep pictures of it in."""

import json
import shutil
import threading
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pytest
from playwright.sync_api import expect, sync_playwright
from user import User
from worlds import HOSTILE, TOKENS, World, listing

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
OLD_BATCHES = 60

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def browser(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Gives a user with a browser of their own."""
    users = []

    def visit(language="en"):
        users.append(User(browser, language))
        return users[-1]

    yield visit
    for user in users:
        user.leave()


@pytest.fixture(params=["en", "ko"])
def user(request, visit):
    return visit(request.param)


def crawl(*, later):
    kept = [
        listing(101, "정제수, 글리세린, 리날룰, 향료", name="수분 크림", price=20000),
        listing(103, "정제수, 판테놀, 세라마이드엔피", name="순한 크림", price=31000),
        listing(104, "정제수, 판테놀, 모르는말", name="모르는 크림"),
        listing(107, "정제수, 스쿠알란", name="쌍둥이 크림", crawled_at="2026-01-02T00:00:00"),
        listing(108, "정제수, 스쿠알란, 리모넨", name="쌍둥이 크림 50ml"),
        listing(109, "", name="빈 크림"),
        listing(110, f"정제수, {HOSTILE}", name=HOSTILE, brand=HOSTILE, url="javascript:alert(1)"),
    ]
    barrier = "정제수, 판테놀(0.0000001%), 벤질알코올, 페녹시에탄올(2%)"
    renamed = "정제수, 알란토인, 아데노신, 베타인, 트레할로오스, 마데카소사이드, 토코페롤"
    if later:
        return [
            *kept,
            listing(102, barrier + ", 제라니올", name="장벽 크림", price=13000),
            listing(111, renamed, name="달빛 진정 크림 플러스"),
        ]
    return [
        *kept,
        listing(102, barrier, name="장벽 크림", price=15000),
        listing(105, "정제수, 나이아신아마이드", name="단종 크림"),
        listing(111, renamed, name="달빛 진정 크림"),
    ]


def add_old_batches(world):
    """As an earlier pipeline left them, with no snapshots. The 50th row of the product's history gains 리날룰."""
    history = world.catalog().load_table("oliveyoung_db.oliveyoung_silver_history")
    [row] = history.scan(row_filter="goods_no = 'G101' AND batch_job NOT LIKE 'backfill%'").to_arrow().to_pylist()
    days = [datetime(2025, 10, 1, tzinfo=UTC) + timedelta(days=day) for day in range(OLD_BATCHES)]
    without = {
        "product_ingredients": ["정제수", "글리세린", "향료"],
        "product_ingredients_raw": "정제수, 글리세린, 향료",
    }
    rows = [row | {"batch_date": day} | (without if day < days[13] else {}) for day in days]
    history.append(pa.Table.from_pylist(rows, schema=history.schema().as_arrow()))
    metrics = world.catalog().load_table("oliveyoung_db.dq_metrics")
    shared = {"stage": "bronze_to_silver", "metric_name": "silver_ok", "metric_value": 1.0}
    rows = [shared | {"batch_date": f"{day:%F}", "run_id": f"{day:%F}", "created_at": day} for day in days]
    errors = [row | {"metric_name": "silver_error", "metric_value": 100.0} for row in rows]
    metrics.append(pa.Table.from_pylist(rows + errors, schema=metrics.schema().as_arrow()))


def add_feed_files(world):
    """2025-12-02 has none."""
    first, last, other = (
        world.folder / world.cli("feeds", "generate", "marine", "--hour", hour).stdout.strip()
        for hour in ("20251201_09", "20251203_09", "20251203_10")
    )
    other.write_text("no,such,header\n1,2,3\n")
    world.cli("feeds", "ingest", "marine", first, first, last, other, code=1)
    last.write_text("".join(last.read_text().splitlines(keepends=True)[:-1]))
    world.cli("feeds", "ingest", "marine", last, code=1)


def add_trends(world):
    (world.folder / "top.json").write_text(json.dumps(["날씨", "판테놀 크림", "레티놀 세럼", HOSTILE]))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=world.folder)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}/top.json?key=hunter2"
        world.cli("sources", "add", "top", "--kind", "json", "--url", url, "--option", "items=$")
        world.cli("sources", "collect", "top", SEONGBUN_COLLECTOR_ALLOW="127.0.0.1")
        site.shutdown()
    world.cli("sources", "set", "top", "--inactive")


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    """Old batches, a backfill, two published ones, one that was rolled back and one that failed, behind tokens."""
    world = World(tmp_path_factory.mktemp("lake"))
    world.crawl("20251220", crawl(later=False))
    world.publish("2026-01-01", crawl(later=False))
    world.cli("backfill", "20251220", "--batch-date", "2025-12-20", "--apply", "--confirm", "20251220")
    add_old_batches(world)
    world.publish("2026-01-08", crawl(later=True))
    world.publish("2026-01-15", crawl(later=True) + [listing(number) for number in range(3)])
    world.cli("rollback", "--to", "2026-01-08")
    world.crawl("20260122", [listing(1)])
    world.cli("run", "--batch-date", "2026-01-22", "--skip-gate", code=1)
    world.cli("reference", "accept", "모르는말", "--as", "글리세린")
    add_feed_files(world)
    add_trends(world)
    yield world.serve(**TOKENS)
    world.stop()
