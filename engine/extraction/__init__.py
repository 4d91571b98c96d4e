"""Main text and fields, by rules that are learned for one template at a time."""
