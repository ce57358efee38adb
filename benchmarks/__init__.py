"""Measurements, one command each: see docs/benchmarks.md."""
