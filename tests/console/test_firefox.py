"""One pass in Firefox. Playwright drives only a build of its own, so this uses Selenium."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import element_to_be_clickable, visibility_of_element_located
from selenium.webdriver.support.wait import WebDriverWait
from worlds import ROOT


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("intl.accept_languages", "ko-KR")
    with webdriver.Firefox(options, webdriver.FirefoxService(str(ROOT / ".tools/conda/bin/geckodriver"))) as driver:
        yield driver


def test_an_empty_lake_starts_from_the_sample(firefox, world):
    def see(path):
        return WebDriverWait(firefox, 60).until(visibility_of_element_located((By.XPATH, path)))

    def click(*texts):
        for text in texts:
            path = f"//*[self::a or self::button][normalize-space()='{text}']"
            WebDriverWait(firefox, 60).until(element_to_be_clickable((By.XPATH, path))).click()

    firefox.get(f"http://{world.serve().http}/")
    click("샘플로 시작하기", "전성분 검사")
    see("//button[.='검사 결과를 붙인 파일 내려받기']")
    click("판매처로 가져오기", "판매처로 가져오기 확정", "배치 보기", "반영 상품")
    assert f"총 {world.count('oliveyoung_silver_current')}건" in see("//*[contains(@class, 'total')]").text
    click("새벽숲 장벽 크림")
    assert see("//mark").text == "정제수"
    click("판테놀")
    see("//dd[.='PANTHENOL']")
    see("//canvas")
