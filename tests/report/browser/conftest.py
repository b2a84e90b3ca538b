import shutil

import pytest
from playwright.sync_api import sync_playwright

import srdgene as sg

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")  # its event loop would be in the way of other modules' own
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def open_report(browser, tmp_path):
    """Whatever a test does, the page must ask for nothing and raise nothing."""
    path, requests, errors = tmp_path / "report.html", [], []
    context = browser.new_context(offline=True, permissions=["clipboard-read"])

    def opened(adata):
        sg.report.write_html(adata, path)
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))  # the policy's complaints
        page.on("pageerror", errors.append)
        page.goto(path.as_uri())
        page.wait_for_selector(".chart svg", state="attached")
        return page

    yield opened
    context.close()
    assert {url for url in requests if not url.startswith(("data:", "blob:"))} == {path.as_uri()}
    assert errors == []


@pytest.fixture
def page(open_report, awkward):
    return open_report(awkward)


@pytest.fixture(scope="session")
def column():
    def texts(page, title, table="#gene-table"):
        titles = page.locator(f"{table} th").all_text_contents()
        place = next(n for n, text in enumerate(titles, 1) if text.startswith(title))
        return page.locator(f"{table} td:nth-child({place})").all_text_contents()

    return texts


@pytest.fixture(scope="session")
def download():
    def saved(page, button, within="body"):
        with page.expect_download() as coming:
            page.locator(within).get_by_role("button", name=button).click()
        return coming.value.path().read_bytes()

    return saved
