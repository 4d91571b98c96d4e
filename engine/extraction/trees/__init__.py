"""Pages as flat arrays in the shape that lxml would give them, and selectors matched on those."""
