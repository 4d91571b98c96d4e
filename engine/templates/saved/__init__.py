"""Saved templates: what they hold, how they are made, and the folder that keeps them."""
