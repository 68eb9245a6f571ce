"""The batches' states and figures, and the rows behind them."""

from playwright.sync_api import expect
from worlds import READ


def test_each_batch_has_its_true_state_and_only_a_published_one_gives_the_headline(user, lake):
    user.enter(lake, READ)
    for date, state in [
        ("2026-01-22", "failed|실패"),
        ("2026-01-15", "rolled back|롤백됨"),
        ("2026-01-08", "published|반영됨"),
        ("2025-12-20", "backfill|백필"),
    ]:
        expect(user.row(user.day(date)).locator(".tag").first).to_have_text(user.t(state))
    user.sees("failed|실패", within=user.main.locator(".notice.bad"))
    user.sees("would shrink|절반 아래로", within=user.row(user.day("2026-01-22")))
    products = lake.count("oliveyoung_silver_current")
    expect(user.page.locator("figcaption strong").first).to_have_text(str(products))
    assert len(user.workbook()) == user.total() == 65


def test_a_dot_of_a_long_chart_opens_its_own_day(visit, lake):
    user = visit().enter(lake, READ)
    for day, date in [(0, "2025-10-01"), (37, "2025-11-07"), (58, "2025-11-28"), (99, "2026-01-08")]:
        area = user.open("").page.locator(".u-over").first
        area.click(position={"x": area.bounding_box()["width"] * (day + 0.5) / 100, "y": 40})
        expect(user.page.locator("h1")).to_contain_text(user.day(date))
    user.page.mouse.move(0, 0)
    chart = user.open("").page.get_by_role("slider").first
    for key in ("ArrowLeft", "ArrowLeft", "Enter"):
        chart.press(key)
    expect(user.page.locator("h1")).to_contain_text(user.day("2025-11-29"))


def test_every_linked_metric_opens_as_many_rows_of_its_own_batch(visit, lake):
    user = visit().enter(lake, READ)
    for date in ("2026-01-01", "2026-01-08", "2025-12-20", "2025-11-01"):
        user.open(f"batch?batch_date={date}")
        links = user.page.locator(".pairs tr:has(a)").evaluate_all(
            "(rows) => rows.map((row) => [row.querySelector('[title]').title, row.querySelector('a').hash])"
        )
        stages = lake.get("/dq/batch", batch_date=date)[1]["stages"].values()
        metrics = {name: value for stage in stages for name, value in stage["metrics"].items()}
        counted = {"error_rate": "silver_error", "match_rate": "ingredients_unmatched"}
        assert date < "2026" or counted.keys() <= dict(links).keys()
        assert "silver_ok" in dict(links)
        for name, address in links:
            user.open(address[2:])
            expect(user.field("Batch")).to_have_value(date)
            expect(user.main.get_by_role("alert")).to_have_count(0)
            rows = user.main.locator("tbody tr").count()
            assert rows == metrics[counted.get(name, name)], (date, name)


def test_an_anomaly_leads_to_its_rows_and_a_link_stays_in_its_batch(user, lake):
    user.enter(lake, READ, "batch?batch_date=2026-01-08")
    user.follow("Error rows|오류 행", user.card("Unusual figures|이상 지표")).sees("빈 크림")
    user.open("products?batch_date=2026-01-01").follow("장벽 크림")
    expect(user.card("Ingredients|성분")).not_to_contain_text("제라니올")
    user.follow("벤질알코올")
    expect(user.field("Batch|기준 배치")).to_have_value("2026-01-01")


def test_changes_name_their_two_batches_and_compare_any_two(user, lake):
    def changes():
        rows = user.workbook()
        titles = ["Product|상품", "Change|구분", "Added|추가된 성분", "Allergens added|추가된 알레르기 성분"]
        return sorted(tuple(row[user.t(title)] or "" for title in titles) for row in rows)

    user.enter(lake, READ, "changes")
    user.sees(user.day("2026-01-01"), user.day("2026-01-08"), within=user.main.locator("h2"))
    logged = changes()
    assert ("장벽 크림", user.t("changed|변경"), "제라니올", "제라니올") in logged
    assert len(logged) == lake.count("gold_product_change_log WHERE batch_date > '2026-01-02'")
    # The backfill has the listings of 2026-01-01, and no log is of it.
    user.choose("Compare with|비교할 배치", "2025-12-20").press("Show|조회")
    user.sees(user.day("2025-12-20"), within=user.main.locator("h2"))
    assert changes() == logged
    compared = lake.get("/dq/changes", **{"from": "2025-12-20"})[1]
    assert compared["items"] == lake.get("/dq/changes")[1]["items"]
    user.follow("단종 크림").sees("나이아신아마이드")


def test_feeds_show_every_arrival_and_the_days_without_one(user, lake):
    user.enter(lake, READ, "feeds")
    days, arrivals = user.main.locator("table").all()[:2]
    while (more := user.main.get_by_role("button", name=user.t("Show more|더 보기"))).count():
        more.first.press("Enter")
    user.sees("repeated|중복 수신", within=user.row(user.day("2025-12-01"), days))
    user.sees("no file|파일 없음", within=user.row(user.day("2025-12-02"), days))
    user.sees("refused|거부됨", "in conflict|내용 충돌", within=user.row(user.day("2025-12-03"), days))
    expect(arrivals.locator("tbody tr")).to_have_count(5)
    user.sees("no header|제목 행이 없습니다", within=arrivals)
