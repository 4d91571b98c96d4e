"""The `pieces` feature: an int64 for each run of text, linked image and form field, in reading order.

Pages of one site are compared piece by piece, which shows what is the site's frame and what is a page's own.
"""

# From the lowest bit: a hash of the text, a hash of the tags above it, its length, and flags.
TEXT_BITS, PLACE_BITS, LENGTH_BITS = 30, 10, 12
LENGTH_SHIFT = TEXT_BITS + PLACE_BITS
FLAGS_SHIFT = LENGTH_SHIFT + LENGTH_BITS

IN_LINK = 1 << 0  # To another page.
IN_HEADING = 1 << 1
NAMES_PAGE = 1 << 2  # It is in an h1, or the title repeats it.
IN_CODE = 1 << 3
IN_MARGIN = 1 << 4  # Boilerplate or a side column, by its class.
IN_CART = 1 << 5
IS_IMAGE = 1 << 6
IS_FIELD = 1 << 7
IS_PASSWORD = 1 << 8
IS_TEXT_BOX = 1 << 9  # Its length is that of the text that it offers for editing.
