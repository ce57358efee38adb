"""Runs a project in the sandbox for its owner to try, and serves it on an origin of its own."""
