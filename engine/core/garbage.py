"""How often a process of ours looks for garbage."""

THRESHOLD = 20_000
"""At Python's 700, what an import or a page builds is walked again and again while it is in use."""
