"""The CUDA back end. Importing this package alone loads nothing of CUDA."""
