"""What holds for all views: their states, the keyboard, a phone, and the way in."""

import re
from urllib.parse import quote

from playwright.sync_api import expect
from worlds import READ

VIEWS = [
    "",
    "batch?batch_date=2026-01-08",
    "batch?batch_date=2026-01-22",
    "products",
    "rejections",
    "unknown-pieces",
    "ingredients",
    "changes",
    "catalogue?without=향료",
    "product?product_id=G107",
    "listing?product_id={twin}&goods_no=G108",
    "ingredient?name=linalool",
    "compare?a=G102&b=G104",
    "search?words=크림",
    "label?text=" + quote("정제수, 리날룰(2%), 처음보는말"),
    "upload?sample=yes",
    "dictionary",
    "piece?piece=모르는말",
    "entries",
    "history",
    "trends",
    "sources",
    "feeds",
]
ENGLISH = re.compile(r"\b(the|of|is|has|and|with|none)\b")


def views(lake):
    twin = lake.get("/dq/product", product="G107")[1]["product"]["product_id"]
    return [view.format(twin=twin) for view in VIEWS]


def test_each_view_is_accessible_fits_a_phone_and_is_in_its_language(user, lake):
    user.enter(lake, READ)
    english = []
    for number, view in enumerate(views(lake)):
        user.open(view)
        expect(user.main.get_by_role("alert")).to_have_count(0)
        user.audit(f"{number}-{view.split('?')[0]}")
        if user.language == "ko":
            english += filter(ENGLISH.search, user.main.inner_text().splitlines())
    assert not english
    expect(user.page.locator("html")).to_have_attribute("lang", user.language)


def test_each_view_says_that_it_is_loading_and_that_the_server_is_gone(visit, lake):
    user = visit().enter(lake, READ)
    held = []
    user.page.route(re.compile("/dq/(?!access)"), lambda route: held.append(route))
    for view in views(lake):
        user.page.goto(f"{user.base}?{len(held)}{view[:9]}#/{view}")
        user.sees("Loading…")
        while not user.main.get_by_role("alert").count():
            while held:
                held.pop().abort()
        user.sees("The server does not answer")


def test_each_view_of_an_empty_lake_says_so_and_a_dead_server_leaves_the_form(visit, world):
    user = visit().enter(world.serve())
    for view in ["", "products", "rejections", "changes", "catalogue", "search?words=a", "dictionary", "compare"]:
        user.open(view).sees("There are no products yet", "Upload a file", "Try the sample")
    for view, text in [
        ("entries", "no entries"),
        ("history", "Nothing has been changed"),
        ("trends", "No collected keyword"),
        ("sources", "never tried"),
        ("feeds", "No file has arrived"),
        ("batch?batch_date=2026-01-01", "nothing is known"),
        ("constructor", "no such page"),
    ]:
        user.open(view).sees(text)
    user.open("trends")
    world.stop()
    user.fill("Ingredient or family", "레티놀").press("Enter")
    user.sees("The server does not answer")
    expect(user.field("Ingredient or family")).to_have_value("레티놀")


def test_a_wrong_token_is_said_to_be_wrong_and_a_read_token_says_why_controls_are_off(user, lake):
    user.enter(lake, address="batch?batch_date=2026-01-22")
    for token in ("wrong-0123456789-0123456789", "한글 토큰"):
        user.fill("Token|토큰", token).press("Enter")
        user.sees("That token is not accepted|토큰이 올바르지 않습니다")
    user.audit("sign-in")
    user.fill("Token|토큰", READ).press("Enter")
    user.sees("Your token may only read|읽기 전용 토큰")
    for name in ("Run again|다시 실행", "Bar a run|수집분 제외", "Roll back|롤백"):
        expect(user.button(name)).to_be_disabled()


def test_the_language_can_be_switched_and_stays(visit, lake):
    user = visit("ko").enter(lake, READ).sees("2026년 1월 8일")
    user.press("English").sees("8 Jan 2026")
    user.page.reload()
    user.sees("8 Jan 2026")


def test_an_error_leaves_the_form_and_the_menu_refreshes(visit, lake):
    user = visit().enter(lake, READ, "catalogue?with=없는성분이름").sees("is no known ingredient")
    expect(user.field("Must have")).to_have_value("없는성분이름")
    user.open("sources")
    with user.page.expect_request("**/dq/sources*"):
        user.follow("Sources")


def test_the_list_is_a_few_tabs_away_and_back_returns_to_its_place(visit, lake):
    user = visit().enter(lake, READ)
    user.page.reload()
    user.settled()
    for key in ["Tab", "Enter"] + ["Tab"] * 5:
        user.page.keyboard.press(key)
    expect(user.main.locator("tbody a").first).to_be_focused()

    link = user.main.locator("tbody a").nth(40)
    link.scroll_into_view_if_needed()
    position = user.page.evaluate("scrollY")
    link.click()
    assert position > 500 and user.settled().page.evaluate("scrollY") == 0
    user.page.go_back()
    assert user.settled().page.evaluate("scrollY") == position
