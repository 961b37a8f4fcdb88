"""Benchmarks of Rayway beside KubeRay: `python -m bench --help`."""
