"""Classifying pages by URL alone."""
