"""Finding, reading and comparing products."""

import pytest
from playwright.sync_api import expect
from worlds import HOSTILE, READ

INCOMPLETE = "label not complete|전성분 불완전"


def having(lake, name):
    query = f"SELECT product_name FROM oliveyoung_silver_current WHERE list_contains(product_ingredients, '{name}')"
    return [row["product_name"] for row in lake.sql(query)]


@pytest.fixture(scope="module")
def by_spelling(lake):
    names = {"Linalool": "리날룰", "Parfum": "향료", "벤질 알코올": "벤질알코올"}
    return {typed: having(lake, name) for typed, name in names.items()}


def test_a_filter_takes_any_spelling_and_says_what_it_does_not_know(user, lake, by_spelling):
    user.enter(lake, READ, "products")
    for typed, products in by_spelling.items():
        user.fill("Ingredient or family|성분, 성분군", typed).press("Enter")
        assert user.settled().names() == products != []
    user.open("products?ingredient=없는성분이름").sees("is no known ingredient|성분이나 성분군이 없습니다")
    user.open("trends?ingredient=retinol").sees("레티놀 세럼")
    user.open("trends?ingredient=없는성분이름").sees("is no known ingredient|성분이나 성분군이 없습니다")
    for view in ("products", "catalogue", "changes", "rejections"):
        user.open(f"{view}?batch_date=2026-01-15").sees("No batch was published|반영된 배치가 없거나")


def test_only_a_complete_label_has_no_allergens(user, lake):
    user.enter(lake, READ)
    for view in ("products", "catalogue"):
        user.open(view)
        user.sees("none|없음", within=user.row("순한 크림"))
        user.sees(INCOMPLETE, within=user.row("모르는 크림"))
        user.sees("리모넨", within=user.row("쌍둥이 크림"))
        for name in ("모르는 크림", "쌍둥이 크림"):
            expect(user.row(name)).not_to_contain_text(user.t("none|없음"))
        rows = {row[user.t("Product|상품")]: list(row.values()) for row in user.workbook()}
        assert user.t("not known|확인 불가") in rows["모르는 크림"]
        assert "리모넨" in rows["쌍둥이 크림"]
        assert len(rows) == user.total()
    user.open("search?words=모르는").sees(INCOMPLETE)


def test_from_a_search_with_an_avoid_list_to_a_product_a_comparison_and_an_ingredient(user, lake):
    user.enter(lake, READ).follow("Catalogue|상품 찾기")
    user.fill("Must have|포함할 성분", "panthenol")
    user.fill("Must be free of|피할 성분", "geraniol")
    user.page.get_by_text(user.t("Families to avoid|피할 성분군 고르기")).press("Enter")
    user.page.locator("input[name=without_families][value=parabens]").press("Space")
    user.press("Save as my avoid list|내 회피 목록으로 저장").sees("Apply my avoid list|내 회피 목록 적용")
    user.press("Show|조회")
    assert user.names() == ["순한 크림"]
    assert user.follow("Show the 2 doubtful|판단 불가 상품 2개 보기").total() == 2
    user.sees("모르는 크림")

    user.open("catalogue?sort=price").follow("장벽 크림")
    user.sees("From your avoid list, it has 제라니올|내 회피 목록의 성분이 있습니다: 제라니올")
    expect(user.page.locator("mark.allergen")).to_have_text(["벤질알코올", "제라니올"])
    user.sees("over a limit|사용 한도 초과", "페녹시에탄올 2%", within=user.card("Market checks|국가별 규제 확인"))
    user.sees("₩13,000|13,000원", within=user.card("Offers|판매 정보"))
    user.sees("₩15,000|15,000원", within=user.card("Price history|가격 변동"))
    user.sees("제라니올", within=user.row(user.day("2026-01-08"), user.card("Formula history|성분 변경 이력")))

    user.follow("Compare|비교", user.row("모르는 크림", user.card("Similar products|성분이 비슷한 상품")))
    user.sees("may have it|있을 수 있음", within=user.row("제라니올"))
    user.follow("판테놀", user.row("판테놀")).sees("PANTHENOL", "0.0000001")
    products = lake.count("oliveyoung_silver_current")
    share = len(having(lake, "판테놀")) / products
    user.sees(f"{share:.1%}", within=user.page.locator("figcaption"))


