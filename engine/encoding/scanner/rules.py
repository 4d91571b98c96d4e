"""The rules of the `layout` measure, as bits, so that a benchmark can show what each is worth."""

SKIP_UNSEEN = 1 << 0
DRAWN_WHOLE = 1 << 1
GENERATED_NAMES = 1 << 2
UTILITY_CLASSES = 1 << 3
LIGHT_PROSE = 1 << 4
LIGHT_MARGINS = 1 << 5
SHARED_WEIGHT = 1 << 6
LINKED_TITLE = 1 << 7
DECLARATIONS = 1 << 8
ALL_RULES = (1 << 9) - 1
