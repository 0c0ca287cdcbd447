"""Real Chromium, signed in to a gateway."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 30_000
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1360, "height": 860}}


@pytest.fixture(scope="module")
def chromium():
    """For one module, since Playwright holds the thread's event loop and other modules' tests are async."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need `chromium` on PATH"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@contextmanager
def visit(chromium, url, token=None, *, language="en", theme="light", phone=False):
    """A page that fails its test on any script error, or anything that the content security policy blocks."""
    options = {"base_url": url, "locale": language, "color_scheme": theme, "reduced_motion": "reduce"}
    with chromium.new_context(**options, **(PHONE if phone else DESKTOP)) as context:
        context.set_default_timeout(PATIENCE_MS)
        if token:
            signed_in = context.request.post(
                "/sign-in", form={"token": token}, headers={"Origin": url}, max_redirects=0
            )
            assert signed_in.status < 400, signed_in.text()
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("console", lambda line: faults.append(line.text) if "Content Security Policy" in line.text else None)
        try:
            yield page
        finally:
            assert not faults
