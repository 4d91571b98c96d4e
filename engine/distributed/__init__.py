"""Encoding and clustering on the workers of a Dask scheduler."""