def test_one_search_finds_a_listing_wherever_it_is(user, lake):
    user.enter(lake, READ)
    for words, name, fate in [
        ("빈 크림", "빈 크림", "rejected|제외됨"),
        ("g108", "쌍둥이 크림 50ml", "Duplicate|중복 상품"),
        ("단종", "단종 크림", "removed|삭제됨"),
        ("달빛", "→", "replaced|대체됨"),
        ("103", "순한 크림", "in the catalogue|반영됨"),
        ("스킨케어 빈", "빈 크림", "Data missing|필수 정보 누락"),
    ]:
        user.fill("Search every batch|전체 검색", words).press("Enter")
        user.settled().sees(fate, within=user.row(name))
    user.follow("빈 크림").sees("missing: ingredients|누락: 전성분")
    user.open("catalogue?words=단종").follow("The search of every batch finds 1|전체 검색에서 1건 보기")
    user.follow("단종 크림").sees("나이아신아마이드")


def test_a_stored_label_is_read_as_its_batch_read_it_and_a_pasted_one_as_of_today(user, lake):
    user.enter(lake, READ, "rejections?piece=모르는말").follow("모르는 크림")
    assert len(user.page.url) < 200
    expect(user.page.locator("mark.unknown")).to_have_text("모르는말")
    user.sees("Read with the dictionary of the batch|배치 당시의 사전으로")

    user.follow("Read a label|전성분 분석")
    label = "😀 정제수, 모르는말, 판테놀(0.0000001%), 소듐하이알루로내이트, 리날룰*, 처음보는말 *천연 유래"
    user.fill("Paste a label, in Korean or English|전성분을 붙여 넣으세요(한글, 영문)", label)
    user.press("Read|분석").sees("Read with today's dictionary|현재 사전으로 분석했습니다")
    user.page.reload()
    for kind, text in [("allergen", "리날룰"), ("unknown", "처음보는말"), ("corrected", "소듐하이알루로내이트")]:
        expect(user.page.locator(f"mark.{kind}")).to_have_text(text)
    expect(user.page.locator("mark.amount")).to_have_css("text-decoration-line", "none")
    user.sees("0.0000001%", within=user.row("판테놀"))

    names = ", ".join(chr(0xAC00 + number * 7919 % 11172) * 3 for number in range(900))
    user.fill("Paste a label, in Korean or English|전성분을 붙여 넣으세요(한글, 영문)", names)
    user.press("Read|분석").sees("too long for a link|링크에 담을 수 없습니다")
    assert len(user.page.url) < 200


def test_a_history_keeps_a_change_that_falls_between_two_pages_of_its_route(user, lake):
    user.enter(lake, READ, "catalogue").follow("수분 크림")
    history = user.card("Formula history|성분 변경 이력")
    user.sees("리날룰", within=user.row(user.day("2025-10-14"), history))
    expect(history.locator("tbody tr")).to_have_count(2)
    user.follow(user.day("2025-10-01"), history)
    expect(user.field("Batch|기준 배치")).to_have_value("2025-10-01")
    expect(user.card("Ingredients|성분")).not_to_contain_text("리날룰")
    user.sees("Read with today's dictionary|현재 사전으로 분석했습니다")


def test_a_family_that_has_only_some_grades_says_so(user, lake):
    user.enter(lake, READ)
    for view in ("product?product_id=G101", "label?text=글리세린"):
        user.open(view).sees("(some grades)|(원료에 따라)", within=user.row("GLYCERIN"))


def test_hostile_text_stays_text(visit, lake):
    user = visit().enter(lake, READ)
    for view in ["products", "rejections", "catalogue", "sources", "search?words=script", "catalogue?words=script"]:
        user.open(view).sees(HOSTILE)
        assert any(HOSTILE in str(cell) for row in user.workbook() for cell in row.values())
    user.follow("<script>").sees(HOSTILE)
    assert user.main.locator("script, a[href^=javascript]").count() == 0
    for view in ["unknown-pieces", "dictionary"]:
        user.open(view).sees("alert")
    assert "hunter2" not in str(lake.get("/dq/sources"))
