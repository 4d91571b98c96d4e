"""Everything that needs a GPU, the main job first. Each part has a process of its own and a time limit.

Apart from `commands`, they need only NumPy, SciPy, Numba, numba-cuda, CuPy and `pip install --no-deps -e .`
"""

import json
import platform
import subprocess
import sys
import threading
from importlib import metadata
from pathlib import Path

from bench.harness import RESULTS, ROOT, Report, choose_cache_if_bare, parser

# The seconds that each may take, with compiling.
PARTS = {
    "card": 30,
    "commands": 150,
    "crawls": 150,
    "parity": 90,
    "jaccard": 45,
    "lcs": 45,
    "tasks": 60,
    "cuml": 45,
}
LIBRARIES = "numpy scipy numba numba-cuda cupy-cuda13x cupy-cuda12x cuda-bindings cuml-cu13 cuml-cu12"
PART_COMMAND = (sys.executable, "-m", "bench.gpu_parts")
FIGURE = "figure: "  # Starts the lines of a part's output that are results, as JSON.


def versions():
    found = {name: each.version for name in LIBRARIES.split() for each in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **found}


def run_part(report, part, words, seconds):
    """Returns what went wrong, if anything. A hung device call ignores Python's signals, so it is killed."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
    child, said, differing = subprocess.Popen([*PART_COMMAND, part, *words], cwd=ROOT, **streams), [], []

    def listen():
        for line in child.stdout:
            if line.startswith(FIGURE) and line.endswith("\n"):
                report.figure(**(figure := json.loads(line.removeprefix(FIGURE))), part=part)
                if figure["what"].endswith("differ") and figure["value"]:
                    differing.append(figure["what"])
            else:
                said.append(line.strip())
                print(line, end="", flush=True)

    # A process that is stuck in the driver may not even end when killed, so nothing waits long for it.
    (listener := threading.Thread(target=listen, daemon=True)).start()
    try:
        status = child.wait(seconds)
    except subprocess.TimeoutExpired:
        return f"stopped after {seconds:g} s"
    finally:
        child.kill()
        listener.join(5)
    if status:
        return f"ended with status {status}: {said[-1] if said else 'no message'}"
    return "; ".join(differing)


def main(words=None):
    arguments = parser(__doc__)
    arguments.add_argument(
        "--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help=", ".join(PARTS)
    )
    arguments.add_argument("--output", type=Path, help="the JSON file that gets each result at once")
    arguments.add_argument("--seconds", type=float, help="the time limit of each part, in place of its own")
    arguments.add_argument("--devices", help="such as 0,1")
    arguments.add_argument("--emulate", action="store_true", help="try the parts on the CPU, timing nothing")
    given = arguments.parse_args(words)
    output = given.output or RESULTS / ("gpu_emulated.json" if given.emulate else "gpu.json")
    report, failures = Report("gpu", output), {}
    report.figure("versions", len(found := versions()), **found)
    passed_on = ["--quick"] * given.quick + ["--emulate"] * given.emulate
    passed_on += ["--devices", given.devices] if given.devices else []
    for part in (part for part in PARTS if part in given.only):
        if failure := run_part(report, part, passed_on, given.seconds or PARTS[part]):
            failures[part] = failure
            report.figure(f"{part}: failures", 1, at_most=0, why=failure)
    if failures:
        raise SystemExit(f"these parts failed: {', '.join(failures)}; see {output}")


if __name__ == "__main__":
    choose_cache_if_bare()
    main()
