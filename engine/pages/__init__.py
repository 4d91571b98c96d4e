"""The types that hold pages, raw and encoded, and their addresses."""
