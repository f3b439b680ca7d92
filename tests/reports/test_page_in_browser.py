"""The page in headless Chromium."""

import shutil

import pytest

from callfuzz.reports.writing import write_reports

pytestmark = pytest.mark.slow
LIGHTNESS = "getComputedStyle(document.body).backgroundColor.match(/\\d+/).map(Number)[0]"
UNFOLD = "document.querySelectorAll('details').forEach(box => box.open = true)"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs chromium or google-chrome on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a record's page, which must then load nothing, log nothing and raise no dialog."""
    events, pages = [], []

    def open_page(record, **options):
        write_reports(record, tmp_path)
        url = (tmp_path / "report.html").as_uri()
        pages.append(page := browser.new_page(offline=True, **options))
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda request: request.url == url or events.append(request))
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert events == []


def test_hostile_text_is_only_text(show, hostile_record):
    # Without the page's own policy, which would hide a lapse in escaping.
    page = show(hostile_record, bypass_csp=True)
    page.evaluate(UNFOLD)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.locator("#new .gist").inner_text().startswith("</script><img src=x")
    assert not set(page.locator("main").text_content()) & set("\0\x1b\u202e\u200f\ufffd")


def test_it_follows_the_colour_scheme(show, make_record, make_finding):
    page = show(make_record(make_finding()), color_scheme="light")
    assert page.evaluate(LIGHTNESS) > 200
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(LIGHTNESS) < 50


def test_a_phone_never_scrolls_sideways(show, hostile_record, crowded_record):
    for record in (hostile_record, crowded_record):
        page = show(record, viewport={"width": 360, "height": 740})
        page.evaluate(UNFOLD)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_large_run_opens_as_a_few_screens(show, crowded_record):
    page = show(crowded_record, viewport={"width": 1280, "height": 800})
    assert page.evaluate("document.documentElement.scrollHeight") < 5 * 800
    assert page.locator("#new .wire").first.is_visible()


def test_a_cell_filters_the_faults_and_a_link_unfolds_one(show, crowded_record):
    page = show(crowded_record)
    page.click("button[value='deepseek_v3/v1-batch']")
    assert page.locator(".fault:visible").count() == 20
    page.click("text=Each fault against every engine")
    page.click(".marks a:text-is('fault-99')")
    assert page.locator(".fault[open]", has_text="fault-99").locator(".results").is_visible()
    page.fill("nav input", "no such fault")
    assert page.locator("#no-match").is_visible()


def test_it_reads_without_scripts(show, make_record, make_finding):
    page = show(make_record(make_finding(fault="v1-trims")), java_script_enabled=False)
    page.click("#known summary")
    assert page.locator(".expected .changed").inner_text() == "·"
    assert page.locator(".command").inner_text().endswith(".json --target v1-batch")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_share_of_an_engine_opens_its_faults(show, make_record, scripts):
    page = show(make_record(), java_script_enabled=scripts)
    assert page.locator(".panel:visible").count() == 0
    page.click("a[href='#pythonic-on-v1-batch']")
    assert "v1-pythonic-drops-negative-numbers" in page.locator(".panel:visible").inner_text()
    page.click(".panel:visible >> text=Close")
    assert page.locator(".panel:visible").count() == 0
