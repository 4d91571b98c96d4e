"""Killing a worker in the middle of a run."""

import os
import threading
import time
from contextlib import contextmanager


@contextmanager
def killing_a_worker(client, team, during, tmp_path):
    """Whichever worker first calls the shuffle's method `during` stalls, says so, and is killed."""
    stalled, ended = tmp_path / "stalled", threading.Event()

    def stall():
        from pagekin.engine.distributed.shuffle import Shuffle

        def stop_once(*arguments):
            try:
                stalled.symlink_to(str(os.getpid()))
            except FileExistsError:
                return usual(*arguments)
            time.sleep(600)

        usual = getattr(Shuffle, during)
        setattr(Shuffle, during, stop_once)

    def kill():
        while not ended.wait(0.02):
            if stalled.is_symlink():
                (victim,) = (process for process in team[1] if process.pid == int(os.readlink(stalled)))
                victim.kill()
                victim.wait()
                return

    client.run(stall)
    threading.Thread(target=kill).start()
    try:
        yield
    finally:
        ended.set()
    assert stalled.is_symlink() and len(client.nthreads()) == 1
