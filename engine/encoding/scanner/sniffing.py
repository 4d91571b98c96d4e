"""Tells a page from input that is not one."""

from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at, one_of, word_at, word_of
from pagekin.engine.encoding.scanner.tokenizer import LESS, SPACE, SPACES, is_letter, is_space
from pagekin.engine.encoding.scanner.walking import END_TAG, NO_TAG, next_tag
from pagekin.engine.pages.batch import OK
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import loop, loop_kernel

STATUSES = (OK, "empty", "binary", "no_tags", "too_complex")
PAGE, EMPTY, BINARY, NO_TAGS, TOO_COMPLEX = range(5)

HEADER_BYTES, HEADER_CONTROLS = 32, 3  # A format's magic number and lengths.
SAMPLE_BYTES, SAMPLE_CONTROLS = 1024, 20  # A tenth of compressed data is control bytes.
_BYTE_ORDER_MARK, _PDF = word_of("\ufeff".encode()), word_of(b"%PDF-")
_opens_declaration = one_of(b"!?")
_occurs_in_text = one_of(SPACES + b"\x1b")


@loop
def sniff(page: Bytes) -> int:
    """`EMPTY`, `BINARY` or `PAGE`. What opens with markup is never binary, whatever stray bytes it holds."""
    start = 3 if word_at(page, 0, 3) == _BYTE_ORDER_MARK else 0
    while is_space(byte_at(page, start)):
        start += 1
    if start == len(page):
        return EMPTY
    second = byte_at(page, start + 1)
    if byte_at(page, start) == LESS and (is_letter(second) or _opens_declaration(second)):
        return PAGE
    if word_at(page, start, start + 5) == _PDF:
        return BINARY
    controls = 0
    for at in range(start, min(len(page), start + SAMPLE_BYTES)):
        if byte_at(page, at) < SPACE and not _occurs_in_text(byte_at(page, at)):
            controls += 1
            if controls >= (HEADER_CONTROLS if at < start + HEADER_BYTES else SAMPLE_CONTROLS):
                return BINARY
    return PAGE


@loop_kernel
def sniff_page(page: Bytes) -> int:
    """`sniff` for Python, which also knows `NO_TAGS`."""
    status, role, at = sniff(page), END_TAG + ORIGIN, ORIGIN
    while status == PAGE and role == END_TAG:
        role, _, _, at, _ = next_tag(page, at)
    return NO_TAGS if role == NO_TAG else status
