import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")

# `doctor` stands for any command. It has an output under way when the signal comes.
PROGRAM = """
import ctypes, signal, sys, threading, time
from pagekin.cli import main, signals
from pagekin.cli.commands import doctor
from pagekin.engine.files.output import atomic

def send():
    signal.raise_signal({number})

def in_a_callback():
    ctypes.CFUNCTYPE(None)(send)()

def in_a_finaliser():
    type("Doomed", (), dict(__del__=lambda self: send()))()

def in_a_bare_except():
    try:
        send()
    except BaseException:
        pass

def causing_an_error():
    in_a_callback()
    raise RuntimeError("no compiled object yet")

def in_llvm():
    exec("send(); print('whole')", dict(__name__="llvmlite.binding.executionengine", send=send))

def with_slow_cleanup():
    try:
        send()
    finally:
        time.sleep(0.3)
        print("whole")

def with_endless_cleanup():
    signals.GRACE_SECONDS = 0.2
    try:
        send()
    finally:
        threading.Event().wait()

def run(arguments):
    with atomic("out.csv") as partial:
        partial.touch()
        {case}()
        time.sleep(600)

doctor.run = run
sys.exit(main.main(["doctor"]))
"""


@pytest.mark.parametrize(
    ("case", "name", "printed"),
    [
        ("in_a_callback", "SIGTERM", ""),
        ("in_a_callback", "SIGINT", ""),
        ("in_a_finaliser", "SIGHUP", ""),
        ("in_a_bare_except", "SIGTERM", ""),
        ("causing_an_error", "SIGTERM", ""),
        ("in_llvm", "SIGTERM", "whole\n"),
        ("with_slow_cleanup", "SIGTERM", "whole\n"),
        ("with_endless_cleanup", "SIGTERM", ""),
    ],
)
def test_a_signal_ends_the_run_and_leaves_no_output(case, name, printed, tmp_path):
    number = getattr(signal, name)
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM.format(case=case, number=int(number))],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # A background job ignores SIGINT.
    )
    assert (done.returncode, done.stdout, done.stderr) == (130, printed, "pagekin: error: interrupted\n")
    assert not list(tmp_path.iterdir())
