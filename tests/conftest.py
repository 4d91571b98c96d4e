import pytest


@pytest.fixture
def real_search(monkeypatch):
    """A test's few pages get the search that many do. Without this, all their pairs are scored."""
    monkeypatch.setattr("pagekin.engine.clustering.labels.FEW_PAGES", 0)


@pytest.fixture(params=["all pairs", "search"])
def either_search(request):
    """Runs a test once as few pages are clustered, and once as many are."""
    if request.param == "search":
        request.getfixturevalue("real_search")


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time they were made, and parallel workers must agree on each test's name."""
    return argname if isinstance(val, bytes) else None
