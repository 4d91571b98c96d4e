"""Main text: finding it in a template, and writing it out."""
