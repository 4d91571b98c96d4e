"""Throughput on the machine at hand, for `pagekin bench` and for the benchmarks of a checkout."""
