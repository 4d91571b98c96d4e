"""Selectors: a tree that is matched on a `Document` and printed as CSS or XPath, and lxml for all others."""
