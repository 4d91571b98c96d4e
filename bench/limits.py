"""Tries the limits that the docs state, each in a process whose memory and CPU time are capped.

A case passes if the command says what the docs promise. `fetch` talks only to a server that starts here.
It needs Linux. With an empty kernel cache, the first cases' times include compiling.
"""

import io
import os
import re
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from bench import made_limits
from bench.harness import PAGEKIN, ROOT, Report, parser, peak_bytes
from bench.made_limits import Case

CPU_SECONDS_CAP = 40
WALL_SECONDS_CAP = 10 * CPU_SECONDS_CAP  # For a process that waits for ever.


class Site(BaseHTTPRequestHandler):
    """The first folder of the path says how it misbehaves."""

    def do_GET(self) -> None:
        kind, headers, status, parts = self.path.split("/")[1], {"Content-Type": "text/html"}, 200, [b""]
        if kind == "robots.txt":
            parts = [b"User-agent: patient\nCrawl-delay: 100000\n"]
        elif kind == "endless":
            parts = iter(lambda: b"<p>x" * 65536, None)
        elif kind == "packed":
            headers["Content-Encoding"], parts = "gzip", [made_limits.gzip_bomb()]
        elif kind == "slow":
            parts = iter(lambda: time.sleep(0.1) or b"<p>x", None)
        elif kind == "moving":
            status, headers["Location"] = 302, self.path + "x"
        elif kind == "busy":
            status, headers["Retry-After"] = 503, "100000"
        elif self.path == "/dead/":
            parts = [b"".join(b"<a href=%d>x</a>" % number for number in range(100_000))]
        else:
            status = 404
        with suppress(ConnectionError):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            for part in parts:
                self.wfile.write(part)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def fetching() -> Iterator[list[Case]]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = f"fetch -o out.warc --delay 0 --pages 2 http://127.0.0.1:{server.server_port}"
        yield [
            Case("fetch: an endless page", f"{command}/endless/", "larger than"),
            Case("fetch: a gzip bomb", f"{command}/packed/", "larger than"),
            Case("fetch: a page that drips", f"{command}/slow/ --timeout 2", "no whole answer in 2 s"),
            Case("fetch: a site's time", f"{command}/slow/ --site-timeout 2", "2 s ran out"),
            Case("fetch: endless redirects", f"{command}/moving/", "too many redirects"),
            Case("fetch: a long Retry-After", f"{command}/busy/", "a wait of 100,000 s"),
            Case("fetch: a long Crawl-delay", f"{command}/dead/ --user-agent patient", "asks for 100,000 s"),
            Case("fetch: dead links", f"{command}/dead/", "30 URLs"),
        ]
        server.shutdown()


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run(case: Case, folder: str) -> tuple[bool, float, int, str]:
    """Whether it kept the promise; its CPU time, its peak memory, and what it said."""
    caps = f"ulimit -d {case.memory >> 10} -t {CPU_SECONDS_CAP}; "
    command = ["bash", "-c", caps + 'exec "$@"', "-", *PAGEKIN, *case.command.split()]
    # Each thread of a library reserves memory, so the cap would otherwise depend on the number of cores.
    cores = sorted(os.sched_getaffinity(0))[:2]
    settings = os.environ | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    before = cpu_seconds()
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(command, stdout=output, stderr=output, cwd=folder, env=settings)
        os.sched_setaffinity(child.pid, cores)
        peak = []
        (watcher := threading.Thread(target=lambda: peak.append(peak_bytes(child)))).start()
        with suppress(subprocess.TimeoutExpired):
            child.wait(WALL_SECONDS_CAP)
        child.kill()
        child.wait()
        watcher.join()
        output.seek(max(0, output.seek(0, io.SEEK_END) - 10_000))
        said = output.read().decode(errors="replace")
    statuses = (0,) if case.must_succeed else (0, 1, 2)
    failed = child.returncode not in statuses or re.search("Traceback|out of memory|internal error", said)
    return bool(re.search(case.says, said)) and not failed, cpu_seconds() - before, peak[0], said


def main() -> None:
    options = parser(__doc__)
    options.add_argument("only", nargs="?", default="", help="a pattern for the names of the cases to run")
    arguments = options.parse_args()
    report, missed = Report("limits"), []
    with fetching() as fetches:
        cases = [case for case in (*made_limits.cases(), *fetches) if re.search(arguments.only, case.name)]
        for case in (cases := cases[:: 8 if arguments.quick else 1]):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "pages").symlink_to(ROOT / "examples" / "pages")
                for name, content in case.files().items():
                    Path(folder, name).parent.mkdir(exist_ok=True)
                    Path(folder, name).write_bytes(content)
                kept, seconds, peak, said = run(case, folder)
            report.figure(case.name, seconds, " s of CPU", MB=peak // 10**6, kept=kept)
            if not kept:
                missed.append(case.name)
                print(said[-600:], flush=True)
    report.figure("limits not kept", len(missed), at_most=0, of=len(cases))


if __name__ == "__main__":
    main()
