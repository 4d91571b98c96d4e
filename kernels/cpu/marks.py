"""A page's `marks` are 32-bit numbers. Each has a key, whose last bits are its kind, and then an amount.

A place's amount is its bytes of text. Any other's is the square root of its element's share of the page.
"""

KEY_BITS, AMOUNT_BITS, KIND_MASK = 20, 12, 7
MOST_AMOUNT = (1 << AMOUNT_BITS) - 1
PLACE, LINKED_PLACE, BODY_CLASS, STATED_TYPE, CAPTION = range(5)
MOST_MARKS = 512  # Of a page, in its own order.
