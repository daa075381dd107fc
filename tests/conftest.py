import contextlib
import gc
import itertools
import shutil
import time

import pytest
from hypothesis import HealthCheck, settings

from bot.conversation import outbox
from bot.outbound import retry
from config.gc import tune_gc
from tests.support import speed
from tests.support.businesses import sample
from tests.support.running import forks, postgres
from tests.support.running.deployment import Deployment
from tests.support.running.server import Server
from tests.support.stand_ins.fake_services import World

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Every statement that these files send, other tests send to PostgreSQL.
ON_SQLITE_ALONE = (
    "tests/channels/whatsapp/test_sending.py",
    "tests/dialogue/model/test_model.py",
    "tests/dialogue/model/test_several_runs.py",
    "tests/dialogue/test_approvals.py",
    "tests/dialogue/test_handoff.py",
    "tests/dialogue/test_menus.py",
    "tests/dialogue/test_questions.py",
    "tests/tools/test_requests.py",
    "tests/web/studio/test_traps.py",
)


def pytest_configure(config):
    gc.disable()  # until the tests are collected
    if not hasattr(config, "workerinput"):
        speed.prepare_environment()
        stack = contextlib.ExitStack()
        stack.enter_context(forks.serving())
        config.add_cleanup(stack.close)
    forks.use_for_children()
    speed.share_compiled_code(forks.folder())
    speed.share_within_tests()


def repeats_on_postgresql(item):
    given = item.callspec.params if hasattr(item, "callspec") else {}
    return given.get("database_url") == "postgresql" and item.nodeid.startswith(ON_SQLITE_ALONE)


def pytest_collection_modifyitems(items):
    """Files that wait for real processes go first, so that the others can work meanwhile."""
    items[:] = itertools.filterfalse(repeats_on_postgresql, items)
    waiting = {item.path for item in items if {"serve", "page"} & set(item.fixturenames)}
    items.sort(key=lambda item: ("processes" not in item.path.parts, item.path not in waiting))


def pytest_collection_finish():
    tune_gc()
    gc.enable()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if a needed program is missing")


def require(config, program, found):
    if not found:
        (pytest.fail if config.getoption("--no-skips") else pytest.skip)(
            f"{program} is not installed"
        )


@pytest.fixture(autouse=True)
def _bubbles_wait_for_no_receipt(monkeypatch):
    """The stand-ins send none. A test of the wait sets these again."""
    monkeypatch.setattr(outbox, "AFTER_FILE_SECONDS", 0, raising=False)
    monkeypatch.setattr(outbox, "AFTER_TEXT_SECONDS", 0, raising=False)


@pytest.fixture(scope="session")
def cluster(pytestconfig):
    require(pytestconfig, "PostgreSQL", postgres.programs())
    with contextlib.closing(postgres.Cluster()) as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """To use only SQLite: `@pytest.mark.parametrize("database_url", [None])`."""
    if request.param == "sqlite":
        yield None
    else:
        with request.getfixturevalue("cluster").migrated_database() as url:
            yield url


@pytest.fixture
def world():
    with contextlib.closing(World()) as world:
        sample.serve_api(world)
        yield world


@pytest.fixture
def deploy(world, tmp_path, database_url, monkeypatch):
    """`deploy(changes, model=True)`: the sample definition with YAML merged over it, in process."""
    monkeypatch.setattr(retry, "backoff", lambda failures: 0.001)
    with contextlib.ExitStack() as stack:

        def deploy(changes="", **settings):
            talcual = Deployment(world, tmp_path, database_url, **settings)
            stack.callback(talcual.close)
            talcual.publish(changes)
            return talcual

        yield deploy


@pytest.fixture
def talcual(deploy):
    return deploy()


@pytest.fixture
def serve(world, tmp_path, database_url):
    """Like `deploy`, but a running `talcual serve`."""
    with contextlib.ExitStack() as stack:

        def serve(changes="", **settings):
            server = Server(world, tmp_path, database_url, changes, **settings)
            stack.callback(server.close)
            server.start()
            return server

        yield serve


class Clock:
    def __init__(self):
        self._real, self._offset = time.time, 0

    def __call__(self):
        return self._real() + self._offset

    def skip(self, seconds):
        self._offset += seconds

    def set(self, moment):
        self._offset = moment - self._real()


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(time, "time", clock)
    return clock


@pytest.fixture(scope="session")
def browser(pytestconfig):
    # The first has no windows or toolbars to draw.
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    chromium = next(filter(None, map(shutil.which, names)), None)
    require(pytestconfig, "Chromium", chromium)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """Fails the test if a script throws or the content security policy blocks something."""
    context = browser.new_context(locale="es-MX", viewport={"width": 1280, "height": 800})
    page, errors = context.new_page(), []
    page.on("pageerror", errors.append)
    page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    yield page
    context.close()
    assert not errors
