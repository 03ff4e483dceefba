import pytest
from playwright.sync_api import expect

from harness.browser import chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """visit(server, address, **options) gives a page. The test fails if a script does, or asks another server."""
    contexts, faults = [], []

    def open_page(server, address="", **options):
        contexts.append(browser.new_context(timezone_id="Asia/Kolkata", **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda asked: server.url not in asked.url and faults.append(asked.url))
        page.goto(f"{server.url}/-/{address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
