"""The work that writes, as a user does it. Each leaves the lake ready for the next."""

import json

from playwright.sync_api import expect
from worlds import HOSTILE, listing

NAME = "Your name, for the history|작업자 이름(이력에 남습니다)"
SHEET = f"""우리 가게 상품

브랜드;상품명;들어간 것;판매가
가람;수분 크림;정제수, 글리세린, 리날룰;12,900원
가람;진정 크림;정제수, 판테놀, 우리집비법;9,900원
가람;=1+1 {HOSTILE.replace(";", "")};정제수, 부틸페닐메틸프로피오날, 우리집비법;1,000원
"""


def run(user, action):
    """Its stages show while it runs."""
    user.page.evaluate("""() => {
        window.sawProgress = false;
        const look = () => (window.sawProgress ||= document.querySelector('dialog .stages .info') !== null);
        new MutationObserver(look).observe(document.body, {childList: true, subtree: true, attributes: true});
    }""")
    user.confirm(action).sees("is done|배치를 마쳤습니다", within=user.dialog)
    assert user.page.evaluate("sawProgress")


def act_on_a_blocked_batch(user, world):
    crawl = [listing(number) for number in range(4)]
    world.publish("2026-01-01", crawl)
    world.crawl("20260108", [*crawl, listing(9)])
    world.crawl("20260108", [listing(7)], category="토너", content="[{")
    world.cli("run", "--batch-date", "2026-01-08", code=99)

    user.follow("Batches|배치", user.page.get_by_role("navigation"))
    user.follow(user.day("2026-01-08")).sees("blocked|차단됨", "no usable run|쓸 수집분 없음")
    user.press("Run again|다시 실행").sees("would block|차단됩니다", within=user.dialog).press("Cancel|취소")
    user.press("Bar a run|수집분 제외").fill("Reason|사유", HOSTILE).press("Enter")
    user.sees("would then get past|검사를 통과합니다", within=user.dialog).audit("bar")
    assert world.get("/dq/bars")[1]["exclusions"] == []
    user.confirm("Bar a run|수집분 제외").sees("It is barred|제외했습니다").press("Close|닫기").sees(HOSTILE)

    user.press("Run again|다시 실행").sees("These stages would run|실행할 단계")
    run(user, "Run again|다시 실행")
    user.audit("run")
    user.press("Close|닫기").sees("published|반영됨", within=user.card("State|상태"))
    assert world.count("oliveyoung_silver_current") == 5

    user.press("Lift|제외 해제").sees("would then not get past|통과하지 못합니다").confirm("Lift|제외 해제")
    user.sees("The bar is lifted|제외를 해제했습니다").press("Close|닫기")
    assert world.get("/dq/bars")[1]["exclusions"] == []

    user.press("Roll back|롤백").sees("oliveyoung_silver_history 5", within=user.dialog).audit("rollback")
    user.confirm("Roll back|롤백", dangerous=True).sees("The lake is back at|배치로 되돌렸습니다")
    user.press("Close|닫기").sees("rolled back|롤백됨", within=user.card("State|상태"))
    assert world.count("oliveyoung_silver_current") == 4
    world.cli("gate", "exclude", "20260108", "--category", "스킨케어/토너", "--reason", "for the next walk")


def bring_a_file(user, world):
    before = world.count("oliveyoung_silver_current")
    user.follow("Your file|파일 올리기")
    dropped = user.page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(bytes)], "shop.csv"));
            return transfer;
        }""",
        list(SHEET.encode("cp949")),
    )
    user.page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    user.sees("choose the encoding CP949|인코딩을 CP949로").choose("Encoding|인코딩", "cp949")
    user.sees("No column holds the ingredients|전성분 열을 찾지 못했습니다").choose("Ingredients|전성분", "들어간 것")
    expect(user.field("Price|가격")).to_have_value("판매가")

    user.press("Check the labels|전성분 검사").sees("prohibited ingredient|사용 금지 성분 있음").audit("checked")
    rows = user.workbook(user.button("Download my file with the results|검사 결과를 붙인 파일 내려받기"))
    allergens = [row[user.t("Allergens|알레르기 유발성분")] for row in rows]
    assert allergens == ["리날룰", user.t("not known|확인 불가"), "부틸페닐메틸프로피오날"]
    assert rows[0]["판매가"] == "12,900원" and rows[2]["상품명"].startswith("=1+1")

    user.press("Import as a shop|판매처로 가져오기").sees("3 products|상품 3개", "수분 크림", within=user.dialog)
    assert world.count("oliveyoung_silver_current") == before
    run(user, "Import as a shop|판매처로 가져오기")
    assert user.follow("Open the catalogue|상품 보기").total() == world.count("oliveyoung_silver_current")
    assert world.count("silver_offers WHERE shop = 'shop'") == 3
    assert world.count("silver_offers WHERE shop = 'shop' AND price = 12900") == 1


def keep_the_dictionary(user, world):
    def entries():
        return [(row["raw"], row["standard"]) for row in world.sql("FROM custom_ingredient_dict")]

    user.follow("Dictionary|사전")
    assert user.names()[0] == "우리집비법"
    assert user.follow("우리집비법").total() == 2
    user.press("Add|등록").fill("The ingredient that it means|해당 성분", "Limonene")
    user.fill(NAME, "김지수").press("Enter")
    user.sees("Products that change: 2|달라지는 상품: 2개", "진정 크림", "+ 리모넨", within=user.dialog).audit("accept")
    assert not any(
        "우리집비법" in str(row) for row in world.get("/dq/reference-changes", method="POST", body={})[1]["changes"]
    )
    user.confirm("Add|등록").sees("The dictionary is changed|사전을 바꿨습니다").press("Close|닫기")
    assert entries() == [("우리집비법", "리모넨")]

    user.follow("Entries|등록 항목")
    [entry] = json.loads(user.download(user.button("custom_ingredient_dict.json")).read_text())
    assert entry["standard"] == "리모넨"
    user.press("Edit|수정").fill("Is read as|바꿔 읽을 이름", "베타인").press("Enter")
    user.sees("lose an allergen|알레르기 성분이 빠집니다", "− 리모넨", within=user.dialog)
    user.confirm("Edit|수정", dangerous=True).sees("The dictionary is changed|사전을 바꿨습니다")
    assert entries() == [("우리집비법", "베타인")]

    user.follow("Open the history|변경 이력에서").sees("김지수", within=user.row("우리집비법"))
    user.press("Undo|되돌리기").sees("Products that change: 2|달라지는 상품: 2개").confirm("Undo|되돌리기")
    user.sees("The dictionary is changed|사전을 바꿨습니다").press("Close|닫기")
    assert entries() == [("우리집비법", "리모넨")]
