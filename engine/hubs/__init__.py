"""Telling hubs, which exist to link to other pages, from content."""
