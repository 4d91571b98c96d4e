"""The kernel for conventions that too few labelled pages show.

Footnotes count. An article's comments do not, and nor do the dates and counts beside the author of a post.
"""

from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.extraction.scorer.outline import tokens_of
from pagekin.kernels.arrays import Array, Int32s
from pagekin.kernels.compiling import brief_kernel, inline, loop

SHIFT = 4.0  # Of the log-odds: enough to settle a doubt, but not to overrule the network where it is sure.
SURE = 4.0
LEAST_ARTICLE, ARTICLE_OVER_COMMENT = 150, 4  # Words. After a shorter opening, the posts are a thread.
LEAST_COMMENTS, LEAST_COMMENT, LONGEST_DATE_LINE = 3, 12, 12
NOTES_WITHIN = 4  # Blocks after the text.
LONGEST_NAME, MOST_IN_A_HEAD = 3, 5  # Words, and short blocks before a post.
_FOOTNOTES, _COMMENTS = tokens_of("footnote footnotes endnote endnotes"), tokens_of("comment comments")


@inline
def _are_comments(
    blocks: Array, units: Array, logits: Array, group: int, article: int, last: int, is_named: bool
) -> bool:
    """Whether a group is a list of short posts that are dated, or that are called comments.

    Posts in the markup of the text before them are a thread, even if only their own boxes are alike, as
    those of a question and its answers are.
    """
    posts, words, linked, dates = units[group]["children"], 0, 0, 0
    for number in range(units[group]["first"], units[group]["stop"]):
        block, alike = blocks[number], units[number]["alike"]
        if units[number]["kin"] <= last or (alike <= last and logits[alike] > 0):
            return False
        words, linked = words + block["words"], linked + block["words"] * block["linked"] // block["letters"]
        dates += block["words"] <= LONGEST_DATE_LINE and block["digits"] >= 5
    are_posts = (
        LEAST_COMMENT * posts <= words <= article * posts // ARTICLE_OVER_COMMENT and 5 * linked < words
    )
    return bool(are_posts and (is_named or dates >= posts))


@loop
def _doubt_heads_of_posts(blocks: Array, units: Array, logits: Array) -> None:
    """A head is a few short lines before a text, and one of them is a linked name."""
    start, is_signed = ORIGIN, False
    for number in range(len(blocks)):
        block = blocks[number]
        if block["words"] <= LONGEST_DATE_LINE and not units[number]["heading"]:
            is_signed |= block["linked"] == block["letters"] and block["words"] <= LONGEST_NAME
            continue
        if is_signed and logits[number] > SURE / 2 and not units[number]["heading"]:
            for line in range(max(start, number - MOST_IN_A_HEAD), number):
                if blocks[line]["digits"] and logits[line] < 1:
                    logits[line] -= SHIFT / 2
        start, is_signed = number + 1, False


@brief_kernel
def apply_conventions(blocks: Array, units: Array, tokens: Int32s, logits: Array) -> None:
    """They concern only what stands beside text that the network is sure of."""
    _doubt_heads_of_posts(blocks, units, logits)
    article, last, named = ORIGIN, -1 + ORIGIN, len(blocks)
    for number in range(len(blocks)):
        if logits[number] > SURE:
            article, last = article + blocks[number]["words"], number
    notes_end = last + 1
    for row in range(len(tokens) if article else 0):
        unit, token = units[tokens[row, 0]], tokens[row, 1]
        if token in _FOOTNOTES and notes_end <= unit["first"] < notes_end + NOTES_WITHIN:
            for number in range(unit["first"], unit["stop"]):
                logits[number] += SHIFT
            notes_end = unit["stop"] + ORIGIN
        elif token in _COMMENTS and unit["first"] > last:
            named = min(named, unit["first"] + ORIGIN)
    looked_to = notes_end
    for group in range(len(blocks), len(units) if article >= LEAST_ARTICLE else 0):
        first, stop = units[group]["first"], units[group]["stop"]
        is_list = first >= looked_to and units[group]["children"] >= LEAST_COMMENTS
        if is_list and _are_comments(blocks, units, logits, group, article, last, named <= first):
            for number in range(notes_end, stop):  # With what stands between the article and them.
                logits[number] -= SHIFT if number >= first else SHIFT / 2
            looked_to = notes_end = stop + ORIGIN
