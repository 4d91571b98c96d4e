"""The release, which saved files and Dask workers record."""

__version__ = "3.0.0"
