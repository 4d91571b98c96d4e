"""A module for each format. `table` lists them, and tells which one a file is."""
