"""The model that says how likely each block of a page is to be main text."""
