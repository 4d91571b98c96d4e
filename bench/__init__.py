"""Benchmarks. Each module runs as `python -m bench.<name>` and measures pagekin beside a peer."""
