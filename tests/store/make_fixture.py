"""`python -m tests.store.make_fixture` stores the example pages, for later releases to open.

Once a format has been released, its folder must not be made again.
"""

import contextlib
import hashlib
import json
import shutil
from pathlib import Path

import pagekin
from pagekin.engine.encoding.table import ENCODERS
from pagekin.engine.store.manifest import EXTRA_FEATURES, FORMAT
from tests.store.crawls import loaded

HERE = Path(__file__).resolve().parent


def digests(values):
    return {
        name: hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16] for name, value in values.items()
    }


if __name__ == "__main__":
    folder = HERE / f"version_{FORMAT.version}"
    shutil.rmtree(folder, ignore_errors=True)
    with contextlib.chdir(HERE.parent.parent):
        pagekin.encode("examples/pages", folder, features=EXTRA_FEATURES, keep="file")
        # From the pages, so that the test does not compare the store's reader with itself.
        expected = digests(loaded("examples/pages", ENCODERS, keep="file"))
    folder.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")
