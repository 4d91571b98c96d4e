import sys
from importlib import import_module

import pytest

from pagekin.engine.readers.format_table import FORMATS

SMALL = {"BATCH_BYTES": 4096, "_PROBE": 256, "_SPARE": 1024, "SMALL_MEMBER": 2000}
SMALL |= {"_SMALL_PAGE": 2000, "_SMALL_CONTAINER": 500}


@pytest.fixture
def small_batches(monkeypatch):
    """Lets a few kilobytes span many batches and ranges."""
    for name in ("pipeline", *(f"formats.{kind.module}" for kind in FORMATS)):
        import_module(f"pagekin.engine.readers.{name}")
    for name, module in list(sys.modules.items()):
        for constant, value in SMALL.items():
            if name.startswith("pagekin.engine.readers.") and hasattr(module, constant):
                monkeypatch.setattr(module, constant, value)
