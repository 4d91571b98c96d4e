"""Compiling the kernels of a job before it starts, on all cores."""
