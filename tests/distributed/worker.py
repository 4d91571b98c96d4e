"""Starts a Dask worker of one thread on loopback. It has no nanny, so a killed worker stays dead."""

import subprocess
import sys
from pathlib import Path

_SCRIPT = """
import asyncio, sys
from distributed import Worker

async def serve():
    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with Worker(sys.argv[1], nthreads=1, memory_limit=0, **loopback) as worker:
        await worker.finished()

asyncio.run(serve())
"""


def start_worker(scheduler: str, folder: Path | None = None) -> "subprocess.Popen[bytes]":
    return subprocess.Popen([sys.executable, "-c", _SCRIPT, scheduler], cwd=folder, stderr=subprocess.DEVNULL)
