"""The rules of the `layout` measure, as bits: stored data names a version, and a benchmark leaves one out."""

SKIP_UNSEEN = 1 << 0
DRAWN_WHOLE = 1 << 1
GENERATED_NAMES = 1 << 2
UTILITY_CLASSES = 1 << 3
LIGHT_PROSE = 1 << 4
LIGHT_MARGINS = 1 << 5
SHARED_WEIGHT = 1 << 6
LINKED_TITLE = 1 << 7
DECLARATIONS = 1 << 8

BUILD_HASHES = 1 << 9
ADDED_MARKUP = 1 << 10
STREAMED_CONTENT = 1 << 11
SHELL_IDENTITY = 1 << 12

RULES_OF_VERSION = {1: (1 << 9) - 1, 2: (1 << 13) - 1}
