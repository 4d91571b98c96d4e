"""The bits of the feature `signs`: what the scanner noticed of a page as a whole."""

THIN = 1 << 0  # It has few parts and little text.
SHELL = 1 << 1  # It is thin, and shows nothing until its scripts have run.
REDIRECTS = 1 << 2  # It is thin, and sends the browser elsewhere.
