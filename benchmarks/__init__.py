"""Measurements of accuracy and speed. Run `python -m benchmarks.accuracy` or `.speed`."""
