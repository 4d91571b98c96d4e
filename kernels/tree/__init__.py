"""Unit-cost edit distance between ordered trees, each given as labels and subtree sizes in preorder.

The kernels maximise a *gain* instead of minimising a cost: a mapping gains 2 for each pair of equal labels
and 1 for each renamed pair, and `distance = n + m - gain`. Every border of every table is then zero, and
16 bits hold any cell until both trees pass 32,767 nodes.
"""
