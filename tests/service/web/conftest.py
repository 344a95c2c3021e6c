"""A real Chromium on a real server. An outside request or a console error fails any test."""

import base64
import re
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from service.api.app import create_app

QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
# For the proxy's own certificate. Playwright's `ignore_https_errors` is applied later than this,
# and is reported to miss now and then (github.com/microsoft/playwright/issues/32801).
ANY_CERTIFICATE = "--ignore-certificate-errors"
DROP = """([name, content]) => {
  const dataTransfer = new DataTransfer();
  const bytes = Uint8Array.from(atob(content), (char) => char.charCodeAt(0));
  dataTransfer.items.add(new File([bytes], name));
  const event = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
  [...document.querySelectorAll(".panel")].at(-1).dispatchEvent(event);
}"""
# Every wait ends as soon as it can, so this bounds only a test that has failed. It allows for a
# model to be trained on a busy machine.
PATIENCE_MS = 180_000

expect.set_options(timeout=PATIENCE_MS)


class Visit:
    """One tab on one server. `refusals` are the statuses that the test means to provoke."""

    def __init__(self, context, url, refusals):
        context.set_default_timeout(PATIENCE_MS)
        self.url, self.page = url, context.new_page()
        self.requests, self.faults = [], []
        self._refusals = refusals
        self.main = self.page.get_by_role("main")
        self.answer = self.main.locator(".answer")
        self.status = self.main.locator(".status")
        self.model = self.main.get_by_role("complementary", name="Model")
        self.dialog = self.page.get_by_role("dialog")
        context.on("request", lambda request: self.requests.append(request))
        context.route(re.compile(f"^(?!{re.escape(url)}/)"), lambda route: route.abort())
        self.page.on("pageerror", self.faults.append)
        self.page.on("console", self._logged)

    def _logged(self, message):
        meant = any(f"status of {status}" in message.text for status in self._refusals)
        if message.type == "error" and not meant:
            self.faults.append(message.text)

    def is_own(self, url):
        return url.startswith((f"{self.url}/", "data:", "blob:"))

    def go(self, link):
        self.page.get_by_role("navigation").get_by_role("link", name=link, exact=True).click()
        expect(self.page).to_have_title(re.compile(f"^{link} ·|^groutwall API"))
        if link == "API docs":  # which logs an error if it is left while it loads
            self.page.locator(".opblock").first.wait_for()

    def field(self, label):
        return self.main.get_by_label(re.compile(rf"^{label}\b")).locator("visible=true")

    def type(self, typed):
        """Put each text in the first field of its label."""
        for label, text in typed.items():
            self.field(label).first.fill(text)

    def press(self, name):
        self.page.get_by_role("button", name=name).last.click()

    def wait_for(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def predict(self, typed=None):
        """The example, changed by `typed`."""
        self.press("Fill in an example")
        self.type(typed or {})
        self.press("Predict")

    def specify(self, typed, name="Wall"):
        """Save a specification with these fields changed, and come back to the screen."""
        self.main.get_by_role("link", name=re.compile("^(Write a|Edit the) specification")).click()
        self.type({"Name": name, **typed})
        self.press("Save the specification")
        self.main.get_by_role("link", name="Go to").click()

    def drop(self, name, content):
        """On the words that invite it, which are not the picker."""
        self.model.first.wait_for()
        self.page.evaluate(DROP, [name, base64.b64encode(content).decode()])

    @contextmanager
    def answered_late(self, pattern, cause=lambda: None):
        """The next request like `pattern` is answered, but the page hears only after the block."""
        held = []

        def hold(route):
            held.append((route, route.fetch(timeout=PATIENCE_MS)))
            self.page.evaluate("console.debug('held')")

        with self.page.expect_console_message(lambda message: message.text == "held"):
            self.page.route(pattern, hold, times=1)
            cause()
        yield
        [(route, response)] = held
        route.fulfill(response=response)
        route.request.response().finished()

    def execute(self, path):
        """In the API docs. Returns the reply, once it has come with status 200."""
        operation = self.page.locator(".opblock", has=self.page.locator(f'[data-path="{path}"]'))
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Execute").click()
        reply = operation.locator(".live-responses-table tbody")
        expect(reply.locator(".response-col_status")).to_have_text("200")
        return reply

    def download(self, name):
        with self.page.expect_download() as started:
            self.press(name)
        return started.value.suggested_filename, started.value.path().read_bytes()

    def load(self, button, content):
        """Choose a document in the dialog that the button opens."""
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files({"name": "a.json", "mimeType": "text/plain", "buffer": content})

    def sent(self, path):
        return [request for request in self.requests if path in request.url]

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")

    def close(self):
        self.page.context.close()
        assert [request.url for request in self.requests if not self.is_own(request.url)] == []
        assert self.faults == []


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).resolve().parents[3] / "examples"


_SERVING = []  # the applications that are running


@pytest.fixture
def groutwall(groutwall):
    """A service takes up to a second to follow its store, and a page may open sooner."""

    def run(*arguments):
        done = groutwall(*arguments)
        for app in _SERVING:
            app.state.groutwall.follow_store()
        return done

    return run


@contextmanager
def serving(store):
    """The service in a thread, which starts in a fraction of the time that a process takes."""
    _SERVING.append(app := create_app(store))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            _SERVING.remove(app)
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def starters(tmp_path_factory):
    """The address of a service whose store stays empty."""
    with serving(tmp_path_factory.mktemp("empty")) as url:
        yield url


@pytest.fixture
def site(tmp_path):
    """The address of a service on the test's own store, which the `groutwall` fixture uses too."""
    with serving(None) as url:
        yield url


@pytest.fixture
def caller(site):
    """Another caller of the `site`."""
    with httpx2.Client(base_url=site, trust_env=False, timeout=None) as client:
        yield client


@pytest.fixture(scope="module")  # Playwright holds this thread's event loop while it is open
def browser(program):
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, ANY_CERTIFICATE])


@pytest.fixture
def visit(request, browser):
    def open_page(path, *, url=None, refusals=(), **device):
        url = url or request.getfixturevalue("starters")
        opened = Visit(browser.new_context(**device), url, refusals)
        # On the test itself, so that the tab closes before any server that it still polls.
        request.node.addfinalizer(opened.close)
        opened.page.goto(url + path)
        return opened

    return open_page
