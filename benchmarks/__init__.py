"""regtui beside its rivals. Run with `python -m benchmarks`."""
