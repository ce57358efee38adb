"""The bare side of benchmarks/floor.py."""
