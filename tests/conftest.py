import pytest


@pytest.fixture(autouse=True)
def real_search(monkeypatch):
    """Tests have few pages, and are meant for the search that many pages get."""
    monkeypatch.setattr("pagekin.engine.clustering.labels.FEW_PAGES", 0)


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time they were made, and parallel workers must agree on each test's name."""
    return argname if isinstance(val, bytes) else None
