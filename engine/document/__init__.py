"""One page as flat arrays: its tree, what a reader sees of it, and the ways to select and write its parts."""
