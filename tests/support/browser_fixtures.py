"""The system's Chromium, and a dashboard for it to open."""

import json
from urllib.parse import urlsplit

import pytest

from runglass.web.signin import token_of
from tests.support import needs

AXE = needs.CLIENTS.parent / "axe-core" / "axe.min.js"
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread, so it must not outlive the tests that use it."""
    from playwright.sync_api import expect, sync_playwright

    chromium = needs.program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield (launched := playwright.chromium.launch(executable_path=chromium))
        launched.close()


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the security policy or a request to another host."""
    context, faults = browser.new_context(viewport={"width": 1360, "height": 900}), []
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", lambda event: faults.append(str(event.error)))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda sent: _is_local(sent.url) or faults.append(sent.url))
    yield context.new_page()
    context.close()
    assert faults == []


def _is_local(url):
    return urlsplit(url).hostname in ("127.0.0.1", "localhost")


@pytest.fixture
def axe():
    """`axe(page)` lists the serious and critical findings of axe-core."""
    source = AXE.read_text() if AXE.exists() else needs.missing("axe-core (run `make clients`)")

    def findings(page):
        page.evaluate(f"window.axe || (() => {{ {source} }})(), null")
        found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
        return [
            f"{each['id']}: {json.dumps([node['html'][:120] for node in each['nodes'][:3]])}"
            for each in found
            if each["impact"] in ("serious", "critical")
        ]

    return findings


class Dashboard:
    """The local dashboard of a home, served from a thread of the test."""

    def __init__(self, home):
        self.home, self.port = home, 0
        self.start()

    def start(self):
        from runglass.web.local import local_app
        from runglass.web.pulse import Pulse
        from tests.support.serving import Serving

        self._serving, self.pulse = Serving(self.port), Pulse()
        self.port, self.url = self._serving.port, self._serving.url
        self._serving.start(local_app(self.home, self.pulse, self.port))

    def stop(self):
        self._serving.stop()

    def open(self, page, path="/"):
        return page.goto(f"{self.url}{path}{'&' if '?' in path else '?'}token={token_of(self.home)}")


@pytest.fixture
def dashboard(home):
    served = Dashboard(home)
    yield served
    served.stop()
