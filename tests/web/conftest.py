import os

import pytest
from playwright.sync_api import expect, sync_playwright

from comporta.server.pages import lacking_app
from scripts.servers import QUIET_CHROMIUM, chromium
from tests.web.browsing import Visitor

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright keeps an event loop running in the tests' thread."""
    if (lacking_app() or not chromium()) and not os.environ.get("CI"):
        pytest.skip("needs Chromium and the built web app")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium(), args=QUIET_CHROMIUM) as found,
    ):
        yield found


@pytest.fixture
def visit(browser):
    """Opens a server in a browser of its own, as a new user of a role or, with None, as nobody."""
    visitors = []

    def open_page(server, role="admin", path="", **options):
        visitors.append(Visitor(browser, server, role, **options))
        visitors[-1].go(path)
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.leave()
