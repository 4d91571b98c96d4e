import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.encoding.scanner import soup
from tests.encoding.scanner.batches import scan


def run(*arguments, **environment):
    root, environment = Path(__file__).parents[3], {**os.environ, **environment}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=root, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_no_read_or_write_leaves_its_array():
    assert "scanned" in run("-m", "tests.encoding.scanner.guarded", NUMBA_BOUNDSCHECK="1")


def test_machine_level_steps_agree_with_their_plain_python():
    expected = [tokens.hashes[tokens.values].tolist() for tokens in scan(soup.pages(7, 40)).values()]
    script = """
from tests.encoding.scanner import batches, soup
print([tokens.hashes[tokens.values].tolist() for tokens in batches.scan(soup.pages(7, 40)).values()])
"""
    assert run("-W", "error::RuntimeWarning", "-c", script, NUMBA_DISABLE_JIT="1").strip() == str(expected)
