"""Finds the gzip members or zstd frames of a stretch of a file, without unpacking them."""

from pagekin.kernels.arrays import Bytes, Int64s
from pagekin.kernels.compiling import inline, loop_kernel
from pagekin.kernels.cpu.text_intrinsics import BLOCK, clear_lowest, equal_bits, lowest_bit

START, STATED = range(2)
UNSTATED = -1
SLACK = 2 * BLOCK  # Bytes after the stretch that may be read, whatever they hold.
SHORTEST = 9  # No member is shorter.


@loop_kernel
def find_members(packed: Bytes, size: int, is_zstd: bool, members: Int64s) -> int:
    """Fills a row for each place that looks like a member's start, and one for the end.

    A row has the place, and the size that the member states. Gives their number, or -1 if they do not fit.
    """
    first, second, third = (0x28, 0xB5, 0x2F) if is_zstd else (0x1F, 0x8B, 0x08)
    count = 0
    for block in range(0, size, BLOCK):
        found = equal_bits(packed, block, first) & equal_bits(packed, block + 1, second)
        while found:
            at, found = block + lowest_bit(found), clear_lowest(found)
            # In gzip, the reserved flags are clear, and few values describe the compression.
            is_like = packed[at + 3] == 0xFD if is_zstd else packed[at + 3] < 32 and packed[at + 8] <= 4
            if is_like and packed[at + 2] == third and at + SHORTEST <= size:
                if count + 1 == len(members):
                    return -1
                members[count, START] = at
                count += 1
    members[count, START] = size
    for member in range(count):
        start, end = members[member, START], members[member + 1, START]
        members[member, STATED] = (
            _frame_content_size(packed, start) if is_zstd else _number(packed, max(start, end - 4), 4)
        )
    return count


@inline
def _number(packed: Bytes, at: int, width: int) -> int:
    number = 0
    for place in range(width):
        number |= int(packed[at + place]) << 8 * place
    return number


@inline
def _frame_content_size(packed: Bytes, start: int) -> int:
    """RFC 8878, section 3.1.1.1."""
    flags = int(packed[start + 4])
    single_segment = flags >> 5 & 1
    width = 1 << (flags >> 6) if flags >> 6 else single_segment
    at = start + 6 - single_segment + (1 << (flags & 3) >> 1)
    return _number(packed, at, width) + 256 * (width == 2) if width else UNSTATED
