"""Frozen types, settings and the error family."""
