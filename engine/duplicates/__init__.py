"""Finding copies of the same text."""
