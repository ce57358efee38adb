"""The phases of a run, as plain functions."""
