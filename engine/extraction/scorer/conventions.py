"""The kernel for two conventions that too few labelled pages show: footnotes count, and comments do not."""

from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.extraction.scorer.outline import tokens_of
from pagekin.kernels.arrays import Array, Int32s
from pagekin.kernels.compiling import inline, loop_kernel

SHIFT = 4.0  # Of the log-odds: enough to settle a doubt, but not to overrule the network where it is sure.
SURE = 4.0
LEAST_ARTICLE, ARTICLE_OVER_COMMENT = 150, 4  # Words. After a shorter opening, the posts are a thread.
LEAST_COMMENTS, LEAST_COMMENT, LONGEST_DATE_LINE = 3, 12, 12
NOTES_WITHIN = 4  # Blocks after the text.
_FOOTNOTES, _COMMENTS = tokens_of("footnote footnotes endnote endnotes"), tokens_of("comment comments")


@inline
def _are_comments(blocks: Array, units: Array, group: int, article: int, last: int, is_named: bool) -> bool:
    """Whether a group is a list of short posts that are dated, or that are called comments.

    Posts in the markup of the text before them are a thread.
    """
    posts, words, linked, dates = units[group]["children"], 0, 0, 0
    for number in range(units[group]["first"], units[group]["stop"]):
        block = blocks[number]
        if units[number]["kin"] <= last:
            return False
        words, linked = words + block["words"], linked + block["words"] * block["linked"] // block["letters"]
        dates += block["words"] <= LONGEST_DATE_LINE and block["digits"] >= 5
    are_posts = (
        LEAST_COMMENT * posts <= words <= article * posts // ARTICLE_OVER_COMMENT and 5 * linked < words
    )
    return bool(are_posts and (is_named or dates >= posts))


@loop_kernel
def apply_conventions(blocks: Array, units: Array, tokens: Int32s, logits: Array) -> None:
    """Both concern only what follows text that the network is sure of."""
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
        if is_list and _are_comments(blocks, units, group, article, last, named <= first):
            for number in range(notes_end, stop):  # With what stands between the article and them.
                logits[number] -= SHIFT if number >= first else SHIFT / 2
            looked_to = notes_end = stop + ORIGIN
