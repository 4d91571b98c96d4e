"""Saving a few pages of each site, politely."""
