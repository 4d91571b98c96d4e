"""The columns of the `hub_counts` feature. Lengths are in the units of `text.length_of`.

A *lead* is what a hub is made of: a heading that is mostly a link, or a long link outside running text.
A *list* is an element with three or more children that each hold a lead or a linked image.
"""

from enum import IntEnum


class Count(IntEnum):
    """Kernels take each one's `value`, as older releases of Numba cannot index by an enum."""

    # What the page says of itself, which many pages leave out.
    CALLS_ITSELF_AN_ITEM = 0  # Its og:type is an article, a product or the like.
    HAS_PUBLISHED_TIME = 1
    HAS_NEXT_PAGE = 2
    TITLE_LENGTH = 3
    TITLE_REPEATED = 4  # The longest text that is also in the title.

    # What ids and classes say.
    HAS_PAGER = 5
    COMMENT_TEXT = 6
    TEASERS = 7

    TEXT = 8  # Outside links.
    LINK_TEXT = 9
    LINKS = 10
    LINKS_IN_PROSE = 11
    REPEATED_LINKS = 12  # To the same page as one of the last two, as a card's picture and headline are.
    PAGE_NUMBERS = 13
    LONG_LINKS = 14
    LINKED_HEADINGS = 15
    LINKED_MAJOR_HEADINGS = 16
    PLAIN_HEADINGS = 17
    H1S = 18
    H1_LENGTH = 19
    LONG_PARAGRAPHS = 20
    ELLIPSES = 21
    PHOTOS = 22
    LINKED_IMAGES = 23
    ARTICLES = 24
    CODE_BLOCKS = 25
    HAS_TEXT_BOX = 26

    LARGEST_BODY = 27  # The most text in the paragraphs of one parent.
    LONGEST_STRETCH = 28  # The most text between one lead and the next.
    LEADS_BEFORE_STRETCH = 29
    LEADS_AFTER_STRETCH = 30
    LIST_ITEMS = 31  # Of the list with the most text.
    LIST_TEXT = 32
    LIST_LINK_TEXT = 33
    TEXT_BEFORE_LIST = 34
    LISTED_TEXT = 35  # In any list.
    UNLISTED_PROSE = 36

    # In the first screen or so after the main heading.
    OPENING_PROSE = 37
    OPENING_LINK_TEXT = 38
    OPENING_LEADS = 39
