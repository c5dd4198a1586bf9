"""Chromium for tests of pages. Import both fixtures into a test module:

    from support.browser import chromium, open_page  # noqa: F401

    def test_report(open_page):
        page = open_page(path.as_uri(), width=390)

A test fails if one of its pages asks for anything but its own address, or has a script error or dialog.
"""

import shutil
from urllib.parse import urlsplit

import pytest

LAPTOP, PHONE = 1366, 390

# No outside name resolves, so not even the browser's own services can leave the machine.
_RULES = "MAP labels.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
_FLAGS = ["--disable-background-networking", f"--host-resolver-rules={_RULES}"]


@pytest.fixture(scope="module")
def chromium():
    """For one module only: Playwright's event loop would get in the way of other modules' asyncio.run."""
    sync_api = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        sync_api.expect.set_options(timeout=30_000)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Open an address in a browser profile of its own. `open_page.faults` lists what went wrong."""
    contexts, faults = [], []

    def open_address(address, *, width=LAPTOP, height=800, **options):
        def allow_own(route):
            asked, own = urlsplit(route.request.url), urlsplit(address)
            if asked[:2] == own[:2] and (own.scheme != "file" or asked.path == own.path):
                route.continue_()
            else:
                faults.append(f"outside request: {route.request.url}")
                route.abort()

        context = chromium.new_context(viewport={"width": width, "height": height}, **options)
        contexts.append(context)
        context.route("**/*", allow_own)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.goto(address)
        return page

    open_address.faults = faults
    yield open_address
    for context in contexts:
        context.close()
    assert faults == []


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
