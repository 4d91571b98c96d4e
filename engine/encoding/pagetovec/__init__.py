"""PageToVec: a page as 512 cells of content (1), links (-1) and the rest (0), in reading order."""
