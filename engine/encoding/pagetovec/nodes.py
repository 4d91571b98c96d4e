"""A page's body as a table with one row a node, in reading order. Row 0 is `body` itself."""

# Columns. Reading a page fills all but LINKED and END; pruning totals the lengths and fills the rest.
KIND = 0
PARENT = 1
FLAGS = 2
LENGTH = 3  # Of all the text inside, in the units of `text.length_of`.
ADDRESS = 4  # A hash of a link's address, or the length of a text box's text.
LINKED = 5  # The part of the length that is inside links.
END = 6  # The row after the node's last descendant.
KEY = 7  # A hash of the text, or of the element's name.
COLUMNS = 8

# Kinds. Those from H1 to IMAGE are the blocks beside which a line break counts.
TEXT = 0
OTHER = 1
LINK = 2
H1 = 3
H2 = 4
MINOR_HEADING = 5
PARAGRAPH = 6
IMAGE = 7
BREAK = 8
PLAYER = 9
SKIPPED = 10
ARTICLE = 11

# What an element's id, class or tag says that it is.
BOILERPLATE = 1 << 0
MEDIA = 1 << 1
PAGER = 1 << 2
SIDE = 1 << 3
COMMENT = 1 << 4
TEASER = 1 << 5
CODE = 1 << 6
TEXT_BOX = 1 << 7
CART = 1 << 20
FIELD = 1 << 21  # An input that takes typing.
PASSWORD = 1 << 22
NEVER_READ = 1 << 23  # Skipped for its tag, whatever its class.

# Other flags of one node.
FAILS = 1 << 8  # A link's address, or an image, does not meet its condition.
NO_ADDRESS = 1 << 9
LEADS_AWAY = 1 << 10  # A link to another page, rather than to a fragment or a script.
HAS_ELEMENTS = 1 << 11
TRAILS_OFF = 1 << 12  # Text that ends in an ellipsis, as excerpts do.
IN_TITLE = 1 << 13  # Text that the page's title repeats.
IN_LINK = 1 << 14

# Flags that hold for a node when they hold for any descendant.
HAS_KEYWORD = 1 << 16  # In the text of a link.
HAS_MAIN = 1 << 17  # An h1, main or article.
HAS_LINK_AWAY = 1 << 18
HAS_IMAGE = 1 << 19
RISING = HAS_KEYWORD | HAS_MAIN | HAS_LINK_AWAY | HAS_IMAGE
