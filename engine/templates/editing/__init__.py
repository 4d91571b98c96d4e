"""Changing saved templates: by correction, by example, and by a new crawl."""
