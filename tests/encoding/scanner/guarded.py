"""Scans pages that touch unreadable memory at either end, so a stray read kills the process.

Run as a script, with bounds checks on for the arrays that the scanner writes.
"""

import ctypes
import mmap
from dataclasses import replace

import numpy as np

from pagekin.engine.encoding.scanner import encode as encoding
from pagekin.engine.settings.options import Options
from tests.encoding.scanner import soup
from tests.encoding.scanner.batches import batch_of

ROOM = 4 * mmap.PAGESIZE


def guarded_bytes():
    memory = np.frombuffer(mmap.mmap(-1, ROOM + 2 * mmap.PAGESIZE), np.uint8)
    for offset in (0, mmap.PAGESIZE + ROOM):
        address = ctypes.c_void_p(memory.ctypes.data + offset)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    return memory[mmap.PAGESIZE : -mmap.PAGESIZE]


def main():
    room = guarded_bytes()
    pages = [page.encode()[:ROOM] for page in soup.pages(6, 300) + soup.scripts(6, 100)]
    pages += [page[:length] for page in pages[:12] for length in range(120)]
    pages += [b"<a class=" + b"&nGt;" * 999 + b">", b"<b>" * 999, b"<meta name=a>", b"<a class=b>", b"<a>"]
    shell = (
        b'<title>A</title><div id=root></div><script src="/a/main.3fa2b1c.js?v"></script><script>location="'
    )
    streamed = (
        b'<p><template id="B:0"></template><i><!--/$--></p><div hidden id="S:0"><b></b></div><div id="S:0">'
    )
    overlays = [page.encode() for page in soup.blocks(6, 100)]
    pages += [page[:length] for page in (shell, streamed) for length in range(len(page) + 1)] + overlays
    encoding.LEAST_ENTRIES = 1  # So that every table overflows too.
    for page in pages:
        for start in (0, ROOM - len(page)):
            data = room[start : start + len(page)]
            data[:] = np.frombuffer(page, np.uint8)
            data.flags.writeable = False
            encoding.encode(replace(batch_of([page]), data=data), (*encoding.FEATURES, "marks"), Options())
    print(f"scanned {len(pages)} pages")


if __name__ == "__main__":
    main()
