import pytest

from tests.report.browser import CHROMIUM, DRIVER, running_browser
from tests.report.made_crawl import records
from tests.templates.crawls import cluster, write_crawl


@pytest.fixture(scope="session")
def running():
    if not (CHROMIUM and DRIVER):
        pytest.skip("needs chromium and chromedriver on PATH")
    with running_browser() as browser:
        yield browser


@pytest.fixture
def browser(running):
    """Whatever a test does, no script may fail and nothing may be fetched."""
    yield running
    running.value("localStorage.clear()")
    assert running.errors() == []
    assert all(url.startswith("file:") and ".html" in url for url in running.requests())


@pytest.fixture(scope="session")
def result(tmp_path_factory):
    return cluster(write_crawl(tmp_path_factory.mktemp("crawl") / "crawl.jsonl", records()))


@pytest.fixture(scope="session")
def report(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    result.report(path)
    return path
