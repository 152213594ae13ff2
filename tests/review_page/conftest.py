import shutil

import pytest
from served_reviews import Reviewer
from support import absent

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        absent("chromium is not on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Open a server's page. Any complaint, or any request beyond that server, fails the test."""
    visits = []

    def open_page(server, **options):
        reviewer = Reviewer(browser, server.address, reduced_motion="reduce", **options)
        visits.append((reviewer, server.address))
        return reviewer

    yield open_page
    for reviewer, _ in visits:
        reviewer.page.context.close()
    for reviewer, address in visits:
        assert reviewer.complaints == []
        assert [url for url in reviewer.requested if not url.startswith(address)] == []
