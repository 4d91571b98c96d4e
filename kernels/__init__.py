"""Compiled operations on arrays. Nothing here knows HTML, files or pandas."""
