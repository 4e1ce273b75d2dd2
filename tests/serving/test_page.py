import shutil

import pytest
from helpers import FIXTURES, TEST, annotated, rows, write
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
OFFLINE += ["--disable-component-update", "--disable-sync", "--no-first-run"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield browser.new_page(viewport={"width": 360, "height": 740})
        browser.close()


@pytest.fixture
def page(tab, client):
    """The front page at a phone's width. It must ask no other site, and raise no error."""
    requested, errors = [], []
    tab.on("request", on_request := lambda request: requested.append(request.url))
    tab.on("pageerror", on_error := lambda error: errors.append(error))
    tab.goto(client.url)
    expect(tab.get_by_label("Model")).to_have_value("demo-small")
    yield tab
    tab.remove_listener("request", on_request)
    tab.remove_listener("pageerror", on_error)
    assert all(url.removeprefix("blob:").startswith(client.url) for url in requested)
    assert not errors


def annotate(page, text, input_format):
    page.select_option("#format", input_format)
    page.fill("#text", text)
    page.press("#text", "Control+Enter")


def test_by_keyboard_from_text_to_download(page, annotator):
    page.keyboard.insert_text((FIXTURES / "sample.txt").read_text())
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expected = rows(annotated(annotator, FIXTURES / "sample.txt"))
    expect(page.locator("svg.tree .word")).to_have_count(len(expected))
    assert page.locator("td:nth-child(3) bdi").all_inner_texts() == [row[2] for row in expected]
    for _ in range(6):
        page.keyboard.press("Tab")
    with page.expect_download() as saved:
        page.keyboard.press("Enter")
    downloaded = rows(saved.value.path().read_text())
    assert [row[:9] for row in downloaded] == [row[:9] for row in expected]
    with page.expect_download() as saved:
        page.get_by_text("Download table").press("Enter")
    assert len(saved.value.path().read_text().splitlines()) == 1 + len(expected)


def test_a_long_right_to_left_sentence_and_markup(page):
    markup = "<img/src=x/onerror=alert(1)>"
    annotate(page, " ".join(["שלום", "עולם"] * 50) + f"\n{markup} </svg> &amp;", "tokens")
    expect(page.locator("svg.tree .word")).to_have_count(103)
    first, second = (page.locator(".word").nth(index).bounding_box() for index in (0, 1))
    assert 360 > first["x"] > second["x"] > 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("td:nth-child(2)").all_inner_texts()[100:] == [markup, "</svg>", "&amp;"]
    assert page.locator("main img").count() == 0
    assert page.locator("td.doubtful").count() and page.locator("svg .doubtful").count()


def test_files_and_their_faults(page, tmp_path):
    sentences = TEST.read_text().split("\n\n")[:7] * 3
    page.set_input_files("#file", write(tmp_path / "a.conllu", "\n\n".join(sentences)))
    expect(page.locator("svg.tree")).to_have_count(20)
    page.get_by_text("Show more (1 sentence left)").click()
    expect(page.locator("h2").last).to_be_focused()
    expect(page.locator("svg.tree")).to_have_count(21)
    page.set_input_files("#file", write(tmp_path / "b.txt", "så".encode("latin-1")))
    expect(page.get_by_role("alert")).to_contain_text("b.txt is not UTF-8")
    annotate(page, "1\tHej", "conllu")
    expect(page.get_by_role("alert")).to_contain_text("data:1: 2 columns")
    expect(page.locator("svg.tree")).to_have_count(0)
