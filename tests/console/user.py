"""Someone at the console, in one language. A text is given as "English|한국어"."""

import os
import re
from datetime import date

import openpyxl
from playwright.sync_api import expect
from worlds import ROOT

AXE = ROOT / "services/dq-api/console/node_modules/axe-core/axe.min.js"
PHONE = {"width": 380, "height": 740}
DESK = {"width": 1280, "height": 800}


class User:
    def __init__(self, browser, language):
        self.language, self.faults = language, []
        self.context = browser.new_context(locale={"en": "en-GB", "ko": "ko-KR"}[language], viewport=DESK)
        self.page = self.context.new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("dialog", lambda dialog: self.faults.append(dialog.message))
        self.page.on("request", self._check_request)
        self.main, self.dialog = self.page.locator("main"), self.page.get_by_role("dialog")

    def _check_request(self, request):
        if not request.url.startswith(("http://127.0.0.1", "data:", "blob:")):
            self.faults.append(request.url)

    def leave(self):
        self.context.close()
        assert not self.faults

    def t(self, text):
        return text.split("|")[-1 if self.language == "ko" else 0]

    def day(self, text):
        day = date.fromisoformat(text)
        return self.t(f"{day.day} {day:%b %Y}|{day.year}년 {day.month}월 {day.day}일")

    def enter(self, world, token=None, address=""):
        self.base = f"http://{world.http}/console/"
        self.page.goto(f"{self.base}#/{address}")
        if token:
            self.fill("Token|토큰", token).press("Enter")
            expect(self.page.get_by_text(self.t("Sign out|로그아웃"))).to_be_visible()
        return self.settled()

    def open(self, address):
        self.page.goto(f"{self.base}#/{address}")
        return self.settled()

    def settled(self):
        """One answer may lead to the next request, so it waits for a few quiet frames."""
        self.page.evaluate("""async () => {
            const deadline = Date.now() + 60_000;
            for (let quiet = 0; quiet < 4; ) {
                if (Date.now() > deadline) throw new Error("the page goes on loading");
                await new Promise(requestAnimationFrame);
                const isQuiet = document.querySelector("main[aria-busy=false]:not(:has(.loading))");
                quiet = isQuiet ? quiet + 1 : 0;
            }
        }""")
        return self

    def scope(self):
        return self.dialog if self.dialog.count() else self.page

    def button(self, name):
        return self.scope().get_by_role("button", name=self.t(name), exact=True).first

    def press(self, name):
        """As all below, by the keyboard."""
        expect(self.button(name)).to_be_enabled()
        self.button(name).press("Enter")
        return self.settled()

    def follow(self, name, within=None):
        (within or self.scope()).get_by_role("link", name=self.t(name)).first.press("Enter")
        return self.settled()

    def field(self, label):
        return self.scope().get_by_label(self.t(label), exact=True).and_(self.page.locator("input, select, textarea"))

    def fill(self, label, text):
        self.field(label).fill(text)
        return self.field(label)

    def choose(self, label, value):
        self.field(label).select_option(value)
        return self.settled()

    def confirm(self, action, dangerous=False):
        english, korean = action.split("|")
        if dangerous:
            self.field("I have read this, and it is right|내용을 확인했으며 그대로 진행합니다").press("Space")
        return self.press(f"Confirm: {english.lower()}|{korean} 확정")

    def sees(self, *texts, within=None):
        for text in texts:
            expect(within or self.main).to_contain_text(self.t(text))
        return self

    def card(self, title):
        return self.page.locator("section").filter(has=self.page.locator("h2", has_text=self.t(title))).first

    def row(self, text, within=None):
        return (within or self.main).locator("tbody tr", has_text=self.t(text)).first

    def names(self, within=None):
        return (within or self.main).locator("tbody td:first-child a").all_inner_texts()

    def total(self):
        text = self.main.locator(".total").inner_text()
        return int(re.search(self.t(r"of ([\d,]+)|총 ([\d,]+)"), text)[1].replace(",", ""))

    def download(self, button):
        with self.page.expect_download() as download:
            button.press("Enter")
        return download.value.path()

    def workbook(self, button=None):
        """Its rows, by their headers."""
        with open(self.download(button or self.button("Download .xlsx|엑셀 내려받기")), "rb") as file:
            header, *rows = openpyxl.load_workbook(file).active.iter_rows()
        assert all(cell.data_type != "f" for row in rows for cell in row)
        return [{title.value: cell.value for title, cell in zip(header, row, strict=True)} for row in rows]

    def audit(self, picture):
        """axe finds nothing serious, and nothing is off a phone's screen."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        found = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert not [(picture, one["id"], one["nodes"][0]["html"]) for one in serious]
        for name, size in [("-phone", PHONE), ("", DESK)]:
            self.page.set_viewport_size(size)
            self.settled()
            if folder := os.environ.get("SCREENSHOTS"):
                self.page.screenshot(path=f"{folder}/{picture}-{self.language}{name}.png", full_page=True)
            too_wide = """[document.documentElement, ...document.querySelectorAll('dialog')]
                .some((element) => element.scrollWidth > element.clientWidth)"""
            assert not self.page.evaluate(too_wide), picture
