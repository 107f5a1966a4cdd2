import shutil
import threading

import httpx
import pytest
import uvicorn

from t2s_project.service.data_folder import DataFolder
from t2s_project.service.runs import CrawlProcesses
from t2s_project.web.access import Access
from t2s_project.web.server import create_app, listen

sync_api = pytest.importorskip("playwright.sync_api")

# The first is the same engine without the windows, and takes a third of the CPU.
PROGRAMS = "chromium-headless-shell", "chromium", "chromium-browser"
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
PATIENCE = 120_000  # milliseconds


class Server:
    """The application under uvicorn, in a thread of the test's process."""

    def __init__(self, data):
        self.data, self._port = data, 0
        self._start()
        self.url = f"http://127.0.0.1:{self._port}"
        self.api = httpx.Client(base_url=f"{self.url}/api", trust_env=False, timeout=120)

    def restart(self):
        self.close()
        self._start()

    def close(self):
        self._server.should_exit = True
        self._thread.join()

    def _start(self):
        listener, app = listen("127.0.0.1", self._port), create_app(DataFolder(self.data), Access())
        self._port = listener.getsockname()[1]
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()


@pytest.fixture(scope="package")
def browser():
    if not (program := next(filter(None, map(shutil.which, PROGRAMS)), None)):
        pytest.skip("Chromium is not installed")
    sync_api.expect.set_options(timeout=PATIENCE)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def server(tmp_path):
    """Of this test's folder, which is empty unless `data` has filled it."""
    server = Server(tmp_path / "t2s-data")
    yield server
    server.close()


@pytest.fixture
def open_page(browser):
    """Opens a window. The test fails if a script does, or if the server gives a bare 500."""
    contexts, faults = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(base_url=url, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", faults.append)
        page.on("response", lambda answer: answer.status == 500 and faults.append(answer.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(open_page, server):
    return open_page(server.url)


@pytest.fixture(params=[True, False], ids=["scripts", "no scripts"])
def any_page(open_page, server, request):
    return open_page(server.url, java_script_enabled=request.param)


@pytest.fixture
def phone(open_page, server):
    size = {"width": 360, "height": 700}
    return open_page(server.url, viewport=size, has_touch=True, is_mobile=True)


@pytest.fixture
def started(monkeypatch):
    """The options of each crawl that is started. None runs, so none can ask an engine."""
    options = []
    monkeypatch.setattr(CrawlProcesses, "start", lambda _, *given: options.append(given[2]))
    return options
