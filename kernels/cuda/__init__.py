"""CUDA kernels.

Pairs go through them in this order: `sift` lists those that no cheap bound rules out, `screen` finds
their exact overlap, `lcs` aligns what is left, and `goals` acts on each pair that passes.
A whole block of pairs starts from `products` instead, and ends in `cells` or `selecting`.
"""
