"""The system's Chromium, and a page in it that fails its test on any script error."""

import shutil
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 40_000
DESKTOP = {"viewport": {"width": 1360, "height": 860}}
PHONE = {"viewport": {"width": 375, "height": 720}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    """A folder's conftest imports it."""
    path = shutil.which("chromium")
    assert path, "these tests need chromium on the PATH"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as launched:
        yield launched


@contextmanager
def visit(browser, url, token=None, *, phone=False, language="en", dark=False):
    """With a token, the page is signed in."""
    looks = {"locale": language, "color_scheme": "dark" if dark else "light", "reduced_motion": "reduce"}
    with browser.new_context(base_url=url, **looks, **(PHONE if phone else DESKTOP)) as context:
        context.set_default_timeout(PATIENCE_MS)
        if token:
            assert context.request.post("/sign-in", form={"token": token}, max_redirects=0).status == 303
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda note: "Content Security Policy" in note.text and errors.append(note.text))
        yield page
        assert not errors, errors


@contextmanager
def static_site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as site:
        Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}"
        finally:
            site.shutdown()


def press(within, label):
    within.get_by_role("button", name=label, exact=True).click()
