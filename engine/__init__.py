"""Reading, encoding, scoring and clustering pages."""
