"""Release 1.0.0, taken from the git history, as a peer to measure against."""

import io
import subprocess
import sys
import tarfile
from functools import cache

from bench.harness import ROOT, require, run_process
from pagekin._kernel_cache import cache_root
from pagekin.engine.files.output import atomic

COMMIT = "50c8caf"


@cache
def release_python() -> tuple[str, ...]:
    """A command for a Python in which `import pagekin` gives the release."""
    kernels = cache_root() / "release-1.0.0"
    folder = kernels / "source"  # The release keeps its kernels by this path, so it must not change.
    if not folder.exists():
        archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
        if archive.returncode:
            raise SystemExit(
                f"release 1.0.0 needs a clone with its history: {archive.stderr.decode().strip()}"
            )
        kernels.mkdir(exist_ok=True)
        with atomic(folder) as partial, tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(partial, filter="data")
    python = "env", f"PYTHONPATH={folder}/src", f"PAGEKIN_CACHE_DIR={kernels}", sys.executable
    said = run_process([*python, "-m", "pagekin", "--version"]).output
    require("pagekin 1.0.0" in said, "the installed package does not hide the release")
    return python


def release_pagekin() -> tuple[str, ...]:
    """Its `pagekin` command. Run it once before timing it, as it compiles its own kernels."""
    return *release_python(), "-m", "pagekin"
