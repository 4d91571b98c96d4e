"""The release, which saved files and Dask workers record."""

__version__ = "2.0.0"
