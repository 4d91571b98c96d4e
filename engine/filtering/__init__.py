"""Choosing pages by their templates, and writing them back as a crawl."""
