"""The release, which saved files and Dask workers record."""

__version__ = "1.0.0"
